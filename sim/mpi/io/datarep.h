/* Data representations: the sizes of types in a file, and the conversion of data. */
#pragma once

#include "sim/mpi/core/call.h"
#include "sim/mpi/datatype/buffer.h"

typedef struct {
    const char *name;
    enum { DATAREP_NATIVE, DATAREP_EXTERNAL32, DATAREP_USER } kind;

    /* Only for DATAREP_USER. A nullptr conversion function copies the data unchanged. */
    void *read_function, *write_function;
    bool has_large_count; /* the conversion functions take an MPI_Count */
    bool is_fortran;      /* the language of the functions */
    MPI_Datarep_extent_function *extent_function;
    void *extra_state;
} Datarep;

/* Returns the representation `name` of the process `mpi`, or nullptr if there is none. */
const Datarep *datarep_find(MpiProcess *mpi, const char *name);

/* Adds a copy of `datarep`, whose name must be new, to the process `mpi`. */
void datarep_register(MpiProcess *mpi, Datarep datarep);

/* Returns a new reference to the type that has the layout of `type` in a file. Fails `call`, but
 * still returns a type, if the program's extent function fails. */
Datatype *datarep_create_file_type(Call *call, const Datarep *datarep, Datatype *type);

/* Converts `buffer` to `file_data` if `is_write`, and in the other direction otherwise. Fails
 * `call` if the program's conversion function fails. */
void datarep_convert_buffer(Call *call, const Datarep *datarep, bool is_write, Buffer buffer,
                            void *file_data, size_t file_bytes);
