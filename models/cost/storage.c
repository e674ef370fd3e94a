#include "models/cost/storage.h"

#include <glib.h>

/* Assumed, not measured: a mid-sized parallel file system. */
static constexpr double DEFAULT_NODE_BYTES_PER_S = 2e9;
static constexpr double DEFAULT_BYTES_PER_S = 50e9;

/* Keeps sums of times from overflowing. */
static constexpr Picoseconds MAX_TIME_PS = NEVER / 2;

/* Returns the end of the reservation. */
static Picoseconds reserve_resource(FifoResource *resource, Picoseconds time_ps, double duration_s)
{
    const Picoseconds max_duration_ps = MAX_TIME_PS - MAX(time_ps, resource->busy_until_ps);
    fifo_reserve_time(resource, time_ps, MIN(seconds_to_ps(duration_s), max_duration_ps));
    return resource->busy_until_ps;
}

Picoseconds storage_reserve_access(const StorageParams *params, FifoResource *client,
                                   FifoResource *file_system, StorageAccess access,
                                   Picoseconds time_ps)
{
    if (access.request_count == 0)
        return time_ps;
    const double size_bytes = (double)access.size_bytes;
    const Picoseconds client_end_ps =
        reserve_resource(client, time_ps,
                         (double)access.request_count * ps_to_seconds(params->node_latency_ps) +
                             size_bytes / (params->node_bytes_per_s ?: DEFAULT_NODE_BYTES_PER_S));
    const Picoseconds server_end_ps =
        access.size_bytes == 0
            ? time_ps
            : reserve_resource(file_system, time_ps,
                               size_bytes / (params->bytes_per_s ?: DEFAULT_BYTES_PER_S));
    return MAX(client_end_ps, server_end_ps) + params->latency_ps;
}
