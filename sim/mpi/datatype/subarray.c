#include "sim/mpi/datatype/subarray.h"

ArrayDimension darray_distribute_dimension(MPI_Count size, int distribution,
                                           int distribution_argument, int process_count,
                                           int coordinate)
{
    MPI_Count block_length = distribution_argument;
    if (distribution == MPI_DISTRIBUTE_NONE)
        block_length = size;
    else if (distribution_argument == MPI_DISTRIBUTE_DFLT_DARG)
        block_length = distribution == MPI_DISTRIBUTE_CYCLIC ? 1 : (size - 1) / process_count + 1;
    return (ArrayDimension){ size, MIN(coordinate * block_length, size), size, block_length,
                             process_count * block_length };
}

static Datatype *create_dimension_type(const ArrayDimension *dimension, Datatype *element_type)
{
    const MPI_Count index_count = dimension->end - dimension->start;
    const MPI_Count full_block_count =
        index_count == 0 || index_count < dimension->block_length
            ? 0
            : (index_count - dimension->block_length) / dimension->stride + 1;
    const MPI_Count remainder_start = dimension->start + full_block_count * dimension->stride;
    Datatype *blocks =
        datatype_new_vector(full_block_count, dimension->block_length,
                            datatype_get_span_bytes(element_type, dimension->stride), element_type);
    Datatype *type = datatype_new();
    datatype_append_items(type, datatype_get_span_bytes(element_type, dimension->start), 1, 0,
                          blocks);
    if (remainder_start < dimension->end)
        datatype_append_items(type, datatype_get_span_bytes(element_type, remainder_start),
                              dimension->end - remainder_start, element_type->extent, element_type);
    datatype_resize(type, 0, datatype_get_span_bytes(element_type, dimension->size));
    datatype_unref(blocks);
    return type;
}

Datatype *datatype_new_subarray(const ArrayDimension *dimensions, int dimension_count, int order,
                                Datatype *element_type)
{
    Datatype *type = datatype_ref(element_type);
    for (int i = 0; i < dimension_count; i++) {
        Datatype *inner = type;
        type = create_dimension_type(
            &dimensions[order == MPI_ORDER_C ? dimension_count - 1 - i : i], inner);
        datatype_unref(inner);
    }
    return type;
}
