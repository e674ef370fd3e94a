#include "sim/mpi/datatype/reduce_kernels.h"

#include <stdint.h>

/* At -O2, GCC does not vectorize loops with an unknown trip count. */
#ifndef __clang__
#pragma GCC optimize("tree-vectorize", "vect-cost-model=dynamic")
#endif

#define DEFINE_KERNEL(name, Type, result)                           \
    static void name(const void *in, void *inout, size_t count)     \
    {                                                               \
        typedef Type Unaligned [[gnu::aligned(1), gnu::may_alias]]; \
        for (size_t i = 0; i < count; i++) {                        \
            const Type a = ((const Unaligned *)in)[i];              \
            const Type b = ((Unaligned *)inout)[i];                 \
            ((Unaligned *)inout)[i] = (Type)(result);               \
        }                                                           \
    }

#define DEFINE_ARITHMETIC_KERNELS(name, Type) \
    DEFINE_KERNEL(sum_##name, Type, a + b)    \
    DEFINE_KERNEL(prod_##name, Type, (a * b))

#define DEFINE_MIN_MAX_KERNELS(name, Type)         \
    DEFINE_KERNEL(min_##name, Type, a < b ? a : b) \
    DEFINE_KERNEL(max_##name, Type, a > b ? a : b)

/* Signed integers use the unsigned kernels, in which overflow wraps. */
#define DEFINE_INTEGER_KERNELS(bits, Signed, Unsigned)         \
    DEFINE_KERNEL(sum_##bits, Unsigned, a + b)                 \
    DEFINE_KERNEL(prod_##bits, Unsigned, (1U * a * b))         \
    DEFINE_KERNEL(band_##bits, Unsigned, (a & b))              \
    DEFINE_KERNEL(bor_##bits, Unsigned, a | b)                 \
    DEFINE_KERNEL(bxor_##bits, Unsigned, a ^ b)                \
    DEFINE_KERNEL(land_##bits, Unsigned, a != 0 && b != 0)     \
    DEFINE_KERNEL(lor_##bits, Unsigned, a != 0 || b != 0)      \
    DEFINE_KERNEL(lxor_##bits, Unsigned, (a != 0) != (b != 0)) \
    DEFINE_MIN_MAX_KERNELS(int##bits, Signed)

/* Stores the members individually, since the padding after the last pair may lie outside the
 * buffer. */
#define DEFINE_LOC_KERNEL(name, Value, Index, compare)                                        \
    static void name(const void *in, void *inout, size_t count)                               \
    {                                                                                         \
        typedef struct {                                                                      \
            Value value;                                                                      \
            Index index;                                                                      \
        } LocPair [[gnu::aligned(1)]];                                                        \
        const LocPair *a = in;                                                                \
        for (LocPair *b = inout; count > 0; count--, a++, b++) {                              \
            if (a->value compare b->value || (a->value == b->value && a->index < b->index)) { \
                b->value = a->value;                                                          \
                b->index = a->index;                                                          \
            }                                                                                 \
        }                                                                                     \
    }

#define DEFINE_LOC_KERNELS(name, Value, Index)        \
    DEFINE_LOC_KERNEL(minloc_##name, Value, Index, <) \
    DEFINE_LOC_KERNEL(maxloc_##name, Value, Index, >)

/* clang-format off */
DEFINE_INTEGER_KERNELS(8, int8_t, uint8_t)
DEFINE_INTEGER_KERNELS(16, int16_t, uint16_t)
DEFINE_INTEGER_KERNELS(32, int32_t, uint32_t)
DEFINE_INTEGER_KERNELS(64, int64_t, uint64_t)
DEFINE_INTEGER_KERNELS(128, __int128, unsigned __int128)
DEFINE_MIN_MAX_KERNELS(uint8, uint8_t)
DEFINE_MIN_MAX_KERNELS(uint16, uint16_t)
DEFINE_MIN_MAX_KERNELS(uint32, uint32_t)
DEFINE_MIN_MAX_KERNELS(uint64, uint64_t)
DEFINE_MIN_MAX_KERNELS(float, float)
DEFINE_MIN_MAX_KERNELS(double, double)
DEFINE_MIN_MAX_KERNELS(long_double, long double)
DEFINE_MIN_MAX_KERNELS(quad, Quad)
DEFINE_ARITHMETIC_KERNELS(float, float)
DEFINE_ARITHMETIC_KERNELS(double, double)
DEFINE_ARITHMETIC_KERNELS(long_double, long double)
DEFINE_ARITHMETIC_KERNELS(quad, Quad)
DEFINE_ARITHMETIC_KERNELS(float_complex, float _Complex)
DEFINE_ARITHMETIC_KERNELS(double_complex, double _Complex)
DEFINE_ARITHMETIC_KERNELS(long_double_complex, long double _Complex)
DEFINE_ARITHMETIC_KERNELS(quad_complex, QuadComplex)
DEFINE_LOC_KERNELS(float_int, float, int)
DEFINE_LOC_KERNELS(double_int, double, int)
DEFINE_LOC_KERNELS(long_int, long, int)
DEFINE_LOC_KERNELS(int_int, int, int)
DEFINE_LOC_KERNELS(short_int, short, int)
DEFINE_LOC_KERNELS(long_double_int, long double, int)
DEFINE_LOC_KERNELS(float_float, float, float)
DEFINE_LOC_KERNELS(double_double, double, double)

#define ARITHMETIC_ENTRIES(name) [OP_SUM] = sum_##name, [OP_PROD] = prod_##name
#define MIN_MAX_ENTRIES(name) [OP_MIN] = min_##name, [OP_MAX] = max_##name
#define LOC_ENTRIES(name) [OP_MINLOC] = minloc_##name, [OP_MAXLOC] = maxloc_##name
#define INTEGER_ENTRIES(bits) \
    ARITHMETIC_ENTRIES(bits), \
    [OP_BAND] = band_##bits, [OP_BOR] = bor_##bits, [OP_BXOR] = bxor_##bits, \
    [OP_LAND] = land_##bits, [OP_LOR] = lor_##bits, [OP_LXOR] = lxor_##bits

static ReduceKernel *const kernels[FORMAT_COUNT][OP_KIND_COUNT] = {
    [FORMAT_INT8] = { INTEGER_ENTRIES(8), MIN_MAX_ENTRIES(int8) },
    [FORMAT_INT16] = { INTEGER_ENTRIES(16), MIN_MAX_ENTRIES(int16) },
    [FORMAT_INT32] = { INTEGER_ENTRIES(32), MIN_MAX_ENTRIES(int32) },
    [FORMAT_INT64] = { INTEGER_ENTRIES(64), MIN_MAX_ENTRIES(int64) },
    [FORMAT_INT128] = { INTEGER_ENTRIES(128), MIN_MAX_ENTRIES(int128) },
    [FORMAT_UINT8] = { INTEGER_ENTRIES(8), MIN_MAX_ENTRIES(uint8) },
    [FORMAT_UINT16] = { INTEGER_ENTRIES(16), MIN_MAX_ENTRIES(uint16) },
    [FORMAT_UINT32] = { INTEGER_ENTRIES(32), MIN_MAX_ENTRIES(uint32) },
    [FORMAT_UINT64] = { INTEGER_ENTRIES(64), MIN_MAX_ENTRIES(uint64) },
    [FORMAT_FLOAT] = { ARITHMETIC_ENTRIES(float), MIN_MAX_ENTRIES(float) },
    [FORMAT_DOUBLE] = { ARITHMETIC_ENTRIES(double), MIN_MAX_ENTRIES(double) },
    [FORMAT_LONG_DOUBLE] = { ARITHMETIC_ENTRIES(long_double), MIN_MAX_ENTRIES(long_double) },
    [FORMAT_QUAD] = { ARITHMETIC_ENTRIES(quad), MIN_MAX_ENTRIES(quad) },
    [FORMAT_FLOAT_COMPLEX] = { ARITHMETIC_ENTRIES(float_complex) },
    [FORMAT_DOUBLE_COMPLEX] = { ARITHMETIC_ENTRIES(double_complex) },
    [FORMAT_LONG_DOUBLE_COMPLEX] = { ARITHMETIC_ENTRIES(long_double_complex) },
    [FORMAT_QUAD_COMPLEX] = { ARITHMETIC_ENTRIES(quad_complex) },
    [FORMAT_FLOAT_INT] = { LOC_ENTRIES(float_int) },
    [FORMAT_DOUBLE_INT] = { LOC_ENTRIES(double_int) },
    [FORMAT_LONG_INT] = { LOC_ENTRIES(long_int) },
    [FORMAT_INT_INT] = { LOC_ENTRIES(int_int) },
    [FORMAT_SHORT_INT] = { LOC_ENTRIES(short_int) },
    [FORMAT_LONG_DOUBLE_INT] = { LOC_ENTRIES(long_double_int) },
    [FORMAT_FLOAT_FLOAT] = { LOC_ENTRIES(float_float) },
    [FORMAT_DOUBLE_DOUBLE] = { LOC_ENTRIES(double_double) },
};
/* clang-format on */

ReduceKernel *reduce_find_kernel(OpKind kind, ScalarFormat format)
{
    return kernels[format][kind];
}
