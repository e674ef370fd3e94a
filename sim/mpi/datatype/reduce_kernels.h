/* The kernels of the predefined reduction operations. */
#pragma once

#include <stddef.h>

#include "sim/mpi/datatype/scalar.h"

typedef enum {
    OP_SUM,
    OP_PROD,
    OP_MIN,
    OP_MAX,
    OP_BAND,
    OP_BOR,
    OP_BXOR,
    OP_LAND,
    OP_LOR,
    OP_LXOR,
    OP_MINLOC,
    OP_MAXLOC,
    OP_REPLACE,
    OP_NO_OP,
    OP_USER,
    OP_KIND_COUNT,
} OpKind;

/* Computes inout[i] = in[i] op inout[i] for `count` elements. The arrays may be unaligned. */
typedef void ReduceKernel(const void *in, void *inout, size_t count);

/* Returns the kernel for `kind` on `format`, or nullptr if there is none. */
ReduceKernel *reduce_find_kernel(OpKind kind, ScalarFormat format);
