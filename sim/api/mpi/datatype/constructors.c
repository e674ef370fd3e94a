/* Datatype constructors. */
#include <float.h>

#include "sim/api/mpi/core/args.h"
#include "sim/api/mpi/core/args_data.h"
#include "sim/api/mpi/core/args_objects.h"
#include "sim/api/mpi/core/entry.h"
#include "sim/loader/image.h"
#include "sim/mpi/datatype/count_array.h"
#include "sim/mpi/datatype/handles.h"
#include "sim/mpi/datatype/subarray.h"

/* The state of one call of a datatype constructor. */
typedef struct {
    Call *call;
    int combiner;
    bool is_large; /* the constructor is a _c form */
    MPI_Datatype *newtype;
    TypeContents *contents;
} TypeBuilder;

/* `count` is a parameter whose type is MPI_Count in the _c form and int otherwise. */
#define IS_LARGE(count) (sizeof(count) > sizeof(int))

/* Uses `call` and `newtype` of the enclosing entry point. */
#define TYPE_BUILDER(combiner, is_large) \
    (&(TypeBuilder){ call, combiner, is_large, newtype, nullptr })

/* Runs the last argument check. If the call has not failed, allocates the contents and returns
 * true; the caller then records the arguments in the order of MPI_Type_get_contents. */
static bool begin_type(TypeBuilder *builder)
{
    check_pointer(builder->call, builder->newtype, "newtype");
    if (call_has_failed(builder->call))
        return false;
    builder->contents = g_new(TypeContents, 1);
    *builder->contents =
        (TypeContents){ builder->combiner, g_array_new(false, false, sizeof(int)),
                        g_array_new(false, false, sizeof(MPI_Aint)),
                        g_array_new(false, false, sizeof(MPI_Count)), g_ptr_array_new() };
    return true;
}

static void record_ints(TypeBuilder *builder, const int *values, int count)
{
    g_array_append_vals(builder->contents->integers, values, count);
}

/* A _c form records `array` as large counts; other forms record its elements as addresses or
 * integers, by their width. */
static void record_count_array(TypeBuilder *builder, CountArray array, MPI_Count count)
{
    const TypeContents *contents = builder->contents;
    GArray *destination = builder->is_large ? contents->large_counts
                          : array.is_large  ? contents->addresses
                                            : contents->integers;
    g_array_append_vals(destination, array.values, count);
}

static void record_address(TypeBuilder *builder, MPI_Aint address)
{
    record_count_array(builder, COUNT_ARRAY(&address), 1);
}

static void record_count(TypeBuilder *builder, MPI_Count count)
{
    if (builder->is_large)
        record_address(builder, count);
    else
        record_ints(builder, &(int){ (int)count }, 1);
}

static void record_type(TypeBuilder *builder, Datatype *type)
{
    g_ptr_array_add(builder->contents->types, datatype_ref(type));
}

/* Takes ownership of `type` and stores its handle in `builder->newtype`. If `type` is too large,
 * destroys it, fails the call and returns false. */
static bool finish_type(TypeBuilder *builder, Datatype *type)
{
    const bool fits = !type->too_large;
    type->contents = builder->contents;
    if (fits)
        *builder->newtype = datatype_create_handle(builder->call->mpi, type);
    else
        call_fail(builder->call, MPI_ERR_COUNT,
                  "the size or extent of newtype overflows MPI_Count");
    datatype_unref(type);
    return fits;
}

static Datatype *create_contiguous_type(MPI_Count count, Datatype *item_type)
{
    Datatype *type = datatype_new();
    datatype_append_items(type, 0, count, item_type->extent, item_type);
    return type;
}

static void build_contiguous(TypeBuilder *builder, MPI_Count count, MPI_Datatype oldtype)
{
    check_count(builder->call, count, "count");
    Datatype *item_type = check_datatype(builder->call, oldtype);
    if (!begin_type(builder))
        return;
    record_count(builder, count);
    record_type(builder, item_type);
    finish_type(builder, create_contiguous_type(count, item_type));
}

static void build_vector(TypeBuilder *builder, MPI_Count count, MPI_Count blocklength,
                         MPI_Count stride, MPI_Datatype oldtype)
{
    check_count(builder->call, count, "count");
    check_non_negative(builder->call, blocklength, "blocklength");
    Datatype *item_type = check_datatype(builder->call, oldtype);
    if (!begin_type(builder))
        return;
    const bool is_byte_stride = builder->combiner == MPI_COMBINER_HVECTOR;
    record_count(builder, count);
    record_count(builder, blocklength);
    (is_byte_stride ? record_address : record_count)(builder, stride);
    record_type(builder, item_type);
    finish_type(builder, datatype_new_vector(
                             count, blocklength,
                             is_byte_stride ? stride : datatype_get_span_bytes(item_type, stride),
                             item_type));
}

/* The blocks of an indexed type or a struct. */
typedef struct {
    MPI_Count count;
    CountArray lengths, displacements;
    const MPI_Datatype *types;
} TypeBlockList;

static void check_block_list(Call *call, const TypeBlockList *list, MPI_Count length_count,
                             MPI_Count type_count)
{
    check_count(call, list->count, "count");
    if (list->count > G_MAXINT)
        call_fail(call, MPI_ERR_COUNT,
                  "count is %" G_GINT64_FORMAT ", but a datatype can have at most %d blocks",
                  list->count, G_MAXINT);
    check_array(call, list->lengths.values, length_count, "array_of_blocklengths");
    check_array(call, list->displacements.values, list->count, "array_of_displacements");
    check_array(call, list->types, type_count, "array_of_types");
    for (MPI_Count i = 0; i < length_count && !call_has_failed(call); i++)
        check_non_negative(call, count_array_get(list->lengths, i), "a block length");
    for (MPI_Count i = 0; i < type_count && !call_has_failed(call); i++)
        check_datatype(call, list->types[i]);
}

static void build_indexed_or_struct(TypeBuilder *builder, const TypeBlockList *list)
{
    const int combiner = builder->combiner;
    const bool is_struct = combiner == MPI_COMBINER_STRUCT;
    const bool has_uniform_length =
        combiner == MPI_COMBINER_INDEXED_BLOCK || combiner == MPI_COMBINER_HINDEXED_BLOCK;
    const bool has_item_displacements =
        combiner == MPI_COMBINER_INDEXED || combiner == MPI_COMBINER_INDEXED_BLOCK;
    const MPI_Count length_count = has_uniform_length ? 1 : list->count,
                    type_count = is_struct ? list->count : 1;
    check_block_list(builder->call, list, length_count, type_count);
    if (!begin_type(builder))
        return;
    record_count(builder, list->count);
    record_count_array(builder, list->lengths, length_count);
    record_count_array(builder, list->displacements, list->count);
    for (MPI_Count i = 0; i < type_count; i++)
        record_type(builder, check_datatype(builder->call, list->types[i]));

    Datatype *type = datatype_new();
    for (MPI_Count i = 0; i < list->count; i++) {
        Datatype *item_type = builder->contents->types->pdata[is_struct ? i : 0];
        const MPI_Count displacement = count_array_get(list->displacements, i);
        datatype_append_items(type,
                              has_item_displacements
                                  ? datatype_get_span_bytes(item_type, displacement)
                                  : displacement,
                              count_array_get(list->lengths, has_uniform_length ? 0 : i),
                              item_type->extent, item_type);
    }
    if (is_struct)
        datatype_pad_extent(type);
    finish_type(builder, type);
}

static void build_resized(TypeBuilder *builder, MPI_Datatype oldtype, MPI_Aint lb, MPI_Aint extent)
{
    Datatype *item_type = check_datatype(builder->call, oldtype);
    if (!begin_type(builder))
        return;
    record_address(builder, lb);
    record_address(builder, extent);
    record_type(builder, item_type);
    Datatype *type = create_contiguous_type(1, item_type);
    datatype_resize(type, lb, extent);
    finish_type(builder, type);
}

static void build_duplicate(TypeBuilder *builder, MPI_Datatype oldtype)
{
    Call *call = builder->call;
    Datatype *item_type = check_datatype(call, oldtype);
    if (!begin_type(builder))
        return;
    record_type(builder, item_type);
    Datatype *type = create_contiguous_type(1, item_type);
    type->committed = item_type->committed;
    if (!finish_type(builder, type))
        return;
    attributes_copy(call, datatype_get_attributes(call->mpi, item_type), oldtype,
                    &type->attributes);
    if (call_has_failed(call)) {
        attributes_clear(call, &type->attributes, type->handle);
        datatype_free_handle(call->mpi, type);
        *builder->newtype = MPI_DATATYPE_NULL;
    }
}

/* The full array of a subarray or a distributed array. */
typedef struct {
    int ndims;
    CountArray sizes;
    int order;
    MPI_Datatype oldtype;
} FullArrayArgs;

static Datatype *check_full_array(Call *call, const FullArrayArgs *full_array)
{
    if (full_array->ndims < 1)
        call_fail(call, MPI_ERR_DIMS, "ndims is %d", full_array->ndims);
    if (full_array->order != MPI_ORDER_C && full_array->order != MPI_ORDER_FORTRAN)
        call_fail(call, MPI_ERR_ARG, "order is %d", full_array->order);
    check_pointer(call, full_array->sizes.values, "the array of sizes");
    for (int i = 0; i < full_array->ndims && !call_has_failed(call); i++)
        check_non_negative(call, count_array_get(full_array->sizes, i), "a dimension's size");
    return check_datatype(call, full_array->oldtype);
}

static void finish_array_type(TypeBuilder *builder, const FullArrayArgs *full_array,
                              const ArrayDimension *axes, Datatype *item_type)
{
    record_ints(builder, &full_array->order, 1);
    record_type(builder, item_type);
    finish_type(builder,
                datatype_new_subarray(axes, full_array->ndims, full_array->order, item_type));
}

static ArrayDimension check_subarray_axis(Call *call, int dimension, MPI_Count size,
                                          MPI_Count start, MPI_Count length)
{
    if (length < 0 || start < 0 || start > size - length)
        call_fail(call, MPI_ERR_ARG,
                  "dimension %d has size %" G_GINT64_FORMAT ", but subsize %" G_GINT64_FORMAT
                  " and start %" G_GINT64_FORMAT,
                  dimension, size, length, start);
    return call_has_failed(call) ? (ArrayDimension){ 0 }
                                 : (ArrayDimension){ size, start, start + length, length, length };
}

static void build_subarray(TypeBuilder *builder, const FullArrayArgs *full_array,
                           CountArray subsizes, CountArray starts)
{
    Call *call = builder->call;
    Datatype *item_type = check_full_array(call, full_array);
    check_pointer(call, subsizes.values, "array_of_subsizes");
    check_pointer(call, starts.values, "array_of_starts");
    if (call_has_failed(call))
        return;
    ArrayDimension *axes = g_new(ArrayDimension, full_array->ndims);
    for (int i = 0; i < full_array->ndims; i++)
        axes[i] = check_subarray_axis(call, i, count_array_get(full_array->sizes, i),
                                      count_array_get(starts, i), count_array_get(subsizes, i));
    if (begin_type(builder)) {
        record_ints(builder, &full_array->ndims, 1);
        record_count_array(builder, full_array->sizes, full_array->ndims);
        record_count_array(builder, subsizes, full_array->ndims);
        record_count_array(builder, starts, full_array->ndims);
        finish_array_type(builder, full_array, axes, item_type);
    }
    g_free(axes);
}

/* The distribution of an array over a grid of `size` processes, and the `rank` whose part is
 * selected. */
typedef struct {
    int size, rank;
    const int *distribs, *dargs, *psizes;
} DarrayDistribution;

/* Returns true if `darg` was MPI_DISTRIBUTE_DFLT_DARG when the program was built; see image.ld. */
static bool is_former_default_darg(const Call *call, int darg)
{
    const Image *image = call->thread->process->image; /* has no module in a replay */
    return darg == 19 && image->module_count > 0 &&
           !image_find_symbol(image, 0, "__epsim_negative_default_darg", nullptr);
}

static void check_distributed_axis(Call *call, const DarrayDistribution *distribution,
                                   int dimension, MPI_Count size)
{
    const int distrib = distribution->distribs[dimension], darg = distribution->dargs[dimension],
              psize = distribution->psizes[dimension];
    const bool has_explicit_darg =
        distrib != MPI_DISTRIBUTE_NONE && darg != MPI_DISTRIBUTE_DFLT_DARG;
    if (distrib != MPI_DISTRIBUTE_NONE && distrib != MPI_DISTRIBUTE_BLOCK &&
        distrib != MPI_DISTRIBUTE_CYCLIC)
        call_fail(call, MPI_ERR_ARG, "array_of_distribs[%d] is %d", dimension, distrib);
    if (psize < 1 || (distrib == MPI_DISTRIBUTE_NONE && psize > 1))
        call_fail(call, MPI_ERR_ARG, "array_of_psizes[%d] is %d", dimension, psize);
    if (has_explicit_darg && is_former_default_darg(call, darg))
        call_fail(call, MPI_ERR_ARG,
                  "array_of_dargs[%d] is 19, which is ambiguous in a program built by epsim 0.1.0; "
                  "rebuild the program",
                  dimension);
    if (has_explicit_darg &&
        (darg < 1 || (distrib == MPI_DISTRIBUTE_BLOCK && (MPI_Count)darg * psize < size)))
        call_fail(call, MPI_ERR_ARG, "array_of_dargs[%d] is %d, which is too small", dimension,
                  darg);
}

static void check_distribution(Call *call, const FullArrayArgs *full_array,
                               const DarrayDistribution *distribution)
{
    check_rank_range(call, distribution->rank, distribution->size, "rank");
    check_pointer(call, distribution->distribs, "array_of_distribs");
    check_pointer(call, distribution->dargs, "array_of_dargs");
    check_pointer(call, distribution->psizes, "array_of_psizes");
    double process_count = 1;
    for (int i = 0; i < full_array->ndims && !call_has_failed(call); i++) {
        check_distributed_axis(call, distribution, i, count_array_get(full_array->sizes, i));
        process_count *= distribution->psizes[i];
    }
    if (process_count != distribution->size)
        call_fail(call, MPI_ERR_ARG, "size is %d, but the product of array_of_psizes is %.0f",
                  distribution->size, process_count);
}

static void build_darray(TypeBuilder *builder, const FullArrayArgs *full_array,
                         const DarrayDistribution *distribution)
{
    Datatype *item_type = check_full_array(builder->call, full_array);
    check_distribution(builder->call, full_array, distribution);
    if (!begin_type(builder))
        return;
    record_ints(builder, (int[]){ distribution->size, distribution->rank, full_array->ndims }, 3);
    record_count_array(builder, full_array->sizes, full_array->ndims);
    record_ints(builder, distribution->distribs, full_array->ndims);
    record_ints(builder, distribution->dargs, full_array->ndims);
    record_ints(builder, distribution->psizes, full_array->ndims);

    ArrayDimension *axes = g_new(ArrayDimension, full_array->ndims);
    for (int i = full_array->ndims - 1, rank = distribution->rank; i >= 0;
         rank /= distribution->psizes[i--])
        axes[i] = darray_distribute_dimension(
            count_array_get(full_array->sizes, i), distribution->distribs[i],
            distribution->dargs[i], distribution->psizes[i], rank % distribution->psizes[i]);
    finish_array_type(builder, full_array, axes, item_type);
    g_free(axes);
}

/* Returns the smallest datatype with at least `digits` decimal digits and a decimal exponent range
 * of at least `range`, or nullptr. */
static Datatype *find_fortran_type(int combiner, int digits, int range)
{
    static const struct {
        int combiner, digits, range;
        MPI_Datatype type;
    } kinds[] = {
        { MPI_COMBINER_F90_INTEGER, 0, 2, MPI_INTEGER1 },
        { MPI_COMBINER_F90_INTEGER, 0, 4, MPI_INTEGER2 },
        { MPI_COMBINER_F90_INTEGER, 0, 9, MPI_INTEGER4 },
        { MPI_COMBINER_F90_INTEGER, 0, 18, MPI_INTEGER8 },
        { MPI_COMBINER_F90_INTEGER, 0, 38, MPI_INTEGER16 },
        { MPI_COMBINER_F90_REAL, FLT_DIG, -FLT_MIN_10_EXP, MPI_REAL4 },
        { MPI_COMBINER_F90_REAL, DBL_DIG, -DBL_MIN_10_EXP, MPI_REAL8 },
        { MPI_COMBINER_F90_REAL, 33, 4931, MPI_REAL16 },
        { MPI_COMBINER_F90_COMPLEX, FLT_DIG, -FLT_MIN_10_EXP, MPI_COMPLEX8 },
        { MPI_COMBINER_F90_COMPLEX, DBL_DIG, -DBL_MIN_10_EXP, MPI_COMPLEX16 },
        { MPI_COMBINER_F90_COMPLEX, 33, 4931, MPI_COMPLEX32 },
    };
    for (size_t i = 0; i < G_N_ELEMENTS(kinds); i++)
        if (kinds[i].combiner == combiner && digits <= kinds[i].digits && range <= kinds[i].range)
            return datatype_get_predefined(kinds[i].type);
    return nullptr;
}

/* These datatypes count as predefined: the same `arguments` yield the same handle, which is never
 * freed. */
static void build_fortran_type(TypeBuilder *builder, const int *arguments, int argument_count)
{
    Call *call = builder->call;
    const int digits = argument_count == 2 ? arguments[0] : MPI_UNDEFINED,
              range = arguments[argument_count - 1];
    Datatype *item_type = find_fortran_type(builder->combiner, digits, range);
    if (!item_type || (digits == MPI_UNDEFINED && range == MPI_UNDEFINED))
        call_fail(call, MPI_ERR_ARG, "no datatype has precision p = %d and range r = %d", digits,
                  range);
    check_pointer(call, builder->newtype, "newtype");
    GPtrArray *f90_types = datatype_get_f90_types(call->mpi);
    for (unsigned i = 0; i < f90_types->len && !call_has_failed(call); i++) {
        const Datatype *type = f90_types->pdata[i];
        if (type->contents->combiner == builder->combiner &&
            memcmp(type->contents->integers->data, arguments, argument_count * sizeof(int)) == 0) {
            *builder->newtype = type->handle;
            return;
        }
    }
    if (!item_type || !begin_type(builder))
        return;
    record_ints(builder, arguments, argument_count);
    Datatype *type = create_contiguous_type(1, item_type);
    type->committed = true;
    g_ptr_array_add(f90_types, type);
    finish_type(builder, type);
}

ENTRY(MPI_Type_dup, (MPI_Datatype oldtype, MPI_Datatype *newtype),
      build_duplicate(TYPE_BUILDER(MPI_COMBINER_DUP, false), oldtype))
ENTRY(MPI_Type_create_f90_integer, (int r, MPI_Datatype *newtype),
      build_fortran_type(TYPE_BUILDER(MPI_COMBINER_F90_INTEGER, false), &r, 1))
ENTRY(MPI_Type_create_f90_real, (int p, int r, MPI_Datatype *newtype),
      build_fortran_type(TYPE_BUILDER(MPI_COMBINER_F90_REAL, false), (int[]){ p, r }, 2))
ENTRY(MPI_Type_create_f90_complex, (int p, int r, MPI_Datatype *newtype),
      build_fortran_type(TYPE_BUILDER(MPI_COMBINER_F90_COMPLEX, false), (int[]){ p, r }, 2))

ENTRY_PAIR(MPI_Type_contiguous, MPI_Type_contiguous_c,
           (int count, MPI_Datatype oldtype, MPI_Datatype *newtype),
           (MPI_Count count, MPI_Datatype oldtype, MPI_Datatype *newtype),
           build_contiguous(TYPE_BUILDER(MPI_COMBINER_CONTIGUOUS, IS_LARGE(count)), count, oldtype))
ENTRY_PAIR(MPI_Type_vector, MPI_Type_vector_c,
           (int count, int blocklength, int stride, MPI_Datatype oldtype, MPI_Datatype *newtype),
           (MPI_Count count, MPI_Count blocklength, MPI_Count stride, MPI_Datatype oldtype,
            MPI_Datatype *newtype),
           build_vector(TYPE_BUILDER(MPI_COMBINER_VECTOR, IS_LARGE(count)), count, blocklength,
                        stride, oldtype))
ENTRY_PAIR(MPI_Type_create_hvector, MPI_Type_create_hvector_c,
           (int count, int blocklength, MPI_Aint stride, MPI_Datatype oldtype,
            MPI_Datatype *newtype),
           (MPI_Count count, MPI_Count blocklength, MPI_Count stride, MPI_Datatype oldtype,
            MPI_Datatype *newtype),
           build_vector(TYPE_BUILDER(MPI_COMBINER_HVECTOR, IS_LARGE(count)), count, blocklength,
                        stride, oldtype))

ENTRY_PAIR(MPI_Type_indexed, MPI_Type_indexed_c,
           (int count, const int array_of_blocklengths[], const int array_of_displacements[],
            MPI_Datatype oldtype, MPI_Datatype *newtype),
           (MPI_Count count, const MPI_Count array_of_blocklengths[],
            const MPI_Count array_of_displacements[], MPI_Datatype oldtype, MPI_Datatype *newtype),
           build_indexed_or_struct(TYPE_BUILDER(MPI_COMBINER_INDEXED, IS_LARGE(count)),
                                   &(TypeBlockList){ count, COUNT_ARRAY(array_of_blocklengths),
                                                     COUNT_ARRAY(array_of_displacements),
                                                     &oldtype }))
ENTRY_PAIR(MPI_Type_create_hindexed, MPI_Type_create_hindexed_c,
           (int count, const int array_of_blocklengths[], const MPI_Aint array_of_displacements[],
            MPI_Datatype oldtype, MPI_Datatype *newtype),
           (MPI_Count count, const MPI_Count array_of_blocklengths[],
            const MPI_Count array_of_displacements[], MPI_Datatype oldtype, MPI_Datatype *newtype),
           build_indexed_or_struct(TYPE_BUILDER(MPI_COMBINER_HINDEXED, IS_LARGE(count)),
                                   &(TypeBlockList){ count, COUNT_ARRAY(array_of_blocklengths),
                                                     COUNT_ARRAY(array_of_displacements),
                                                     &oldtype }))
ENTRY_PAIR(MPI_Type_create_indexed_block, MPI_Type_create_indexed_block_c,
           (int count, int blocklength, const int array_of_displacements[], MPI_Datatype oldtype,
            MPI_Datatype *newtype),
           (MPI_Count count, MPI_Count blocklength, const MPI_Count array_of_displacements[],
            MPI_Datatype oldtype, MPI_Datatype *newtype),
           build_indexed_or_struct(TYPE_BUILDER(MPI_COMBINER_INDEXED_BLOCK, IS_LARGE(count)),
                                   &(TypeBlockList){ count, COUNT_ARRAY(&blocklength),
                                                     COUNT_ARRAY(array_of_displacements),
                                                     &oldtype }))
ENTRY_PAIR(MPI_Type_create_hindexed_block, MPI_Type_create_hindexed_block_c,
           (int count, int blocklength, const MPI_Aint array_of_displacements[],
            MPI_Datatype oldtype, MPI_Datatype *newtype),
           (MPI_Count count, MPI_Count blocklength, const MPI_Count array_of_displacements[],
            MPI_Datatype oldtype, MPI_Datatype *newtype),
           build_indexed_or_struct(TYPE_BUILDER(MPI_COMBINER_HINDEXED_BLOCK, IS_LARGE(count)),
                                   &(TypeBlockList){ count, COUNT_ARRAY(&blocklength),
                                                     COUNT_ARRAY(array_of_displacements),
                                                     &oldtype }))
ENTRY_PAIR(MPI_Type_create_struct, MPI_Type_create_struct_c,
           (int count, const int array_of_blocklengths[], const MPI_Aint array_of_displacements[],
            const MPI_Datatype array_of_types[], MPI_Datatype *newtype),
           (MPI_Count count, const MPI_Count array_of_blocklengths[],
            const MPI_Count array_of_displacements[], const MPI_Datatype array_of_types[],
            MPI_Datatype *newtype),
           build_indexed_or_struct(TYPE_BUILDER(MPI_COMBINER_STRUCT, IS_LARGE(count)),
                                   &(TypeBlockList){ count, COUNT_ARRAY(array_of_blocklengths),
                                                     COUNT_ARRAY(array_of_displacements),
                                                     array_of_types }))

ENTRY(MPI_Type_create_resized,
      (MPI_Datatype oldtype, MPI_Aint lb, MPI_Aint extent, MPI_Datatype *newtype),
      build_resized(TYPE_BUILDER(MPI_COMBINER_RESIZED, false), oldtype, lb, extent))
ENTRY(MPI_Type_create_resized_c,
      (MPI_Datatype oldtype, MPI_Count lb, MPI_Count extent, MPI_Datatype *newtype),
      build_resized(TYPE_BUILDER(MPI_COMBINER_RESIZED, true), oldtype, lb, extent))
ENTRY_PAIR(MPI_Type_create_subarray, MPI_Type_create_subarray_c,
           (int ndims, const int array_of_sizes[], const int array_of_subsizes[],
            const int array_of_starts[], int order, MPI_Datatype oldtype, MPI_Datatype *newtype),
           (int ndims, const MPI_Count array_of_sizes[], const MPI_Count array_of_subsizes[],
            const MPI_Count array_of_starts[], int order, MPI_Datatype oldtype,
            MPI_Datatype *newtype),
           build_subarray(TYPE_BUILDER(MPI_COMBINER_SUBARRAY, IS_LARGE(*array_of_sizes)),
                          &(FullArrayArgs){ ndims, COUNT_ARRAY(array_of_sizes), order, oldtype },
                          COUNT_ARRAY(array_of_subsizes), COUNT_ARRAY(array_of_starts)))
ENTRY_PAIR(MPI_Type_create_darray, MPI_Type_create_darray_c,
           (int size, int rank, int ndims, const int array_of_gsizes[],
            const int array_of_distribs[], const int array_of_dargs[], const int array_of_psizes[],
            int order, MPI_Datatype oldtype, MPI_Datatype *newtype),
           (int size, int rank, int ndims, const MPI_Count array_of_gsizes[],
            const int array_of_distribs[], const int array_of_dargs[], const int array_of_psizes[],
            int order, MPI_Datatype oldtype, MPI_Datatype *newtype),
           build_darray(TYPE_BUILDER(MPI_COMBINER_DARRAY, IS_LARGE(*array_of_gsizes)),
                        &(FullArrayArgs){ ndims, COUNT_ARRAY(array_of_gsizes), order, oldtype },
                        &(DarrayDistribution){ size, rank, array_of_distribs, array_of_dargs,
                                               array_of_psizes }))
