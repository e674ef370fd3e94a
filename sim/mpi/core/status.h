/* The completion status of an operation, and its encoding in the internal fields of MPI_Status. */
#pragma once

#include <mpi.h>
#include <string.h>

typedef struct {
    int source, tag, error;
    bool cancelled;
    size_t size_bytes;
} Status;

static constexpr int STATUS_CANCELLED_INDEX = 2;

static inline MPI_Count status_get_bytes(const MPI_Status *status)
{
    MPI_Count size_bytes;
    memcpy(&size_bytes, status->MPI_internal, sizeof size_bytes);
    return size_bytes;
}

static inline void status_set_bytes(MPI_Status *status, MPI_Count size_bytes)
{
    memcpy(status->MPI_internal, &size_bytes, sizeof size_bytes);
}

/* Does not modify MPI_ERROR, which the standard allows only in calls that complete multiple
 * requests. */
static inline void status_fill(MPI_Status *destination, const Status *source)
{
    destination->MPI_SOURCE = source->source;
    destination->MPI_TAG = source->tag;
    destination->MPI_internal[STATUS_CANCELLED_INDEX] = source->cancelled;
    status_set_bytes(destination, (MPI_Count)source->size_bytes);
}
