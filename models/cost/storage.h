/* The time of file access. Each node has one client, and all nodes share one file system. Both
 * serve accesses in FIFO order, and the data streams through them concurrently. */
#pragma once

#include "models/cost/link.h"

/* A bandwidth is 0 if the platform does not set it, which selects a default. */
typedef struct {
    Picoseconds node_latency_ps; /* storage/node-latency: the client's time per request */
    double node_bytes_per_s;     /* storage/node-bandwidth */
    Picoseconds latency_ps;      /* storage/latency: a round trip, which occupies no resource */
    double bytes_per_s;          /* storage/bandwidth */
} StorageParams;

typedef struct {
    int64_t request_count; /* contiguous ranges; 1 for a metadata operation */
    int64_t size_bytes;
} StorageAccess;

static constexpr StorageAccess STORAGE_METADATA_ACCESS = { .request_count = 1 };

/* Returns true if the platform sets a storage bandwidth. */
static inline bool storage_is_configured(const StorageParams *params)
{
    return params->node_bytes_per_s > 0 || params->bytes_per_s > 0;
}

/* Reserves `client` and `file_system` for `access`, issued at `time_ps`, and returns its completion
 * time. Calls must be in time order. */
Picoseconds storage_reserve_access(const StorageParams *params, FifoResource *client,
                                   FifoResource *file_system, StorageAccess access,
                                   Picoseconds time_ps);
