#include "sim/mpi/datatype/handles.h"

typedef struct ProcessTypes {
    GHashTable *metadata; /* by predefined type */
    GPtrArray *f90_types;
} ProcessTypes;

typedef struct {
    char *name;
    Attributes attributes;
} PredefinedTypeMetadata;

static ProcessTypes *get_process_types(MpiProcess *mpi)
{
    if (!mpi->types) {
        mpi->types = g_new(ProcessTypes, 1);
        *mpi->types = (ProcessTypes){ g_hash_table_new(nullptr, nullptr), g_ptr_array_new() };
    }
    return mpi->types;
}

static PredefinedTypeMetadata *get_metadata(MpiProcess *mpi, Datatype *type)
{
    GHashTable *table = get_process_types(mpi)->metadata;
    PredefinedTypeMetadata *metadata = g_hash_table_lookup(table, type);
    if (!metadata) {
        metadata = g_new0(PredefinedTypeMetadata, 1);
        metadata->name = g_strdup(type->scalar->name);
        g_hash_table_insert(table, type, metadata);
    }
    return metadata;
}

MPI_Datatype datatype_create_handle(MpiProcess *mpi, Datatype *type)
{
    if (!type->predefined && type->handle_ref_count++ == 0)
        type->handle = handle_add(&mpi->handles, HANDLE_DATATYPE, datatype_ref(type));
    return type->handle;
}

void datatype_free_handle(MpiProcess *mpi, Datatype *type)
{
    if (type->predefined || --type->handle_ref_count > 0)
        return;
    handle_remove(&mpi->handles, type->handle);
    datatype_unref(type);
}

Attributes *datatype_get_attributes(MpiProcess *mpi, Datatype *type)
{
    return type->predefined ? &get_metadata(mpi, type)->attributes : &type->attributes;
}

static char **get_name_slot(MpiProcess *mpi, Datatype *type)
{
    return type->predefined ? &get_metadata(mpi, type)->name : &type->name;
}

const char *datatype_get_name(MpiProcess *mpi, Datatype *type)
{
    const char *name = *get_name_slot(mpi, type);
    return name ? name : "";
}

void datatype_set_name(MpiProcess *mpi, Datatype *type, const char *name)
{
    char **slot = get_name_slot(mpi, type);
    g_free(*slot);
    *slot = g_strchomp(g_strndup(name, MPI_MAX_OBJECT_NAME - 1));
}

GPtrArray *datatype_get_f90_types(MpiProcess *mpi)
{
    return get_process_types(mpi)->f90_types;
}
