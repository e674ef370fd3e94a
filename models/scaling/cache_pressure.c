#include "models/scaling/cache_pressure.h"

#include <math.h>

#include "models/compute/overlap.h"
#include "models/compute/reuse_stack.h"
#include "models/cost/memory_system.h"

/* With fewer L2 misses, a sample does not show how much traffic its code can cause. */
static constexpr double MIN_INFORMATIVE_MISS_RATIO = 0.1;

/* Transfers that take less than this fraction of the core time cannot explain a slowdown. */
static constexpr double MIN_TRANSFER_RATIO = 0.02;

/* The reuse distances of real code are shorter than its working set, by unknown amounts. */
static constexpr double CHANGE_UNCERTAINTY = 0.4;

static double get_miss_ratio(double working_set_bytes, double capacity_bytes)
{
    return cache_get_miss_ratio((float)fmin(working_set_bytes / capacity_bytes, 1e6));
}

static double get_thread_bandwidth(const Curve *bandwidth, double thread_count)
{
    return memory_system_get_bandwidth(bandwidth, (int)ceil(thread_count)) / thread_count;
}

/* Returns the mean time to serve one byte that a thread accesses. */
static double compute_byte_time(const CacheSharing *sharing, double working_set_bytes)
{
    const MemorySystemParams *params = sharing->params;
    const double l2_misses = get_miss_ratio(working_set_bytes, (double)params->l2_bytes);
    const double l3_misses =
        get_miss_ratio(working_set_bytes, (double)params->l2_bytes +
                                              (double)params->l3_bytes / sharing->l3_thread_count);
    return (l2_misses - l3_misses) /
               get_thread_bandwidth(&params->l3_bandwidth, sharing->numa_thread_count) +
           l3_misses / get_thread_bandwidth(&params->memory_bandwidth, sharing->numa_thread_count);
}

/* Returns the stall time over the core time, if the code accesses `bytes_per_s` of core time. */
static double predict_stalls(const CacheSharing *sharing, const CacheSample *sample,
                             double working_set_bytes, double bytes_per_s)
{
    const double sampled = bytes_per_s * compute_byte_time(sharing, sample->working_set_bytes);
    const double predicted = bytes_per_s * compute_byte_time(sharing, working_set_bytes);
    const double stalls = sample->slowdown - 1;
    if (predicted <= sampled)
        return stalls * (predicted + MIN_TRANSFER_RATIO) / (sampled + MIN_TRANSFER_RATIO);
    return stalls + overlap_get_time(1, predicted) - overlap_get_time(1, sampled);
}

Estimate cache_pressure_predict_slowdown(const CacheSharing *sharing, const CacheSample *sample,
                                         double working_set_bytes)
{
    const double l2_misses =
        get_miss_ratio(sample->working_set_bytes, (double)sharing->params->l2_bytes);
    const double bytes_per_s =
        sample->miss_bytes_per_s / fmax(l2_misses, MIN_INFORMATIVE_MISS_RATIO);
    const double value = 1 + predict_stalls(sharing, sample, working_set_bytes, bytes_per_s);
    const double margin = CHANGE_UNCERTAINTY * fabs(value - sample->slowdown);
    Estimate slowdown = { value, fmax(1, value - margin), value + margin };
    if (l2_misses < MIN_INFORMATIVE_MISS_RATIO) {
        /* The code may be as demanding as STREAM. */
        const double max_bytes_per_s = get_thread_bandwidth(&sharing->params->l3_bandwidth, 1);
        slowdown.high = fmax(
            slowdown.high, 1 + predict_stalls(sharing, sample, working_set_bytes, max_bytes_per_s));
    }
    return slowdown;
}
