/* The benchmarks that calibration reads, and closed-form predictions for those between two nodes.
 */
#pragma once

#include "models/cost/params.h"

/* In order of preference where two benchmarks measure the same quantity. */
typedef enum {
    BENCHMARK_LATENCY,       /* osu_latency: half a round trip */
    BENCHMARK_MULTI_PAIR,    /* osu_mbw_mr: each pair sends a window of messages and gets a reply */
    BENCHMARK_BANDWIDTH,     /* osu_bw: osu_mbw_mr with one pair */
    BENCHMARK_BIDIRECTIONAL, /* osu_bibw: one pair exchanges windows */

    BENCHMARK_SHM_LATENCY,     /* BENCHMARK_LATENCY inside a node */
    BENCHMARK_SHM_BANDWIDTH,   /* BENCHMARK_BANDWIDTH inside a node */
    BENCHMARK_THREAD_RATE,     /* BENCHMARK_BANDWIDTH on each thread, under MPI_THREAD_MULTIPLE */
    BENCHMARK_THREAD_LATENCY,  /* osu_latency_mt: `pair_count` senders, `thread_count` receivers */
    BENCHMARK_SENDRECV,        /* one step of a ring of all ranks */
    BENCHMARK_COLLECTIVE,      /* the mean time of the ranks, by the size of one rank's block */
    BENCHMARK_TRIAD,           /* one pass of STREAM Triad, by the size of its three arrays */
    BENCHMARK_RESIDENT_MEMORY, /* one point, whose value is the library's bytes per process */
} BenchmarkKind;

typedef struct {
    BenchmarkKind kind;
    int pair_count, window_size;
    /* These fields are zero for the kinds that they do not apply to. */
    const char *collective; /* interned */
    int node_count, ppn, thread_count, context_count;
} Benchmark;

static constexpr Benchmark LATENCY_BENCHMARK = { .kind = BENCHMARK_LATENCY,
                                                 .pair_count = 1,
                                                 .window_size = 1 };

/* Orders by ascending kind, collective, pair count, ppn and node, context and thread counts, then
 * by descending window size. */
int benchmark_compare(const Benchmark *first, const Benchmark *second);

/* Measured times by message size, per window where the benchmark has one. */
typedef struct {
    Benchmark benchmark;
    Curve times_s;
} BenchmarkSeries;

/* Identical nodes with one NIC each, connected by links that match the NICs' peak bandwidth. */
typedef struct {
    NodeParams node;
    double link_bytes_per_s;
    double route_latency_s;
} NetworkParams;

/* The terms that determine the duration of a window. */
typedef struct {
    double pair_gap_s;   /* between one pair's messages, without NIC queueing */
    double nic_gap_s;    /* between any two messages through the NIC */
    double round_trip_s; /* of one message and the reply */
} WindowTerms;

WindowTerms benchmark_compute_window_terms(const NetworkParams *network, int pair_count,
                                           size_t size_bytes);
double benchmark_predict_window_time(const Benchmark *benchmark, WindowTerms terms);

/* Returns the time in seconds that a BenchmarkSeries would hold for `size_bytes`. */
double benchmark_predict_time(const NetworkParams *network, const Benchmark *benchmark,
                              size_t size_bytes);
