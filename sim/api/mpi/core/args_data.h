/* Argument checks for datatypes, buffers and operations. They follow the conventions of args.h. */
#pragma once

#include "sim/mpi/core/call.h"
#include "sim/mpi/objects/op.h"

/* Returns the datatype, committed or not, or nullptr if `handle` is invalid. */
Datatype *check_datatype(Call *call, MPI_Datatype handle);

/* Returns a Buffer with a nullptr base, for data outside the caller's memory. `type` must be
 * committed, or may be MPI_DATATYPE_NULL if `count` is 0. MPI_DATATYPE_NULL or an invalid argument
 * yields an empty buffer of bytes. */
Buffer check_count_and_type(Call *call, MPI_Count count, MPI_Datatype type);

/* Like check_count_and_type(), for data at `base`. */
Buffer check_buffer(Call *call, const void *base, MPI_Count count, MPI_Datatype type);

/* Like check_buffer(), for a `buffer` whose datatype handle is already resolved. */
void check_resolved_buffer(Call *call, Buffer buffer);

/* Returns the operation, or nullptr if `handle` is invalid. The operation must be defined on
 * `type`, unless `type` is nullptr. */
Op *check_op(Call *call, MPI_Op handle, const Datatype *type);

/* Like check_op(), for a reduction of `data`; rejects MPI_REPLACE and MPI_NO_OP. */
Op *check_reduction_op(Call *call, MPI_Op handle, Buffer data);
