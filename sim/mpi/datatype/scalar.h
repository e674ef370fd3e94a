/* The properties of a predefined type that reductions and external32 conversion use. */
#pragma once

/* Fortran's REAL*16 and COMPLEX*32. */
typedef float Quad [[gnu::mode(TF)]];
typedef _Complex float QuadComplex [[gnu::mode(TC)]];

/* The in-memory representation of a value. */
typedef enum {
    FORMAT_OPAQUE,
    FORMAT_INT8,
    FORMAT_INT16,
    FORMAT_INT32,
    FORMAT_INT64,
    FORMAT_INT128,
    FORMAT_UINT8,
    FORMAT_UINT16,
    FORMAT_UINT32,
    FORMAT_UINT64,
    FORMAT_FLOAT,
    FORMAT_DOUBLE,
    FORMAT_LONG_DOUBLE,
    FORMAT_QUAD,
    FORMAT_FLOAT_COMPLEX,
    FORMAT_DOUBLE_COMPLEX,
    FORMAT_LONG_DOUBLE_COMPLEX,
    FORMAT_QUAD_COMPLEX,
    FORMAT_FLOAT_INT,
    FORMAT_DOUBLE_INT,
    FORMAT_LONG_INT,
    FORMAT_INT_INT,
    FORMAT_SHORT_INT,
    FORMAT_LONG_DOUBLE_INT,
    FORMAT_FLOAT_FLOAT,
    FORMAT_DOUBLE_DOUBLE,
    FORMAT_COUNT,
} ScalarFormat;

/* The standard's groups of types, which determine the allowed reduction operations. */
typedef enum {
    FAMILY_OTHER = 0,
    FAMILY_INTEGER = 1,
    FAMILY_REAL = 2,
    FAMILY_COMPLEX = 4,
    FAMILY_LOGICAL = 8,
    FAMILY_BYTE = 16,
    FAMILY_PAIR = 32,
} TypeFamily;

typedef struct {
    const char *name;
    TypeFamily family;
    ScalarFormat format;
    int external_bytes; /* the size in external32; 0 for a pair type */
} ScalarType;
