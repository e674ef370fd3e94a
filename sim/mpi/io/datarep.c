#include "sim/mpi/io/datarep.h"

#include "sim/mpi/core/callback.h"
#include "sim/mpi/datatype/external32.h"
#include "sim/mpi/io/type_rebuild.h"

static const Datarep predefined_datareps[] = {
    { .name = "native", .kind = DATAREP_NATIVE },
    { .name = "internal", .kind = DATAREP_NATIVE },
    { .name = "external32", .kind = DATAREP_EXTERNAL32 },
};

const Datarep *datarep_find(MpiProcess *mpi, const char *name)
{
    for (size_t i = 0; i < G_N_ELEMENTS(predefined_datareps); i++)
        if (g_str_equal(predefined_datareps[i].name, name))
            return &predefined_datareps[i];
    return mpi->datareps ? g_hash_table_lookup(mpi->datareps, name) : nullptr;
}

void datarep_register(MpiProcess *mpi, Datarep datarep)
{
    if (!mpi->datareps)
        mpi->datareps = g_hash_table_new(g_str_hash, g_str_equal);
    datarep.name = g_intern_string(datarep.name);
    g_hash_table_insert(mpi->datareps, (char *)datarep.name, g_memdup2(&datarep, sizeof datarep));
}

typedef struct {
    Call *call;
    const Datarep *datarep;
} ExtentQuery;

/* The program's functions in Fortran. The conversion function's count has either width. */
typedef void FortranExtentFunction(int *type, MPI_Aint *extent, MPI_Aint *extra_state, int *error);
typedef void FortranConversionFunction(void *data, int *type, MPI_Count *count, void *file_data,
                                       MPI_Offset *position, MPI_Aint *extra_state, int *error);

static int run_extent_function(const Datarep *datarep, MPI_Datatype type, MPI_Aint *extent)
{
    if (!datarep->is_fortran)
        return datarep->extent_function(type, extent, datarep->extra_state);
    int error = MPI_SUCCESS;
    FortranExtentFunction *function = (void *)datarep->extent_function;
    function(&(int){ handle_to_int(type) }, extent, &(MPI_Aint){ (MPI_Aint)datarep->extra_state },
             &error);
    return error;
}

static MPI_Aint get_file_size(const Datatype *type, void *data)
{
    const ExtentQuery *query = data;
    const Datarep *datarep = query->datarep;
    if (datarep->kind == DATAREP_EXTERNAL32)
        return external32_get_size(type);
    MPI_Aint extent = 0;
    int error;
    RUN_AS_PROGRAM(query->call->thread,
                   error = run_extent_function(datarep, type->handle, &extent));
    if (error == MPI_SUCCESS && extent > 0)
        return extent;
    call_fail(query->call, MPI_ERR_CONVERSION,
              "dtype_file_extent_fn of datarep '%s' returned %d with extent %" G_GINTPTR_FORMAT,
              datarep->name, error, extent);
    return type->size_bytes;
}

Datatype *datarep_create_file_type(Call *call, const Datarep *datarep, Datatype *type)
{
    return datarep->kind == DATAREP_NATIVE
               ? datatype_ref(type)
               : datatype_rebuild(type, get_file_size, &(ExtentQuery){ call, datarep });
}

static int run_conversion_function(const Datarep *datarep, void *function, Buffer buffer,
                                   MPI_Count element_count, void *file_data)
{
    MPI_Datatype type = buffer.type->handle;
    if (datarep->is_fortran) {
        int error = MPI_SUCCESS;
        ((FortranConversionFunction *)function)(
            buffer.base, &(int){ handle_to_int(type) }, &element_count, file_data,
            &(MPI_Offset){ 0 }, &(MPI_Aint){ (MPI_Aint)datarep->extra_state }, &error);
        return error;
    }
    if (datarep->has_large_count)
        return ((MPI_Datarep_conversion_function_c *)function)(buffer.base, type, element_count,
                                                               file_data, 0, datarep->extra_state);
    return ((MPI_Datarep_conversion_function *)function)(buffer.base, type, (int)element_count,
                                                         file_data, 0, datarep->extra_state);
}

static void call_conversion_function(Call *call, const Datarep *datarep, void *function,
                                     Buffer buffer, void *file_data)
{
    const MPI_Count element_count = buffer.count * buffer.type->element_count;
    const MPI_Count max_count = datarep->has_large_count ? G_MAXINT64 : G_MAXINT;
    int error = MPI_ERR_VALUE_TOO_LARGE;
    if (element_count <= max_count)
        RUN_AS_PROGRAM(call->thread, error = run_conversion_function(datarep, function, buffer,
                                                                     element_count, file_data));
    if (error != MPI_SUCCESS)
        call_fail(call, MPI_ERR_CONVERSION,
                  "converting %" G_GINT64_FORMAT " elements with datarep '%s' failed with error %d",
                  element_count, datarep->name, error);
}

void datarep_convert_buffer(Call *call, const Datarep *datarep, bool is_write, Buffer buffer,
                            void *file_data, size_t file_bytes)
{
    void *function = is_write ? datarep->write_function : datarep->read_function;
    const Buffer packed = buffer_wrap_bytes(file_data, file_bytes);
    if (file_bytes == 0)
        return;
    if (function)
        call_conversion_function(call, datarep, function, buffer, file_data);
    else if (datarep->kind != DATAREP_EXTERNAL32)
        buffer_copy(is_write ? packed : buffer, is_write ? buffer : packed,
                    MIN(file_bytes, buffer_get_packed_bytes(buffer)));
    else if (is_write)
        external32_pack_buffer(file_data, buffer);
    else
        external32_unpack_buffer(buffer, file_data);
}
