/* Datatypes for subarrays and distributed arrays. */
#pragma once

#include "sim/mpi/datatype/datatype.h"

/* Selects, from `size` indexes, blocks of `block_length` indexes that begin at `start` and are
 * `stride` apart. The last block is truncated at `end`. */
typedef struct {
    MPI_Count size;
    MPI_Count start, end, block_length, stride;
} ArrayDimension;

/* Returns the selection from `size` indexes that `distribution` assigns to the process at
 * `coordinate` among `process_count` processes. */
ArrayDimension darray_distribute_dimension(MPI_Count size, int distribution,
                                           int distribution_argument, int process_count,
                                           int coordinate);

/* Returns a new type that selects `dimensions` from an array of `element_type` stored in `order`.
 * The type's extent is that of the whole array. */
Datatype *datatype_new_subarray(const ArrayDimension *dimensions, int dimension_count, int order,
                                Datatype *element_type);
