/* Fits the library's resident memory per process, after every pair of ranks has communicated, to
 * a + b (local peers) + c (remote peers). */
#include <gsl/gsl_fit.h>
#include <math.h>

#include "sim/calibrate/stages.h"

typedef struct {
    double base_bytes, local_peer_bytes, remote_peer_bytes;
} MemoryFit;

static double get_resident_bytes(const BenchmarkSeries *series)
{
    return series->times_s.points[0].value;
}

static double count_remote_peers(const Benchmark *benchmark)
{
    return (benchmark->node_count - 1.0) * benchmark->ppn;
}

static double predict_bytes(const MemoryFit *fit, const Benchmark *benchmark)
{
    return fit->base_bytes + fit->local_peer_bytes * (benchmark->ppn - 1) +
           fit->remote_peer_bytes * count_remote_peers(benchmark);
}

/* Fits a line to what `fit` does not explain of the runs on one node, or of those on several,
 * against their peers of that kind. Keeps `*slope` if the runs do not determine one. Returns the
 * intercept, or NAN without such runs. Shared library pages make the slope negative on many
 * libraries. */
static double fit_line(SeriesRange range, MemoryFit fit, bool is_remote, double *slope)
{
    g_autofree double *peer_counts = g_new(double, range.count),
                      *residuals = g_new(double, range.count);
    double peer_sum = 0, residual_sum = 0;
    int count = 0;
    for (int i = 0; i < range.count; i++) {
        const Benchmark *benchmark = &range.first[i].benchmark;
        if ((benchmark->node_count > 1) != is_remote)
            continue;
        peer_sum += peer_counts[count] =
            is_remote ? count_remote_peers(benchmark) : benchmark->ppn - 1;
        residual_sum += residuals[count++] =
            get_resident_bytes(&range.first[i]) - predict_bytes(&fit, benchmark);
    }
    double intercept, fitted_slope = NAN, covariances[4];
    if (count > 1)
        gsl_fit_linear(peer_counts, 1, residuals, 1, count, &intercept, &fitted_slope, covariances,
                       covariances + 1, covariances + 2, covariances + 3);
    if (isfinite(fitted_slope))
        *slope = fmax(fitted_slope, 0);
    return (residual_sum - *slope * peer_sum) / count;
}

void calibration_fit_memory(Calibration *calibration)
{
    const SeriesRange range =
        calibration_get_series(calibration, BENCHMARK_RESIDENT_MEMORY, BENCHMARK_RESIDENT_MEMORY);
    if (range.count == 0)
        return;
    g_autoptr(NodeType) node_type = calibration_create_node_type(calibration);
    const MemoryParams *defaults = &node_type->values.params.memory;
    const double address_bytes = (double)defaults->address_bytes;
    MemoryFit fit = { 0, (double)defaults->shm_pair_bytes + address_bytes,
                      (double)defaults->connection_bytes + address_bytes };
    const double local_base_bytes = fit_line(range, (MemoryFit){ 0 }, false, &fit.local_peer_bytes);
    const double remote_base_bytes =
        fit_line(range, (MemoryFit){ 0, fit.local_peer_bytes, 0 }, true, &fit.remote_peer_bytes);
    fit.base_bytes = fmax(isnan(remote_base_bytes) ? local_base_bytes : remote_base_bytes, 0);

    const double context_bytes = fmin((double)defaults->context_bytes, fit.base_bytes / 2);
    calibration_add_comment(
        calibration, "From resident memory; the division between process and context is assumed");
    calibration_set_quantity(calibration, "memory/process", fit.base_bytes - context_bytes,
                             UNIT_BYTES);
    calibration_set_quantity(calibration, "memory/context", context_bytes, UNIT_BYTES);
    calibration_set_quantity(calibration, "memory/shm-pair",
                             fmax(fit.local_peer_bytes - address_bytes, 0), UNIT_BYTES);
    if (!isnan(remote_base_bytes))
        calibration_set_quantity(calibration, "memory/connection",
                                 fmax(fit.remote_peer_bytes - address_bytes, 0), UNIT_BYTES);
    for (const BenchmarkSeries *series = range.first; series < range.first + range.count; series++)
        calibration_report_errors(calibration, &series->benchmark,
                                  &(double){ fabs(predict_bytes(&fit, &series->benchmark) /
                                                      fmax(get_resident_bytes(series), 1) -
                                                  1) },
                                  1);
}
