/* Links, and other resources that serve one message at a time, modelled as FIFO queues. */
#pragma once

#include <stddef.h>

#include "sim/base/picoseconds.h"

typedef struct FifoResource {
    Picoseconds busy_until_ps;
    const struct FifoResource *upstream; /* the only source so far; a self-pointer if several */
} FifoResource;

/* Reserves `resource` for `duration_ps`, from `time_ps` or the end of the previous reservation, and
 * returns the start time. Calls must be in time order. A reservation lasts at least 1 ps, so that
 * no two messages start simultaneously and get reordered. */
static inline Picoseconds fifo_reserve_time(FifoResource *resource, Picoseconds time_ps,
                                            Picoseconds duration_ps)
{
    const Picoseconds start_ps =
        time_ps > resource->busy_until_ps ? time_ps : resource->busy_until_ps;
    resource->busy_until_ps = start_ps + (duration_ps > 0 ? duration_ps : 1);
    return start_ps;
}

/* Records that a message comes to `resource` from `upstream`. Returns true if `upstream` is the
 * only source so far: messages then arrive in time order, and may be reserved ahead of the clock.
 */
static inline bool fifo_register_upstream(FifoResource *resource, const FifoResource *upstream)
{
    if (resource->upstream != upstream)
        resource->upstream = resource->upstream ? resource : upstream;
    return resource->upstream == upstream;
}

typedef struct {
    FifoResource resource;
    double ps_per_byte;
} Link;

static inline Picoseconds link_compute_transfer_time(size_t size_bytes, double ps_per_byte)
{
    return (Picoseconds)((double)(int64_t)size_bytes * ps_per_byte + 0.5);
}
