/* Array sections as buffers of the mpi_f08 calls that use a buffer after they return. */
#pragma once

#include "sim/api/fortran/arguments.h"

/* gfortran's CFI_cdesc_t. Its ISO_Fortran_binding.h is not installed with the C compiler. */
typedef struct {
    void *base; /* the first element */
    size_t element_bytes;
    int version;
    signed char rank, attribute;
    short type;
    struct {
        ptrdiff_t lower_bound, extent, stride_bytes;
    } dimensions[];
} FortranDescriptor;

/* A buffer argument, for error messages. */
typedef struct {
    const char *function_name, *parameter_name;
    const void *call_site;
} SectionArgument;

#define SECTION_ARGUMENT(function, buffer) ((SectionArgument){ #function, #buffer, CALLER })

bool fortran_is_contiguous(const FortranDescriptor *buffer);

/* Raises MPI_ERR_BUFFER for a noncontiguous `argument`, and returns the error code. */
int fortran_reject_section(SectionArgument argument);

/* Stores in `section_type` the Fortran handle of a new datatype that selects the first `count`
 * items of `datatype` in the noncontiguous `buffer`. Returns an MPI error code. */
int fortran_create_section_type(SectionArgument argument, const FortranDescriptor *buffer,
                                MPI_Count count, const int *datatype, int *section_type);

/* Frees the datatype `*section_type`, unless it is 0. */
void fortran_free_section_type(const int *section_type);

/* These two are statements of a stub, and return from it on an error. */
#define REQUIRE_CONTIGUOUS(function, buffer)                                                   \
    if (!fortran_is_contiguous(buffer)) {                                                      \
        fortran_set_error(ierror, fortran_reject_section(SECTION_ARGUMENT(function, buffer))); \
        return;                                                                                \
    }

/* If `buffer` is noncontiguous, redirects the stub's parameters `count` and `datatype` to one item
 * of the section's datatype. */
#define LOAD_SECTION(function, buffer, count, datatype)                                           \
    [[gnu::cleanup(fortran_free_section_type)]] int buffer##_type = 0;                            \
    typeof(*(count)) buffer##_count = 1;                                                          \
    if (*(count) > 0 && !fortran_is_contiguous(buffer)) {                                         \
        const int error = fortran_create_section_type(SECTION_ARGUMENT(function, buffer), buffer, \
                                                      *(count), datatype, &buffer##_type);        \
        if (error != MPI_SUCCESS) {                                                               \
            fortran_set_error(ierror, error);                                                     \
            return;                                                                               \
        }                                                                                         \
        (count) = &buffer##_count;                                                                \
        (datatype) = &buffer##_type;                                                              \
    }
