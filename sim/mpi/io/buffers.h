/* The memory that an MPI library uses for file access, as in ROMIO. It counts as MPI objects. */
#pragma once

#include "sim/mpi/io/file.h"
#include "sim/mpi/io/transfer.h"

/* Returns the size of the data sieving buffer that the independent `transfer` holds while it runs.
 */
int64_t file_buffers_get_sieve_bytes(const FileTransfer *transfer);

/* Records the member's `extent` of the next collective access to `file`. If the extents of all
 * members interleave, the aggregators' collective buffers grow to hold their share. */
void file_buffers_join_collective(Thread *thread, File *file, FileRange extent);
