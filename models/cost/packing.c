#include "models/cost/packing.h"

#include "models/cost/memory_system.h"

/* Assumed: a loop iteration of one or two cycles, and 32 bytes per cycle from L2. */
static constexpr double BLOCK_TIME_S = 0.5e-9;
static constexpr double L2_BYTES_PER_S = 80e9;

/* STREAM Triad reports 24 of the 32 bytes that it moves per iteration: it omits the write-allocate.
 */
static constexpr double TRAFFIC_PER_TRIAD_BYTE = 32.0 / 24;

static double get_core_bandwidth(const MemorySystemParams *params, PackConcurrency concurrency,
                                 double working_set_bytes)
{
    if (working_set_bytes <= (double)params->l2_bytes)
        return L2_BYTES_PER_S;
    const double cached_bytes =
        (double)params->l2_bytes + (double)params->l3_bytes / concurrency.per_l3;
    const Curve *bandwidth =
        working_set_bytes <= cached_bytes ? &params->l3_bandwidth : &params->memory_bandwidth;
    return TRAFFIC_PER_TRIAD_BYTE * memory_system_get_bandwidth(bandwidth, concurrency.per_numa) /
           concurrency.per_numa;
}

Picoseconds packing_compute_time(const MemorySystemParams *params, PackConcurrency concurrency,
                                 PackFootprint footprint, size_t packed_bytes)
{
    const double traffic_bytes = footprint.touched_bytes + (double)packed_bytes;
    const double transfer_s =
        traffic_bytes / get_core_bandwidth(params, concurrency, traffic_bytes);
    const double loop_s = footprint.block_count * BLOCK_TIME_S;
    return seconds_to_ps(transfer_s > loop_s ? transfer_s : loop_s); /* they overlap */
}
