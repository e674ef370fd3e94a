/* Reduction operations. */
#pragma once

#include "sim/mpi/datatype/buffer.h"
#include "sim/mpi/datatype/reduce_kernels.h"

typedef struct {
    OpKind kind;
    bool commutative;
    unsigned families; /* the type families on which a predefined operation is defined */
    const char *name;

    /* The remaining fields are for OP_USER, which sets exactly one of the two functions. */
    int ref_count;
    MpiProcess *mpi;
    MPI_User_function *function;
    MPI_User_function_c *large_count_function;
} Op;

/* Returns the predefined operation for `handle`, or nullptr. */
Op *op_find_predefined(MPI_Op handle);

/* Both functions ignore a predefined `op`, which is never freed. */
Op *op_ref(Op *op);
void op_unref(Op *op);

/* Returns true if `op` is valid for `type`. A predefined operation other than MPI_REPLACE and
 * MPI_NO_OP requires all elements to have one predefined type on which `op` is defined. */
bool op_accepts_type(const Op *op, const Datatype *type);

/* Computes inout = in op inout over all data of `in`. For a user-defined `op`, both buffers must
 * have the same type and the current thread must belong to the process that created `op`. For a
 * predefined `op`, only the basic types must be equal. */
void op_apply(const Op *op, Buffer in, Buffer inout);
