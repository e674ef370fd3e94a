/* The per-size tables are solved in sequence, each from the measurements that are most sensitive to
 * that table. Two ratios that no single size determines are then optimized to minimize the error
 * over all series. */
#include "models/calibration/fit.h"

#include <glib.h>
#include <gsl/gsl_statistics_double.h>
#include <math.h>

#include "models/calibration/solver.h"

enum {
    RECEIVE_RATIO,    /* receive overhead / send overhead, for a short message */
    CONTENTION_RATIO, /* extra send overhead under contention / the message's wire time */
    RATIO_COUNT,
};

static const double default_ratios[RATIO_COUNT] = { [RECEIVE_RATIO] = ASSUMED_RECEIVE_RATIO,
                                                    [CONTENTION_RATIO] = 0.3 };

static constexpr uint64_t MIN_EAGER_LIMIT_BYTES = 16 * 1024;
static constexpr uint64_t MAX_EAGER_LIMIT_BYTES = 1024 * 1024;

/* The assumed per-message overhead of a NIC that no series saturated. */
static constexpr size_t HEADER_BYTES = 128;

static constexpr double COPY_BYTES_PER_S = 12e9;

/* Times that differ by less than these factors may differ by noise alone. */
static constexpr double NOISE_FACTOR = 1.03;
static constexpr double SIGNIFICANCE_FACTOR = 1.12;

/* A series with a larger median relative error does not count as determining a parameter. */
static constexpr double MAX_ACCEPTED_ERROR = 0.25;

static Curve init_size_table(const Measurements *measurements, CurvePoint *points)
{
    for (int i = 0; i < measurements->size_count; i++)
        points[i].bytes = (double)measurements->sizes[i].size_bytes;
    return (Curve){ measurements->size_count, points };
}

static double compute_wire_time(const Measurements *measurements, size_t size_bytes)
{
    return (double)size_bytes / measurements->peak_bytes_per_s;
}

static double estimate_nic_gap(const Measurements *measurements, const SizeMeasurement *size)
{
    return fmin(size->best_gap_s, compute_wire_time(measurements, size->size_bytes + HEADER_BYTES));
}

/* Returns MIN_EAGER_LIMIT_BYTES, unless longer messages have too low a latency to include a
 * rendezvous handshake. */
static uint64_t choose_eager_limit(const Measurements *measurements)
{
    uint64_t limit_bytes = MIN_EAGER_LIMIT_BYTES;
    const double handshake_s = 3 * measurements->sizes[0].latency_s;
    for (int i = 0; measurements->has_latency && i < measurements->size_count; i++) {
        const SizeMeasurement *size = &measurements->sizes[i];
        if (size->size_bytes <= MAX_EAGER_LIMIT_BYTES &&
            size->latency_s * NOISE_FACTOR <
                handshake_s + compute_wire_time(measurements, size->size_bytes))
            limit_bytes = MAX(limit_bytes, size->size_bytes);
    }
    return limit_bytes;
}

/* The sender's core limits a single pair, unless the pair nearly saturates the NIC or the measured
 * latency is less than the core time plus the wire time. In those cases the overhead grows only by
 * the copy time. */
static double estimate_send_overhead(const Measurements *measurements, const SizeMeasurement *size,
                                     const CurvePoint *previous)
{
    const SizeMeasurement *empty = measurements->sizes;
    const double gap_s = size->pair_gap_s,
                 wire_s = compute_wire_time(measurements, size->size_bytes);
    const double latency_budget_s = empty->pair_gap_s + size->latency_s - empty->latency_s;
    if (gap_s > SIGNIFICANCE_FACTOR * estimate_nic_gap(measurements, size) &&
        (wire_s <= empty->pair_gap_s || gap_s + wire_s <= latency_budget_s))
        return gap_s;
    const double copy_overhead_s =
        previous->value + ((double)size->size_bytes - previous->bytes) / COPY_BYTES_PER_S;
    return fmin(fmin(gap_s, copy_overhead_s), fmax(latency_budget_s - gap_s, empty->pair_gap_s));
}

static void fit_overheads(CalibrationFit *fit, const double *ratios)
{
    const Measurements *measurements = fit->measurements;
    MpiStackParams *mpi = &fit->network.node.mpi;
    CurvePoint *send = fit->tables.send;
    mpi->send_overhead = init_size_table(measurements, send);
    send[0].value = measurements->sizes[0].pair_gap_s;
    for (int i = 1; i < measurements->size_count; i++)
        send[i].value =
            measurements->sizes[i].size_bytes > mpi->eager_limit_bytes
                ? send[i - 1].value
                : estimate_send_overhead(measurements, &measurements->sizes[i], &send[i - 1]);

    const double latency_budget_s = fmax(0, measurements->sizes[0].latency_s - send[0].value);
    fit->tables.receive[0].value =
        fmin(ratios[RECEIVE_RATIO] * send[0].value, 0.75 * latency_budget_s);
    mpi->recv_overhead = (Curve){ 1, fit->tables.receive };
    fit->tables.contended_send[1] =
        (CurvePoint){ (double)mpi->eager_limit_bytes,
                      ratios[CONTENTION_RATIO] *
                          compute_wire_time(measurements, mpi->eager_limit_bytes) };
    mpi->contended_overhead = (Curve){ 2, fit->tables.contended_send };
}

/* Attributes the part of a single pair's gap that the core does not explain to the context. */
static void fit_context_bandwidth(CalibrationFit *fit)
{
    const Measurements *measurements = fit->measurements;
    NodeParams *node = &fit->network.node;
    node->nic.context_bandwidth = init_size_table(measurements, fit->tables.context);
    double bytes_per_s = 0;
    for (int i = measurements->size_count - 1; i >= 0; i--) {
        const SizeMeasurement *size = &measurements->sizes[i];
        const bool is_bottleneck =
            i > 0 && (size->size_bytes > node->mpi.eager_limit_bytes || bytes_per_s == 0 ||
                      fit->tables.send[i].value < size->pair_gap_s);
        bytes_per_s =
            fmax(is_bottleneck ? 0 : bytes_per_s, (double)size->size_bytes / size->pair_gap_s);
        fit->tables.context[i].value = bytes_per_s;
    }
}

/* Converts `gaps_s` to a message rate for short messages and a bandwidth for long messages. Neither
 * curve is the bottleneck outside its own size range. */
static void set_nic_curves(CalibrationFit *fit, const double *gaps_s)
{
    const Measurements *measurements = fit->measurements;
    NicParams *nic = &fit->network.node.nic;
    CurvePoint *rate = fit->tables.rate, *bandwidth = fit->tables.bandwidth;
    nic->message_rate = init_size_table(measurements, rate);
    nic->bandwidth = init_size_table(measurements, bandwidth);
    int first_long_index = 1;
    while (first_long_index < measurements->size_count - 1 &&
           2 * compute_wire_time(measurements, measurements->sizes[first_long_index].size_bytes) <
               gaps_s[first_long_index])
        first_long_index++;

    fit->network.link_bytes_per_s = measurements->peak_bytes_per_s;
    for (int i = 0; i < measurements->size_count; i++) {
        const int bandwidth_index = MAX(i, first_long_index);
        rate[i].value =
            i < first_long_index ? 1 / gaps_s[i] : fmax(rate[i - 1].value, 1 / gaps_s[i]);
        bandwidth[i].value = fmax(bandwidth[bandwidth_index].bytes / gaps_s[bandwidth_index],
                                  rate[i].bytes / gaps_s[i]);
        fit->network.link_bytes_per_s = fmax(fit->network.link_bytes_per_s, bandwidth[i].value);
    }
}

static double compute_residual_latency(const CalibrationFit *fit, const SizeMeasurement *size)
{
    const Benchmark latency = LATENCY_BENCHMARK;
    return size->latency_s - benchmark_predict_time(&fit->network, &latency, size->size_bytes);
}

/* Assigns the latency that all short messages share to the route, and the remainder to the NIC's
 * per-size delay. */
static void fit_latency(CalibrationFit *fit)
{
    const Measurements *measurements = fit->measurements;
    NetworkParams *network = &fit->network;
    CurvePoint *delay = fit->tables.delay;
    network->node.nic.latency = init_size_table(measurements, delay);
    network->route_latency_s = 0;
    for (int i = 0; i < measurements->size_count; i++)
        delay[i].value = 0;

    double common_latency_s = INFINITY;
    for (int i = 0; measurements->sizes[i].size_bytes <= FIT_SHORT_MESSAGE_BYTES; i++)
        common_latency_s =
            fmin(common_latency_s, compute_residual_latency(fit, &measurements->sizes[i]));
    network->route_latency_s = fmax(common_latency_s, 0);
    for (int i = 0; i < measurements->size_count; i++)
        delay[i].value = fmax(compute_residual_latency(fit, &measurements->sizes[i]), 0);
}

typedef struct {
    const Benchmark *benchmark;
    WindowTerms terms;
    double target_time_s;
} NicGapProblem;

static double compute_window_residual(double nic_gap_s, void *data)
{
    NicGapProblem *problem = data;
    problem->terms.nic_gap_s = nic_gap_s;
    return benchmark_predict_window_time(problem->benchmark, problem->terms) -
           problem->target_time_s;
}

/* Returns the largest NIC gap for which the model is as fast as `series` at `size_bytes`. Sets
 * `*is_exact` if the series was significantly slower than its cores allow, in which case the bound
 * equals the gap. */
static double bound_nic_gap(const NetworkParams *network, const BenchmarkSeries *series,
                            size_t size_bytes, bool *is_exact)
{
    const Benchmark *benchmark = &series->benchmark;
    NicGapProblem problem = {
        benchmark, benchmark_compute_window_terms(network, benchmark->pair_count, size_bytes), 0
    };
    const double unlimited_time_s = compute_window_residual(0, &problem);
    const double time_s = curve_evaluate(&series->times_s, size_bytes),
                 max_gap_s = series_compute_gap(series, size_bytes);
    *is_exact = time_s > SIGNIFICANCE_FACTOR * unlimited_time_s;
    problem.target_time_s = fmax(time_s, unlimited_time_s * 1.001);
    return solver_find_root(compute_window_residual, &problem, max_gap_s / 2, max_gap_s);
}

/* Estimates the NIC gap from the multi-pair series that came close to the best rate for `size`. */
static double solve_nic_gap(const CalibrationFit *fit, const SizeMeasurement *size,
                            bool *is_measured)
{
    const Measurements *measurements = fit->measurements;
    const size_t size_bytes = MAX(size->size_bytes, 1);
    g_autofree double *bounds_s = g_new(double, measurements->series_count);
    int bound_count = 0;
    *is_measured = false;
    for (int i = 0; i < measurements->series_count; i++) {
        const BenchmarkSeries *series = &measurements->series[i];
        bool is_exact;
        if (series->benchmark.pair_count == 1 || !series_covers_size(series, size_bytes) ||
            series_compute_gap(series, size_bytes) > SIGNIFICANCE_FACTOR * size->best_gap_s)
            continue;
        bounds_s[bound_count++] = bound_nic_gap(&fit->network, series, size_bytes, &is_exact);
        *is_measured |= is_exact;
    }
    const double gap_s = bound_count ? fmin(gsl_stats_select(bounds_s, 1, bound_count,
                                                             bound_count > 2 ? bound_count / 2 : 0),
                                            size->pair_gap_s)
                                     : size->pair_gap_s;
    return *is_measured ? gap_s : fmin(gap_s, estimate_nic_gap(measurements, size));
}

static void fit_nic(CalibrationFit *fit)
{
    const Measurements *measurements = fit->measurements;
    double gaps_s[MAX_SIZE_COUNT] = { 0 };
    for (int i = measurements->size_count - 1; i >= 0; i--)
        gaps_s[i] = solve_nic_gap(fit, &measurements->sizes[i], &fit->rate_measured);
    /* A long message's rendezvous request also passes through the NIC. */
    for (int i = 0; i < measurements->size_count; i++)
        if (measurements->sizes[i].size_bytes > fit->network.node.mpi.eager_limit_bytes)
            gaps_s[i] = fmax(gaps_s[i] - gaps_s[0], gaps_s[i] / 2);
    set_nic_curves(fit, gaps_s);
}

static void fit_tables(CalibrationFit *fit, const double *ratios)
{
    const Measurements *measurements = fit->measurements;
    fit->network = (NetworkParams){ .node.mpi.eager_limit_bytes = choose_eager_limit(measurements),
                                    .link_bytes_per_s = measurements->peak_bytes_per_s };
    fit_overheads(fit, ratios);
    fit_context_bandwidth(fit);
    fit_latency(fit);
    fit->contention_measured =
        fit_core_contention(&fit->network, measurements, fit->tables.core_contention);
    fit_nic(fit);
    fit_latency(fit);
    fit_nic_contention(&fit->network, measurements, fit->tables.nic_contention);
}

static double compute_time_ratio(const NetworkParams *network, const BenchmarkSeries *series,
                                 int point_index)
{
    const CurvePoint *measured = &series->times_s.points[point_index];
    return benchmark_predict_time(network, &series->benchmark, (size_t)measured->bytes) /
           measured->value;
}

/* The Cauchy loss discounts outliers. The quadratic term holds a ratio at its default value if no
 * series constrains that ratio. */
static double compute_loss(const double *point, void *data)
{
    CalibrationFit *fit = data;
    double ratios[RATIO_COUNT], sum = 0;
    for (int i = 0; i < RATIO_COUNT; i++) {
        ratios[i] = CLAMP(point[i], 0, 1);
        sum += pow((point[i] - default_ratios[i]) / 0.2, 2);
    }
    fit_tables(fit, ratios);
    for (int i = 0; i < fit->measurements->series_count; i++) {
        const BenchmarkSeries *series = &fit->measurements->series[i];
        for (int j = 0; j < series->times_s.point_count; j++)
            sum += log1p(pow(log(compute_time_ratio(&fit->network, series, j)) / 0.05, 2));
    }
    return sum;
}

CalibrationFit *fit_new(const BenchmarkSeries *series, int series_count)
{
    CalibrationFit *fit = g_new0(CalibrationFit, 1);
    fit->measurements = measurements_new(series, series_count);
    double ratios[RATIO_COUNT];
    memcpy(ratios, default_ratios, sizeof ratios);
    solver_find_minimum(compute_loss, fit, ratios, RATIO_COUNT, 0.1);
    compute_loss(ratios, fit);
    for (int i = 0; fit->measurements->has_single_pair && i < series_count; i++) {
        g_autofree double *errors = fit_compute_errors(&fit->network, &series[i]);
        fit->receive_measured |=
            series[i].benchmark.kind == BENCHMARK_BIDIRECTIONAL &&
            gsl_stats_median(errors, 1, series[i].times_s.point_count) < MAX_ACCEPTED_ERROR;
    }
    return fit;
}

void fit_free(CalibrationFit *fit)
{
    measurements_free(fit->measurements);
    g_free(fit);
}

double *fit_compute_errors(const NetworkParams *network, const BenchmarkSeries *series)
{
    const int point_count = series->times_s.point_count;
    double *errors = g_new(double, point_count);
    for (int i = 0; i < point_count; i++) {
        const double ratio = compute_time_ratio(network, series, i);
        errors[i] = fabs((series->benchmark.kind == BENCHMARK_LATENCY ? ratio : 1 / ratio) - 1);
    }
    return errors;
}
