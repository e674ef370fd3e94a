/* Argument checks for files. They follow the conventions of args.h. */
#pragma once

#include "sim/api/mpi/core/args.h"
#include "sim/mpi/io/file.h"

/* Returns the file, or nullptr if `handle` is invalid. The errors of the call go to the file's
 * error handler, or to that of MPI_FILE_NULL. */
File *check_file(Call *call, MPI_File handle);

/* Fails the call if `file`, which may be nullptr, was opened with MPI_MODE_SEQUENTIAL. */
void check_random_access(Call *call, const File *file);

/* Fails the call unless the access mode of `file`, which may be nullptr, allows the access. */
void check_permission(Call *call, const File *file, bool is_write);

/* Fails the call if `file`, which may be nullptr, has an active split collective. */
void check_no_split_collective(Call *call, const File *file);

/* Converts `offset` from etypes to bytes in the view of `file`. Returns 0 if the call has failed.
 */
MPI_Offset check_offset(Call *call, const File *file, MPI_Offset offset);
