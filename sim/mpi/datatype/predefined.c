#include "sim/mpi/datatype/predefined.h"

#include <epsim/removed.h>
#include <limits.h>

Datatype *predefined_types[MAX_PREDEFINED_TYPES];

typedef struct {
    MPI_Datatype handle;
    int size_bytes, alignment_bytes;
    ScalarType scalar;
} BasicTypeSpec;

typedef struct {
    MPI_Datatype handle, value, index;
    ScalarType scalar;
} PairTypeSpec;

/* clang-format off */
#define BASIC(handle, CType, family, format, external_bytes) \
    { handle, sizeof(CType), alignof(CType), \
      { #handle, FAMILY_##family, FORMAT_##format, external_bytes } }

#define PAIR(handle, value, index, format) \
    { handle, value, index, { #handle, FAMILY_PAIR, FORMAT_##format, 0 } }
/* clang-format on */

static const BasicTypeSpec basic_types[] = {
    { MPI_LB, 0, 1, { .name = "MPI_LB" } },
    { MPI_UB, 0, 1, { .name = "MPI_UB" } },
    BASIC(MPI_AINT, MPI_Aint, INTEGER, INT64, 8),
    BASIC(MPI_COUNT, MPI_Count, INTEGER, INT64, 8),
    BASIC(MPI_OFFSET, MPI_Offset, INTEGER, INT64, 8),
    BASIC(MPI_PACKED, char, OTHER, OPAQUE, 1),
    BASIC(MPI_BYTE, char, BYTE, UINT8, 1),
    BASIC(MPI_WCHAR, wchar_t, OTHER, UINT32, 2),
    BASIC(MPI_CHARACTER, char, INTEGER, INT8, 1),
#if CHAR_MIN < 0
    BASIC(MPI_CHAR, char, INTEGER, INT8, 1),
#else
    BASIC(MPI_CHAR, char, INTEGER, UINT8, 1),
#endif
    BASIC(MPI_SIGNED_CHAR, signed char, INTEGER, INT8, 1),
    BASIC(MPI_SHORT, short, INTEGER, INT16, 2),
    BASIC(MPI_INT, int, INTEGER, INT32, 4),
    BASIC(MPI_LONG, long, INTEGER, INT64, 4),
    BASIC(MPI_LONG_LONG_INT, long long, INTEGER, INT64, 8),
    BASIC(MPI_UNSIGNED_CHAR, unsigned char, INTEGER, UINT8, 1),
    BASIC(MPI_UNSIGNED_SHORT, unsigned short, INTEGER, UINT16, 2),
    BASIC(MPI_UNSIGNED, unsigned, INTEGER, UINT32, 4),
    BASIC(MPI_UNSIGNED_LONG, unsigned long, INTEGER, UINT64, 4),
    BASIC(MPI_UNSIGNED_LONG_LONG, unsigned long long, INTEGER, UINT64, 8),
    BASIC(MPI_INT8_T, int8_t, INTEGER, INT8, 1),
    BASIC(MPI_INT16_T, int16_t, INTEGER, INT16, 2),
    BASIC(MPI_INT32_T, int32_t, INTEGER, INT32, 4),
    BASIC(MPI_INT64_T, int64_t, INTEGER, INT64, 8),
    BASIC(MPI_UINT8_T, uint8_t, INTEGER, UINT8, 1),
    BASIC(MPI_UINT16_T, uint16_t, INTEGER, UINT16, 2),
    BASIC(MPI_UINT32_T, uint32_t, INTEGER, UINT32, 4),
    BASIC(MPI_UINT64_T, uint64_t, INTEGER, UINT64, 8),
    BASIC(MPI_INTEGER, int, INTEGER, INT32, 4),
    BASIC(MPI_INTEGER1, int8_t, INTEGER, INT8, 1),
    BASIC(MPI_INTEGER2, int16_t, INTEGER, INT16, 2),
    BASIC(MPI_INTEGER4, int32_t, INTEGER, INT32, 4),
    BASIC(MPI_INTEGER8, int64_t, INTEGER, INT64, 8),
    BASIC(MPI_INTEGER16, __int128, INTEGER, INT128, 16),
    BASIC(MPI_FLOAT, float, REAL, FLOAT, 4),
    BASIC(MPI_DOUBLE, double, REAL, DOUBLE, 8),
    BASIC(MPI_LONG_DOUBLE, long double, REAL, LONG_DOUBLE, 16),
    BASIC(MPI_REAL, float, REAL, FLOAT, 4),
    BASIC(MPI_DOUBLE_PRECISION, double, REAL, DOUBLE, 8),
    BASIC(MPI_REAL2, uint16_t, REAL, OPAQUE, 2),
    BASIC(MPI_REAL4, float, REAL, FLOAT, 4),
    BASIC(MPI_REAL8, double, REAL, DOUBLE, 8),
    BASIC(MPI_REAL16, Quad, REAL, QUAD, 16),
    BASIC(MPI_C_COMPLEX, float _Complex, COMPLEX, FLOAT_COMPLEX, 8),
    BASIC(MPI_C_DOUBLE_COMPLEX, double _Complex, COMPLEX, DOUBLE_COMPLEX, 16),
    BASIC(MPI_C_LONG_DOUBLE_COMPLEX, long double _Complex, COMPLEX, LONG_DOUBLE_COMPLEX, 32),
    BASIC(MPI_CXX_FLOAT_COMPLEX, float _Complex, COMPLEX, FLOAT_COMPLEX, 8),
    BASIC(MPI_CXX_DOUBLE_COMPLEX, double _Complex, COMPLEX, DOUBLE_COMPLEX, 16),
    BASIC(MPI_CXX_LONG_DOUBLE_COMPLEX, long double _Complex, COMPLEX, LONG_DOUBLE_COMPLEX, 32),
    BASIC(MPI_COMPLEX, float _Complex, COMPLEX, FLOAT_COMPLEX, 8),
    BASIC(MPI_DOUBLE_COMPLEX, double _Complex, COMPLEX, DOUBLE_COMPLEX, 16),
    BASIC(MPI_COMPLEX4, uint16_t[2], COMPLEX, OPAQUE, 4),
    BASIC(MPI_COMPLEX8, float _Complex, COMPLEX, FLOAT_COMPLEX, 8),
    BASIC(MPI_COMPLEX16, double _Complex, COMPLEX, DOUBLE_COMPLEX, 16),
    BASIC(MPI_COMPLEX32, QuadComplex, COMPLEX, QUAD_COMPLEX, 32),
    BASIC(MPI_C_BOOL, bool, LOGICAL, UINT8, 1),
    BASIC(MPI_CXX_BOOL, bool, LOGICAL, UINT8, 1),
    BASIC(MPI_LOGICAL, int, LOGICAL, INT32, 4),
    BASIC(MPI_LOGICAL1, int8_t, LOGICAL, INT8, 1),
    BASIC(MPI_LOGICAL2, int16_t, LOGICAL, INT16, 2),
    BASIC(MPI_LOGICAL4, int32_t, LOGICAL, INT32, 4),
    BASIC(MPI_LOGICAL8, int64_t, LOGICAL, INT64, 8),
    BASIC(MPI_LOGICAL16, __int128, LOGICAL, INT128, 16),
};

static const PairTypeSpec pair_types[] = {
    PAIR(MPI_FLOAT_INT, MPI_FLOAT, MPI_INT, FLOAT_INT),
    PAIR(MPI_DOUBLE_INT, MPI_DOUBLE, MPI_INT, DOUBLE_INT),
    PAIR(MPI_LONG_INT, MPI_LONG, MPI_INT, LONG_INT),
    PAIR(MPI_2INT, MPI_INT, MPI_INT, INT_INT),
    PAIR(MPI_SHORT_INT, MPI_SHORT, MPI_INT, SHORT_INT),
    PAIR(MPI_LONG_DOUBLE_INT, MPI_LONG_DOUBLE, MPI_INT, LONG_DOUBLE_INT),
    PAIR(MPI_2REAL, MPI_REAL, MPI_REAL, FLOAT_FLOAT),
    PAIR(MPI_2DOUBLE_PRECISION, MPI_DOUBLE_PRECISION, MPI_DOUBLE_PRECISION, DOUBLE_DOUBLE),
    PAIR(MPI_2INTEGER, MPI_INTEGER, MPI_INTEGER, INT_INT),
};

static void register_type(Datatype *type, MPI_Datatype handle, const ScalarType *scalar)
{
    type->predefined = type->committed = true;
    type->basic = type;
    type->handle = handle;
    type->scalar = scalar;
    predefined_types[(uintptr_t)handle - (uintptr_t)MPI_DATATYPE_NULL] = type;
}

static Datatype *create_pair_type(Datatype *value, Datatype *index)
{
    Datatype *type = datatype_new();
    datatype_append_items(type, 0, 1, 0, value);
    datatype_append_items(type, MAX(value->size_bytes, index->alignment_bytes), 1, 0, index);
    datatype_pad_extent(type);
    return type;
}

[[gnu::constructor]] static void register_predefined_types(void)
{
    static Datatype types[G_N_ELEMENTS(basic_types)];
    for (size_t i = 0; i < G_N_ELEMENTS(basic_types); i++) {
        const BasicTypeSpec *spec = &basic_types[i];
        types[i] = (Datatype){ .size_bytes = spec->size_bytes,
                               .extent = spec->size_bytes,
                               .true_extent = spec->size_bytes,
                               .dense = true,
                               .contiguous = true,
                               .lb_set = spec->handle == MPI_LB,
                               .ub_set = spec->handle == MPI_UB,
                               .alignment_bytes = spec->alignment_bytes,
                               .element_count = spec->size_bytes > 0 };
        register_type(&types[i], spec->handle, &spec->scalar);
    }
    for (const PairTypeSpec *pair = pair_types; pair < pair_types + G_N_ELEMENTS(pair_types);
         pair++)
        register_type(create_pair_type(datatype_get_predefined(pair->value),
                                       datatype_get_predefined(pair->index)),
                      pair->handle, &pair->scalar);
}

Datatype *datatype_find_pair_type(const Datatype *value, const Datatype *index)
{
    for (const PairTypeSpec *pair = pair_types; pair < pair_types + G_N_ELEMENTS(pair_types);
         pair++)
        if (pair->value == value->handle && pair->index == index->handle)
            return datatype_get_predefined(pair->handle);
    return nullptr;
}
