/* Derives the costs of locks from the differences between runs with threads and runs without. */
#include <math.h>

#include "models/cost/nic.h"
#include "sim/calibrate/stages.h"

/* The size at which runs are compared. */
static constexpr size_t SHORT_MESSAGE_BYTES = 8;

typedef struct {
    double lock_s, handoff_s, waiter_s, slowdown; /* NAN if not measured */
} ThreadFit;

static double get_short_time(const BenchmarkSeries *series)
{
    return series ? curve_evaluate(&series->times_s, SHORT_MESSAGE_BYTES) : NAN;
}

/* Returns the time per message of one thread, or NAN without `series`. */
static double get_thread_gap(const BenchmarkSeries *series)
{
    return series ? get_short_time(series) / series->benchmark.window_size : NAN;
}

/* Returns the time per message of one process without threads, in the placement of `threaded`. */
static double find_unlocked_gap(const Calibration *calibration, const Benchmark *threaded)
{
    const SeriesRange range =
        threaded->node_count > 1
            ? calibration_get_series(calibration, BENCHMARK_MULTI_PAIR, BENCHMARK_BANDWIDTH)
            : calibration_get_series(calibration, BENCHMARK_SHM_BANDWIDTH, BENCHMARK_SHM_BANDWIDTH);
    for (int i = 0; i < range.count; i++)
        if (range.first[i].benchmark.pair_count == 1 &&
            range.first[i].benchmark.window_size == threaded->window_size)
            return get_thread_gap(&range.first[i]);
    return NAN;
}

/* Returns the time between the messages of one thread of `benchmark`, given that of a lone thread.
 */
static double predict_thread_gap(const NodeParams *params, const Benchmark *benchmark,
                                 double single_gap_s)
{
    const MpiStackParams *stack = &params->mpi;
    const int context_count = stack->context_limit
                                  ? MIN(benchmark->context_count, stack->context_limit)
                                  : benchmark->context_count;
    const double sharer_count = fmax((double)benchmark->thread_count / context_count, 1);
    const double gap_s =
        single_gap_s * (context_count > 1 ? stack->multi_context_slowdown : 1) *
        nic_compute_contention(params, benchmark->node_count > 1 ? context_count : 1)
            .overhead_factor;
    return sharer_count == 1
               ? gap_s
               : sharer_count * (gap_s + ps_to_seconds(stack->lock_handoff_ps) +
                                 fmax(sharer_count - 2, 0) * ps_to_seconds(stack->lock_waiter_ps));
}

/* The series are ordered by context count, then by thread count. The fewest threads on one context
 * give the hand-off, and the most the cost of a waiter. */
static void fit_rates(const NodeParams *params, SeriesRange range, double single_gap_s,
                      ThreadFit *fit)
{
    for (const BenchmarkSeries *series = range.first; series < range.first + range.count;
         series++) {
        const int thread_count = series->benchmark.thread_count,
                  context_count = series->benchmark.context_count;
        const double contended_s = get_thread_gap(series) / thread_count - single_gap_s;
        if (context_count == 1 && thread_count > 1 && isnan(fit->handoff_s))
            fit->handoff_s = fmax(
                contended_s - (thread_count - 2) * ps_to_seconds(params->mpi.lock_waiter_ps), 0);
        else if (context_count == 1 && thread_count > 2)
            fit->waiter_s = fmax(contended_s - fit->handoff_s, 0) / (thread_count - 2);
        else if (context_count > 1 && context_count == thread_count && isnan(fit->slowdown))
            fit->slowdown =
                get_thread_gap(series) / single_gap_s /
                nic_compute_contention(params, series->benchmark.node_count > 1 ? context_count : 1)
                    .overhead_factor;
    }
}

/* A one-way trip takes the lock twice. In a round trip, the lock changes hands once on each side
 * that has several threads. */
static void fit_latencies(Calibration *calibration, const NodeParams *params, ThreadFit *fit)
{
    const SeriesRange range =
        calibration_get_series(calibration, BENCHMARK_THREAD_LATENCY, BENCHMARK_THREAD_LATENCY);
    const double latency_s = get_short_time(
        calibration_get_series(calibration, BENCHMARK_LATENCY, BENCHMARK_LATENCY).first);
    for (int i = 0; i < range.count; i++) {
        const int side_count =
            (range.first[i].benchmark.pair_count > 1) + (range.first[i].benchmark.thread_count > 1);
        const double added_s = fmax(get_short_time(&range.first[i]) - latency_s, 0);
        const double lock_s =
            isnan(fit->lock_s) ? ps_to_seconds(params->mpi.thread_multiple_ps) : fit->lock_s;
        double *result_s = side_count ? &fit->handoff_s : &fit->lock_s;
        if (isnan(latency_s) || !isnan(*result_s))
            calibration_report_unused(calibration, &range.first[i],
                                      isnan(latency_s)
                                          ? "add osu_latency to compare it with"
                                          : "another run determines the cost of the lock");
        else
            *result_s = side_count ? 2 * fmax(added_s - 2 * lock_s, 0) / side_count : added_s / 2;
    }
}

static void set_properties(Calibration *calibration, const ThreadFit *fit)
{
    if (!isnan(fmin(fmin(fit->lock_s, fit->handoff_s), fit->slowdown)))
        calibration_add_comment(calibration, "From the runs with threads");
    if (!isnan(fit->lock_s))
        calibration_set_quantity(calibration, "mpi/thread-multiple-cost", fit->lock_s, UNIT_TIME);
    if (!isnan(fit->handoff_s))
        calibration_set_quantity(calibration, "mpi/lock-handoff", fit->handoff_s, UNIT_TIME);
    if (!isnan(fit->waiter_s))
        calibration_set_quantity(calibration, "mpi/lock-waiter", fit->waiter_s, UNIT_TIME);
    /* Threads with a communicator each that are no faster than one thread share a context. */
    if (fit->slowdown >= 2)
        calibration_set_text(calibration, "mpi/context-limit", "1");
    else if (!isnan(fit->slowdown))
        calibration_set_quantity(calibration, "mpi/multi-context-slowdown", fmax(fit->slowdown, 1),
                                 UNIT_NONE);
    calibration_report_assumption(
        calibration, !isnan(fit->handoff_s),
        "mpi/lock-handoff, mpi/lock-waiter: add message rates of several threads");
}

static void report_rate_errors(Calibration *calibration, SeriesRange range, double single_gap_s)
{
    g_autoptr(NodeType) node_type = calibration_create_node_type(calibration);
    for (const BenchmarkSeries *series = range.first; series < range.first + range.count;
         series++) {
        double error =
            fabs(get_thread_gap(series) / predict_thread_gap(&node_type->values.params,
                                                             &series->benchmark, single_gap_s) -
                 1);
        if (isnan(single_gap_s))
            calibration_report_unused(calibration, series,
                                      "add the rate of one thread to compare it with");
        else
            calibration_report_errors(calibration, &series->benchmark, &error, 1);
    }
}

void calibration_fit_threads(Calibration *calibration)
{
    const SeriesRange range =
        calibration_get_series(calibration, BENCHMARK_THREAD_RATE, BENCHMARK_THREAD_RATE);
    g_autoptr(NodeType) node_type = calibration_create_node_type(calibration);
    const NodeParams *params = &node_type->values.params;
    ThreadFit fit = { NAN, NAN, NAN, NAN };
    double single_gap_s = NAN;
    if (range.count > 0) {
        const double unlocked_gap_s = find_unlocked_gap(calibration, &range.first->benchmark);
        const bool has_single_thread = range.first->benchmark.thread_count == 1;
        single_gap_s = has_single_thread
                           ? get_thread_gap(range.first)
                           : unlocked_gap_s + ps_to_seconds(params->mpi.thread_multiple_ps);
        if (has_single_thread && !isnan(unlocked_gap_s))
            fit.lock_s = fmax(single_gap_s - unlocked_gap_s, 0);
    }
    if (!isnan(single_gap_s))
        fit_rates(params, range, single_gap_s, &fit);
    fit_latencies(calibration, params, &fit);
    set_properties(calibration, &fit);
    report_rate_errors(calibration, range, single_gap_s);
}
