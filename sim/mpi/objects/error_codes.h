/* Error classes and codes: predefined, and user-defined per process. */
#pragma once

#include "sim/mpi/core/mpi_process.h"

typedef struct {
    int error_class; /* for a class, its own code; MPI_SUCCESS after removal */
    int code_count;  /* for a class, the number of codes in the class */
    char *text;      /* the error string; nullptr if unset */
} UserError;

/* Returns the class of `code`, or MPI_UNDEFINED if `code` does not exist. */
int error_code_get_class(MpiProcess *mpi, int code);

/* Returns the MPI_Error_string text of the existing `code`. The caller frees the result. */
char *error_code_get_string(MpiProcess *mpi, int code);

/* Formats `code`, which need not exist, for a diagnostic. The caller frees the result. */
char *error_code_describe(MpiProcess *mpi, int code);

/* Adds and returns a code in `error_class`, or a class if `error_class` is MPI_UNDEFINED. */
int error_code_add(MpiProcess *mpi, int error_class);

/* Returns the entry for `code`, or nullptr unless the process has added `code`. The pointer is
 * valid until the next error_code_add(). */
UserError *error_code_find_user_error(MpiProcess *mpi, int code);

/* Removes the user-defined class or code `code`, which must have no error string and no remaining
 * codes. */
void error_code_remove(MpiProcess *mpi, int code);

/* Returns a pointer to the value of the attribute MPI_LASTUSEDCODE. */
int *error_code_get_last_used(MpiProcess *mpi);
