/* Per-size quantities derived directly from a set of benchmark series. Noise is filtered out, and
 * default values replace missing measurements. */
#pragma once

#include "models/calibration/benchmark.h"

/* Tables have an entry for 0 bytes and for each power of two up to 1 TiB. */
static constexpr int MAX_SIZE_COUNT = 42;

static constexpr double ASSUMED_LATENCY_S = 1.5e-6;
static constexpr double ASSUMED_BYTES_PER_S = 12.5e9;
static constexpr double ASSUMED_RECEIVE_RATIO = 0.65; /* receive overhead / send overhead */

typedef struct {
    size_t size_bytes;
    double latency_s;
    double pair_gap_s; /* between the messages of a single pair */
    double best_gap_s; /* between messages through the NIC, at the best pair count */
} SizeMeasurement;

typedef struct {
    BenchmarkSeries *series; /* smoothed copies */
    int series_count;
    SizeMeasurement sizes[MAX_SIZE_COUNT];
    int size_count;
    double peak_bytes_per_s;
    /* True for each quantity that was measured rather than assumed. */
    bool has_latency, has_single_pair, has_peak_bandwidth;
} Measurements;

/* Copies `series`, which must be strictly sorted by benchmark_compare(). `series_count` must be at
 * least 1. */
Measurements *measurements_new(const BenchmarkSeries *series, int series_count);
void measurements_free(Measurements *measurements);

/* Returns true if `size_bytes` lies within the range of sizes that `series` measured. */
bool series_covers_size(const BenchmarkSeries *series, size_t size_bytes);

static inline bool series_is_one_way(const BenchmarkSeries *series)
{
    return series->benchmark.kind == BENCHMARK_MULTI_PAIR ||
           series->benchmark.kind == BENCHMARK_BANDWIDTH;
}

/* Returns the time in seconds between messages of `size_bytes` through the NIC. */
double series_compute_gap(const BenchmarkSeries *series, size_t size_bytes);
