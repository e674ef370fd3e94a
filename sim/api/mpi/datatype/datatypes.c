/* Committing, freeing, naming and querying datatypes. */
#include "sim/api/mpi/core/args.h"
#include "sim/api/mpi/core/args_data.h"
#include "sim/api/mpi/core/args_objects.h"
#include "sim/api/mpi/core/entry.h"
#include "sim/mpi/datatype/count_array.h"
#include "sim/mpi/datatype/handles.h"

static Datatype *check_datatype_pointer(Call *call, const MPI_Datatype *datatype)
{
    CHECK_POINTER(call, datatype);
    return datatype ? check_datatype(call, *datatype) : nullptr;
}

static void commit_type(Call *call, MPI_Datatype *datatype)
{
    Datatype *type = check_datatype_pointer(call, datatype);
    if (type && !call_has_failed(call))
        type->committed = true;
}

/* Datatypes from MPI_Type_create_f90_* count as predefined. */
static bool is_predefined(const Datatype *type)
{
    const int combiner = type->contents ? type->contents->combiner : MPI_COMBINER_NAMED;
    return combiner == MPI_COMBINER_NAMED || combiner == MPI_COMBINER_F90_REAL ||
           combiner == MPI_COMBINER_F90_COMPLEX || combiner == MPI_COMBINER_F90_INTEGER;
}

static void free_type(Call *call, MPI_Datatype *datatype)
{
    Datatype *type = check_datatype_pointer(call, datatype);
    if (type && is_predefined(type))
        call_fail(call, MPI_ERR_TYPE, "datatype is predefined, and cannot be freed");
    if (!type || call_has_failed(call))
        return;
    if (type->handle_ref_count == 1)
        attributes_clear(call, &type->attributes, type->handle);
    if (call_has_failed(call))
        return;
    datatype_free_handle(call->mpi, type);
    *datatype = MPI_DATATYPE_NULL;
}

static void get_size(Call *call, MPI_Datatype handle, CountOutput size)
{
    const Datatype *type = check_datatype(call, handle);
    check_pointer(call, size.address, "size");
    if (!call_has_failed(call))
        count_output_store(size, type->size_bytes);
}

static void get_extent(Call *call, MPI_Datatype handle, bool is_true_extent, MPI_Count *lb,
                       MPI_Count *extent)
{
    const Datatype *type = check_datatype(call, handle);
    CHECK_POINTER(call, lb);
    CHECK_POINTER(call, extent);
    if (call_has_failed(call))
        return;
    *lb = is_true_extent ? type->true_lb : type->lb;
    *extent = is_true_extent ? type->true_extent : type->extent;
}

static void get_name(Call *call, MPI_Datatype handle, char *name, int *length)
{
    const bool is_null = handle == MPI_DATATYPE_NULL;
    Datatype *type = is_null ? nullptr : check_datatype(call, handle);
    CHECK_POINTER(call, name);
    CHECK_POINTER(call, length);
    if (!call_has_failed(call))
        *length =
            (int)g_strlcpy(name, is_null ? "MPI_DATATYPE_NULL" : datatype_get_name(call->mpi, type),
                           MPI_MAX_OBJECT_NAME);
}

static void set_name(Call *call, MPI_Datatype handle, const char *name)
{
    Datatype *type = check_datatype(call, handle);
    CHECK_POINTER(call, name);
    if (!call_has_failed(call))
        datatype_set_name(call->mpi, type, name);
}

static void match_size(Call *call, int typeclass, int size, MPI_Datatype *datatype)
{
    static const MPI_Datatype types_by_class[][6] = {
        { MPI_INTEGER1, MPI_INTEGER2, MPI_INTEGER4, MPI_INTEGER8, MPI_INTEGER16 },
        { MPI_REAL4, MPI_REAL8, MPI_REAL16 },
        { MPI_COMPLEX8, MPI_COMPLEX16, MPI_COMPLEX32 },
    };
    CHECK_POINTER(call, datatype);
    if (typeclass < MPI_TYPECLASS_INTEGER || typeclass > MPI_TYPECLASS_COMPLEX)
        call_fail(call, MPI_ERR_ARG, "typeclass is %d", typeclass);
    if (call_has_failed(call))
        return;
    const MPI_Datatype *match = types_by_class[typeclass - MPI_TYPECLASS_INTEGER];
    while (*match && datatype_get_predefined(*match)->size_bytes != size)
        match++;
    if (*match)
        *datatype = *match;
    else
        call_fail(call, MPI_ERR_ARG, "size is %d, but typeclass has no datatype of that size",
                  size);
}

static void get_value_index(Call *call, MPI_Datatype value_type, MPI_Datatype index_type,
                            MPI_Datatype *pair_type)
{
    const Datatype *value = check_datatype(call, value_type),
                   *index = check_datatype(call, index_type);
    CHECK_POINTER(call, pair_type);
    if (call_has_failed(call))
        return;
    const Datatype *pair = datatype_find_pair_type(value, index);
    *pair_type = pair ? pair->handle : MPI_DATATYPE_NULL;
}

/* Returns nullptr for a predefined datatype. Only a _c form (`is_large`) can decode a datatype that
 * a _c form created. */
static const TypeContents *check_contents(Call *call, MPI_Datatype handle, bool is_large)
{
    const Datatype *type = check_datatype(call, handle);
    const TypeContents *contents = type ? type->contents : nullptr;
    if (contents && contents->large_counts->len > 0 && !is_large)
        call_fail(call, MPI_ERR_TYPE, "datatype was created with large counts; use %s_c",
                  call->name);
    return contents;
}

/* The output parameters of MPI_Type_get_envelope: the lengths of the arrays of a datatype's
 * contents. */
typedef struct {
    CountOutput integers, addresses, large_counts, datatypes;
} EnvelopeOutputs;

static void get_envelope(Call *call, MPI_Datatype handle, const EnvelopeOutputs *lengths,
                         int *combiner)
{
    const TypeContents *contents = check_contents(call, handle, lengths->integers.is_large);
    check_pointer(call, lengths->integers.address, "num_integers");
    check_pointer(call, lengths->addresses.address, "num_addresses");
    check_pointer(call, lengths->large_counts.address, "num_large_counts");
    check_pointer(call, lengths->datatypes.address, "num_datatypes");
    CHECK_POINTER(call, combiner);
    if (call_has_failed(call))
        return;
    count_output_store(lengths->integers, contents ? contents->integers->len : 0);
    count_output_store(lengths->addresses, contents ? contents->addresses->len : 0);
    count_output_store(lengths->large_counts, contents ? contents->large_counts->len : 0);
    count_output_store(lengths->datatypes, contents ? contents->types->len : 0);
    *combiner = contents ? contents->combiner : MPI_COMBINER_NAMED;
}

/* An output array and its capacity in elements. */
typedef struct {
    void *array;
    MPI_Count capacity;
} OutputArray;

static bool check_output_array(Call *call, OutputArray output, unsigned length, const char *name)
{
    check_array(call, output.array, length, name);
    if (output.capacity < length)
        call_fail(call, MPI_ERR_ARG,
                  "%s has a capacity of %" G_GINT64_FORMAT ", but %u elements are required", name,
                  output.capacity, length);
    return length > 0 && !call_has_failed(call);
}

static void fill_output_array(Call *call, OutputArray output, GArray *values, const char *name)
{
    if (check_output_array(call, output, values->len, name))
        memcpy(output.array, values->data, (size_t)values->len * g_array_get_element_size(values));
}

static void get_contents(Call *call, MPI_Datatype handle, OutputArray integers,
                         OutputArray addresses, const OutputArray *large_counts,
                         OutputArray datatypes)
{
    const TypeContents *contents = check_contents(call, handle, large_counts);
    if (!contents) {
        call_fail(call, MPI_ERR_TYPE, "datatype is predefined, and has no contents");
        return;
    }
    fill_output_array(call, integers, contents->integers, "array_of_integers");
    fill_output_array(call, addresses, contents->addresses, "array_of_addresses");
    if (large_counts)
        fill_output_array(call, *large_counts, contents->large_counts, "array_of_large_counts");
    if (!check_output_array(call, datatypes, contents->types->len, "array_of_datatypes"))
        return;
    for (unsigned i = 0; i < contents->types->len; i++)
        ((MPI_Datatype *)datatypes.array)[i] =
            datatype_create_handle(call->mpi, contents->types->pdata[i]);
}

static void get_count(Call *call, const MPI_Status *status, MPI_Datatype handle,
                      bool counts_elements, CountOutput count)
{
    const Datatype *type = check_datatype(call, handle);
    CHECK_POINTER(call, status);
    check_pointer(call, count.address, "count");
    if (!status || !count.address || call_has_failed(call))
        return;
    const MPI_Count size_bytes = status_get_bytes(status);
    if (type->size_bytes == 0)
        count_output_store(count, size_bytes == 0 ? 0 : MPI_UNDEFINED);
    else if (counts_elements)
        count_output_store(count, datatype_count_elements(type, size_bytes));
    else
        count_output_store(count, size_bytes % type->size_bytes == 0 ? size_bytes / type->size_bytes
                                                                     : MPI_UNDEFINED);
}

static void set_elements(Call *call, MPI_Status *status, MPI_Datatype handle, MPI_Count count)
{
    const Datatype *type = check_datatype(call, handle);
    CHECK_POINTER(call, status);
    check_count(call, count, "count");
    if (status && !call_has_failed(call))
        status_set_bytes(status, datatype_get_packed_bytes(type, count));
}

static void get_address(Call *call, const void *location, MPI_Aint *address)
{
    CHECK_POINTER(call, address);
    if (!call_has_failed(call))
        *address = (MPI_Aint)location;
}

PLAIN_ENTRY(MPI_Aint, MPI_Aint_add, (MPI_Aint base, MPI_Aint disp))
{
    return (MPI_Aint)((uintptr_t)base + (uintptr_t)disp);
}

PLAIN_ENTRY(MPI_Aint, MPI_Aint_diff, (MPI_Aint addr1, MPI_Aint addr2))
{
    return (MPI_Aint)((uintptr_t)addr1 - (uintptr_t)addr2);
}

ENTRY(MPI_Get_address, (const void *location, MPI_Aint *address),
      get_address(call, location, address))
ENTRY(MPI_Type_commit, (MPI_Datatype * datatype), commit_type(call, datatype))
ENTRY(MPI_Type_free, (MPI_Datatype * datatype), free_type(call, datatype))
ENTRY(MPI_Type_get_name, (MPI_Datatype datatype, char *type_name, int *resultlen),
      get_name(call, datatype, type_name, resultlen))
ENTRY(MPI_Type_set_name, (MPI_Datatype datatype, const char *type_name),
      set_name(call, datatype, type_name))
ENTRY(MPI_Type_match_size, (int typeclass, int size, MPI_Datatype *datatype),
      match_size(call, typeclass, size, datatype))
ENTRY(MPI_Type_get_value_index,
      (MPI_Datatype value_type, MPI_Datatype index_type, MPI_Datatype *pair_type),
      get_value_index(call, value_type, index_type, pair_type))

ENTRY(MPI_Type_get_envelope,
      (MPI_Datatype datatype, int *num_integers, int *num_addresses, int *num_datatypes,
       int *combiner),
      get_envelope(call, datatype,
                   &(EnvelopeOutputs){ COUNT_OUTPUT(num_integers), COUNT_OUTPUT(num_addresses),
                                       COUNT_OUTPUT(&(int){ 0 }), COUNT_OUTPUT(num_datatypes) },
                   combiner))
ENTRY(MPI_Type_get_envelope_c,
      (MPI_Datatype datatype, MPI_Count *num_integers, MPI_Count *num_addresses,
       MPI_Count *num_large_counts, MPI_Count *num_datatypes, int *combiner),
      get_envelope(call, datatype,
                   &(EnvelopeOutputs){ COUNT_OUTPUT(num_integers), COUNT_OUTPUT(num_addresses),
                                       COUNT_OUTPUT(num_large_counts),
                                       COUNT_OUTPUT(num_datatypes) },
                   combiner))
ENTRY(MPI_Type_get_contents,
      (MPI_Datatype datatype, int max_integers, int max_addresses, int max_datatypes,
       int array_of_integers[], MPI_Aint array_of_addresses[], MPI_Datatype array_of_datatypes[]),
      get_contents(call, datatype, (OutputArray){ array_of_integers, max_integers },
                   (OutputArray){ array_of_addresses, max_addresses }, nullptr,
                   (OutputArray){ array_of_datatypes, max_datatypes }))
ENTRY(MPI_Type_get_contents_c,
      (MPI_Datatype datatype, MPI_Count max_integers, MPI_Count max_addresses,
       MPI_Count max_large_counts, MPI_Count max_datatypes, int array_of_integers[],
       MPI_Aint array_of_addresses[], MPI_Count array_of_large_counts[],
       MPI_Datatype array_of_datatypes[]),
      get_contents(call, datatype, (OutputArray){ array_of_integers, max_integers },
                   (OutputArray){ array_of_addresses, max_addresses },
                   &(OutputArray){ array_of_large_counts, max_large_counts },
                   (OutputArray){ array_of_datatypes, max_datatypes }))

ENTRY_PAIR(MPI_Get_count, MPI_Get_count_c,
           (const MPI_Status *status, MPI_Datatype datatype, int *count),
           (const MPI_Status *status, MPI_Datatype datatype, MPI_Count *count),
           get_count(call, status, datatype, false, COUNT_OUTPUT(count)))
ENTRY_PAIR(MPI_Type_size, MPI_Type_size_c, (MPI_Datatype datatype, int *size),
           (MPI_Datatype datatype, MPI_Count *size), get_size(call, datatype, COUNT_OUTPUT(size)))
ENTRY_PAIR(MPI_Type_get_extent, MPI_Type_get_extent_c,
           (MPI_Datatype datatype, MPI_Aint *lb, MPI_Aint *extent),
           (MPI_Datatype datatype, MPI_Count *lb, MPI_Count *extent),
           get_extent(call, datatype, false, lb, extent))
ENTRY_PAIR(MPI_Type_get_true_extent, MPI_Type_get_true_extent_c,
           (MPI_Datatype datatype, MPI_Aint *true_lb, MPI_Aint *true_extent),
           (MPI_Datatype datatype, MPI_Count *true_lb, MPI_Count *true_extent),
           get_extent(call, datatype, true, true_lb, true_extent))
ENTRY_PAIR(MPI_Get_elements, MPI_Get_elements_c,
           (const MPI_Status *status, MPI_Datatype datatype, int *count),
           (const MPI_Status *status, MPI_Datatype datatype, MPI_Count *count),
           get_count(call, status, datatype, true, COUNT_OUTPUT(count)))
ENTRY_PAIR(MPI_Status_set_elements, MPI_Status_set_elements_c,
           (MPI_Status * status, MPI_Datatype datatype, int count),
           (MPI_Status * status, MPI_Datatype datatype, MPI_Count count),
           set_elements(call, status, datatype, count))

/* The large-count forms of MPI 3, which the _c forms supersede. */
ENTRY(MPI_Type_size_x, (MPI_Datatype datatype, MPI_Count *size),
      get_size(call, datatype, COUNT_OUTPUT(size)))
ENTRY(MPI_Type_get_extent_x, (MPI_Datatype datatype, MPI_Count *lb, MPI_Count *extent),
      get_extent(call, datatype, false, lb, extent))
ENTRY(MPI_Type_get_true_extent_x,
      (MPI_Datatype datatype, MPI_Count *true_lb, MPI_Count *true_extent),
      get_extent(call, datatype, true, true_lb, true_extent))
ENTRY(MPI_Get_elements_x, (const MPI_Status *status, MPI_Datatype datatype, MPI_Count *count),
      get_count(call, status, datatype, true, COUNT_OUTPUT(count)))
ENTRY(MPI_Status_set_elements_x, (MPI_Status * status, MPI_Datatype datatype, MPI_Count count),
      set_elements(call, status, datatype, count))
