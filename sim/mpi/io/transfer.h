/* Moves data between contiguous memory and a host file. */
#pragma once

#include "sim/mpi/io/layout.h"

typedef struct {
    int fd;
    bool is_write;
    char *data;
    MPI_Offset position_bytes, size_bytes;

    /* Results. */
    MPI_Offset transferred_bytes;
    int64_t range_count; /* contiguous ranges of the file */
    FileRange extent;    /* from the first of them to the last */
    int error_number;
} FileTransfer;

/* Performs `transfer` on the bytes that `layout` exposes. Stops at the end of the file or at the
 * first error. `fd` must be readable, also for a write. */
void file_transfer_run(FileTransfer *transfer, FileLayout *layout);
