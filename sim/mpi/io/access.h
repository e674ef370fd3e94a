/* Reads and writes. The host moves the data in the call that starts an access; the request only
 * takes simulated time. */
#pragma once

#include "sim/mpi/core/request.h"
#include "sim/mpi/io/file.h"

typedef enum { FILE_AT_OFFSET, FILE_AT_INDIVIDUAL_POINTER, FILE_AT_SHARED_POINTER } FilePositioning;

typedef struct {
    bool is_write, is_collective;
    FilePositioning positioning;
    MPI_Offset position_bytes; /* only for FILE_AT_OFFSET */
    Buffer buffer;
} FileAccess;

/* Performs `access`, advances its file pointer, and returns an unstarted request, also if `call`
 * fails. A collective access at the shared pointer blocks until all members have called. */
Request *file_access_create_request(Call *call, File *file, FileAccess access);
