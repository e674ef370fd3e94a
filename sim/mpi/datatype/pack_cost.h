/* The simulated time of packing and unpacking, wherever they occur. */
#pragma once

#include "models/cost/packing.h"
#include "sim/mpi/datatype/buffer.h"
#include "sim/runtime/process.h"

/* Returns the blocks and cache lines of `buffer`, which must not be empty. Line counts are averaged
 * over alignments, so they do not depend on addresses. */
PackFootprint pack_cost_get_footprint(Buffer buffer);

/* Returns the time for a core of `process` to pack or unpack the first `size_bytes` of `buffer`, or
 * 0 under --compute none. */
Picoseconds pack_cost_compute_time(const Process *process, Buffer buffer, size_t size_bytes);

/* Like pack_cost_compute_time(), for a transfer, which uses contiguous data without packing it. */
static inline Picoseconds pack_cost_compute_transfer_time(const Process *process, Buffer buffer,
                                                          size_t size_bytes)
{
    return G_LIKELY(buffer_is_contiguous(buffer))
               ? 0
               : pack_cost_compute_time(process, buffer, size_bytes);
}
