#include "sim/mpi/io/type_rebuild.h"

#include "sim/mpi/datatype/count_array.h"
#include "sim/mpi/datatype/predefined.h"
#include "sim/mpi/datatype/subarray.h"

/* The constructor arguments that have not been read yet. */
typedef struct {
    const int *integers;
    const MPI_Aint *addresses; /* the large counts, if `is_large` */
    bool is_large;
} ArgumentCursor;

static const int *read_integers(ArgumentCursor *cursor, MPI_Count count)
{
    return (cursor->integers += count) - count;
}

static CountArray read_addresses(ArgumentCursor *cursor, MPI_Count count)
{
    return (CountArray){ (cursor->addresses += count) - count, true };
}

static CountArray read_counts(ArgumentCursor *cursor, MPI_Count count)
{
    return cursor->is_large ? read_addresses(cursor, count)
                            : (CountArray){ read_integers(cursor, count), false };
}

static MPI_Count read_count(ArgumentCursor *cursor)
{
    return count_array_get(read_counts(cursor, 1), 0);
}

static Datatype *build_vector(ArgumentCursor *cursor, int combiner, Datatype *item_type)
{
    const MPI_Count count = read_count(cursor), length = read_count(cursor);
    const MPI_Aint stride_bytes = combiner == MPI_COMBINER_HVECTOR
                                      ? count_array_get(read_addresses(cursor, 1), 0)
                                      : datatype_get_span_bytes(item_type, read_count(cursor));
    return datatype_new_vector(count, length, stride_bytes, item_type);
}

static Datatype *build_blocks(ArgumentCursor *cursor, int combiner, Datatype **item_types)
{
    const bool is_uniform =
        combiner == MPI_COMBINER_INDEXED_BLOCK || combiner == MPI_COMBINER_HINDEXED_BLOCK;
    const bool is_scaled =
        combiner == MPI_COMBINER_INDEXED || combiner == MPI_COMBINER_INDEXED_BLOCK;
    const MPI_Count count = read_count(cursor);
    const CountArray lengths = read_counts(cursor, is_uniform ? 1 : count);
    const CountArray displacements = (is_scaled ? read_counts : read_addresses)(cursor, count);
    Datatype *type = datatype_new();
    for (MPI_Count i = 0; i < count; i++) {
        Datatype *item_type = item_types[combiner == MPI_COMBINER_STRUCT ? i : 0];
        const MPI_Count displacement = count_array_get(displacements, i);
        datatype_append_items(
            type, is_scaled ? datatype_get_span_bytes(item_type, displacement) : displacement,
            count_array_get(lengths, is_uniform ? 0 : i), item_type->extent, item_type);
    }
    return type;
}

static Datatype *build_subarray(ArgumentCursor *cursor, Datatype *item_type)
{
    const int count = *read_integers(cursor, 1);
    const CountArray sizes = read_counts(cursor, count), lengths = read_counts(cursor, count),
                     starts = read_counts(cursor, count);
    g_autofree ArrayDimension *dimensions = g_new(ArrayDimension, count);
    for (int i = 0; i < count; i++) {
        const MPI_Count start = count_array_get(starts, i), length = count_array_get(lengths, i);
        dimensions[i] =
            (ArrayDimension){ count_array_get(sizes, i), start, start + length, length, length };
    }
    return datatype_new_subarray(dimensions, count, *cursor->integers, item_type);
}

static Datatype *build_darray(ArgumentCursor *cursor, Datatype *item_type)
{
    const int *header = read_integers(cursor, 3), count = header[2];
    const CountArray sizes = read_counts(cursor, count);
    const int *distributions = read_integers(cursor, count),
              *arguments = read_integers(cursor, count), *grid = read_integers(cursor, count);
    g_autofree ArrayDimension *dimensions = g_new(ArrayDimension, count);
    for (int i = count - 1, rank = header[1]; i >= 0; rank /= grid[i--])
        dimensions[i] = darray_distribute_dimension(count_array_get(sizes, i), distributions[i],
                                                    arguments[i], grid[i], rank % grid[i]);
    return datatype_new_subarray(dimensions, count, *cursor->integers, item_type);
}

static Datatype *build_resized(ArgumentCursor *cursor, Datatype *item_type)
{
    Datatype *type = datatype_new_vector(1, 1, 0, item_type);
    datatype_resize(type, cursor->addresses[0], cursor->addresses[1]);
    return type;
}

static Datatype *build_type(const TypeContents *contents, Datatype **item_types)
{
    const bool is_large = contents->large_counts->len > 0;
    ArgumentCursor cursor = {
        &g_array_index(contents->integers, int, 0),
        &g_array_index(is_large ? contents->large_counts : contents->addresses, MPI_Aint, 0),
        is_large
    };
    switch (contents->combiner) {
    case MPI_COMBINER_DUP:
        return datatype_ref(*item_types);
    case MPI_COMBINER_CONTIGUOUS:
        return datatype_new_vector(read_count(&cursor), 1, (*item_types)->extent, *item_types);
    case MPI_COMBINER_VECTOR:
    case MPI_COMBINER_HVECTOR:
        return build_vector(&cursor, contents->combiner, *item_types);
    case MPI_COMBINER_SUBARRAY:
        return build_subarray(&cursor, *item_types);
    case MPI_COMBINER_DARRAY:
        return build_darray(&cursor, *item_types);
    case MPI_COMBINER_RESIZED:
        return build_resized(&cursor, *item_types);
    default:
        return build_blocks(&cursor, contents->combiner, item_types);
    }
}

Datatype *datatype_rebuild(Datatype *type, TypeSizeFunction *get_size, void *data)
{
    const TypeContents *contents = type->contents;
    if (!contents || contents->types->len == 0 || contents->combiner == MPI_COMBINER_VALUE_INDEX)
        return type->size_bytes == 0 ? datatype_ref(type)
                                     : datatype_new_vector(get_size(type, data), 1, 1,
                                                           datatype_get_predefined(MPI_BYTE));
    g_autoptr(GPtrArray) item_types =
        g_ptr_array_new_with_free_func((GDestroyNotify)datatype_unref);
    for (unsigned i = 0; i < contents->types->len; i++)
        g_ptr_array_add(item_types, datatype_rebuild(contents->types->pdata[i], get_size, data));
    return build_type(contents, (Datatype **)item_types->pdata);
}
