/* Inverts the model of a message inside a node, which docs/model.md gives. */
#include <math.h>

#include "models/cost/message_costs.h"
#include "sim/calibrate/stages.h"

/* An MPI stack with a high network overhead rarely has as high an overhead in shared memory. */
static constexpr double MAX_ASSUMED_OVERHEAD_S = 100e-9;

static constexpr double MAX_COPY_BYTES_PER_S = 100e9;

/* The copy of a shorter message is lost in the noise of the latency. */
static constexpr double MIN_COPIED_BYTES = 64;

typedef struct {
    double overhead_s, latency_s, eager_limit_bytes;
} ShmFit;

/* Returns the number of copies in a message's latency, and sets `*fixed_s` to the rest. */
static int get_latency_terms(const ShmFit *fit, double size_bytes, double *fixed_s)
{
    const bool is_eager = size_bytes <= fit->eager_limit_bytes;
    *fixed_s =
        is_eager ? 2 * fit->overhead_s + fit->latency_s : 3 * (fit->overhead_s + fit->latency_s);
    return is_eager ? 2 : 1;
}

static double get_min_value(const Curve *curve)
{
    double min_value = INFINITY;
    for (int i = 0; i < curve->point_count; i++)
        min_value = fmin(min_value, curve->points[i].value);
    return min_value;
}

/* Raises the eager limit above each size whose latency is too low to include a rendezvous. */
static void raise_eager_limit(ShmFit *fit, const Curve *latencies_s)
{
    for (const CurvePoint *point = latencies_s->points;
         point < latencies_s->points + latencies_s->point_count; point++) {
        double fixed_s;
        get_latency_terms(fit, point->bytes, &fixed_s);
        if (point->value < fixed_s + point->bytes / MAX_COPY_BYTES_PER_S)
            fit->eager_limit_bytes = fmax(fit->eager_limit_bytes, point->bytes);
    }
}

/* Sets shm/bandwidth from a latency series or, without one, from the gaps of a bandwidth series. */
static void fit_copy_bandwidth(Calibration *calibration, const ShmFit *fit,
                               const BenchmarkSeries *series)
{
    const Curve *times_s = &series->times_s;
    g_autofree CurvePoint *points = g_new(CurvePoint, times_s->point_count);
    g_autofree double *errors = g_new(double, times_s->point_count);
    Curve bandwidth = { 0, points };
    for (int i = 0; i < times_s->point_count; i++) {
        const double size_bytes = times_s->points[i].bytes;
        const double time_s = times_s->points[i].value / series->benchmark.window_size;
        double fixed_s = fit->overhead_s;
        const int copy_count = series->benchmark.kind != BENCHMARK_SHM_BANDWIDTH
                                   ? get_latency_terms(fit, size_bytes, &fixed_s)
                                   : 1;
        double copy_s = 0;
        if (size_bytes >= MIN_COPIED_BYTES) {
            copy_s = fmax((time_s - fixed_s) / copy_count, size_bytes / MAX_COPY_BYTES_PER_S);
            points[bandwidth.point_count++] = (CurvePoint){ size_bytes, size_bytes / copy_s };
        }
        errors[i] = fabs((fixed_s + copy_count * copy_s) / time_s - 1);
    }
    calibration_set_curve(calibration, "shm/bandwidth", &bandwidth, UNIT_BANDWIDTH);
    calibration_report_errors(calibration, &series->benchmark, errors, times_s->point_count);
}

/* Returns the latency of the messages that are too short for their copy to count. */
static double estimate_empty_latency(const Curve *latencies_s)
{
    const double short_s =
        fmin(fmin(curve_evaluate(latencies_s, 4), curve_evaluate(latencies_s, 8)),
             curve_evaluate(latencies_s, 16));
    return latencies_s->points[0].bytes < MIN_COPIED_BYTES ? short_s
                                                           : get_min_value(latencies_s) / 2;
}

/* Returns the ping-pong inside a node or else a Sendrecv ring there, which in the model advances by
 * one latency per iteration. Reports the other rings as unused. */
static const BenchmarkSeries *take_latency(Calibration *calibration)
{
    const SeriesRange rings =
        calibration_get_series(calibration, BENCHMARK_SENDRECV, BENCHMARK_SENDRECV);
    const BenchmarkSeries *latency =
        calibration_get_series(calibration, BENCHMARK_SHM_LATENCY, BENCHMARK_SHM_LATENCY).first;
    for (int i = 0; i < rings.count; i++)
        if (rings.first[i].benchmark.node_count == 1 && latency)
            calibration_report_unused(calibration, &rings.first[i],
                                      "another run determines the latency");
        else if (rings.first[i].benchmark.node_count == 1)
            latency = &rings.first[i];
    return latency;
}

void calibration_fit_shm(Calibration *calibration)
{
    const BenchmarkSeries *latency = take_latency(calibration);
    const BenchmarkSeries *rate =
        calibration_get_series(calibration, BENCHMARK_SHM_BANDWIDTH, BENCHMARK_SHM_BANDWIDTH).first;
    g_autoptr(NodeType) node_type = calibration_create_node_type(calibration);
    const NodeParams *params = &node_type->values.params;
    const double default_overhead_s =
        ps_to_seconds(message_costs_compute(params, 1, 0).shm_overhead_ps);
    ShmFit fit = { rate ? get_min_value(&rate->times_s) / rate->benchmark.window_size
                        : fmin(default_overhead_s, MAX_ASSUMED_OVERHEAD_S),
                   ps_to_seconds(params->shm.latency_ps), (double)params->shm.eager_limit_bytes };
    calibration_add_comment(calibration,
                            latency || rate ? "From the runs inside a node" : "Assumed");
    if (latency) {
        const double empty_latency_s = estimate_empty_latency(&latency->times_s);
        fit.overhead_s = rate ? fmin(fit.overhead_s, empty_latency_s / 2) : empty_latency_s / 3;
        fit.latency_s = empty_latency_s - 2 * fit.overhead_s;
        raise_eager_limit(&fit, &latency->times_s);
        calibration_set_quantity(calibration, "shm/latency", fit.latency_s, UNIT_TIME);
        calibration_set_quantity(calibration, "shm/eager-limit", fit.eager_limit_bytes, UNIT_BYTES);
    }
    calibration_set_quantity(calibration, "shm/overhead", fit.overhead_s, UNIT_TIME);
    if (latency || rate)
        fit_copy_bandwidth(calibration, &fit, latency ? latency : rate);
    calibration_report_assumption(calibration, latency,
                                  "shm/latency: add osu_latency or PingPong inside a node");
}
