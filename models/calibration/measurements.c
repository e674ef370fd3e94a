#include "models/calibration/measurements.h"

#include <glib.h>
#include <gsl/gsl_statistics_double.h>
#include <math.h>

/* Shorter messages do not saturate a link. */
static constexpr int MIN_SATURATING_BYTES = 32 * 1024;

static constexpr size_t MAX_SIZE_INDEPENDENT_BYTES = 64;
static constexpr double ASSUMED_GAP_S = 140e-9;

static const CurvePoint *get_last_point(const BenchmarkSeries *series)
{
    return &series->times_s.points[series->times_s.point_count - 1];
}

bool series_covers_size(const BenchmarkSeries *series, size_t size_bytes)
{
    return series->times_s.points[0].bytes <= (double)size_bytes &&
           (double)size_bytes <= get_last_point(series)->bytes;
}

double series_compute_gap(const BenchmarkSeries *series, size_t size_bytes)
{
    return curve_evaluate(&series->times_s, size_bytes) / series->benchmark.window_size /
           series->benchmark.pair_count;
}

/* Applies a running median, which preserves times that increase with size. The filter removes
 * outliers at single sizes and the warm-up effect at the first size. */
static Curve smooth_curve(const Curve *raw)
{
    const CurvePoint *input = raw->points;
    CurvePoint *output = g_memdup2(input, raw->point_count * sizeof *input);
    for (int i = 1; i < raw->point_count - 1; i++)
        output[i].value = gsl_stats_median(
            (double[]){ input[i - 1].value, input[i].value, input[i + 1].value }, 1, 3);
    for (int i = MIN(raw->point_count - 2, 1); i >= 0; i--)
        output[i].value = fmin(output[i].value, output[i + 1].value);
    return (Curve){ raw->point_count, output };
}

/* Returns the highest link bandwidth, in bytes per second, that `series` demonstrates. */
static double compute_peak_bandwidth(const BenchmarkSeries *series)
{
    const CurvePoint *first = series->times_s.points;
    const double message_count =
        (double)series->benchmark.window_size * series->benchmark.pair_count;
    double peak_bytes_per_s = 0;
    for (const CurvePoint *point = first; point <= get_last_point(series); point++) {
        /* Subtracting an empty message's latency gives the transfer time, unless the difference is
         * mostly noise. */
        const bool subtract_base_latency =
            series->benchmark.kind == BENCHMARK_LATENCY && point->value > 4 * first->value;
        peak_bytes_per_s =
            fmax(peak_bytes_per_s, message_count * point->bytes /
                                       (point->value - subtract_base_latency * first->value));
    }
    return peak_bytes_per_s;
}

static void update_coverage(Measurements *measurements, const BenchmarkSeries *series)
{
    const Benchmark *benchmark = &series->benchmark;
    measurements->has_latency |= benchmark->kind == BENCHMARK_LATENCY;
    measurements->has_single_pair |= series_is_one_way(series) && benchmark->pair_count == 1;
    measurements->has_peak_bandwidth |= get_last_point(series)->bytes >= MIN_SATURATING_BYTES;
    measurements->peak_bytes_per_s =
        fmax(measurements->peak_bytes_per_s, compute_peak_bandwidth(series));
    while (measurements->size_count < MAX_SIZE_COUNT &&
           ldexp(1, measurements->size_count - 1) <=
               fmax(get_last_point(series)->bytes, MIN_SATURATING_BYTES))
        measurements->size_count++;
}

static double estimate_latency(const Measurements *measurements, size_t size_bytes)
{
    const BenchmarkSeries *series = measurements->series;
    if (!measurements->has_latency)
        return ASSUMED_LATENCY_S + (double)size_bytes / measurements->peak_bytes_per_s;
    const double extrapolated_bytes = fmax(0, (double)size_bytes - get_last_point(series)->bytes);
    return curve_evaluate(&series->times_s, size_bytes) +
           extrapolated_bytes / measurements->peak_bytes_per_s;
}

/* Returns 0 if no single-pair series covers `size_bytes`. */
static double find_measured_pair_gap(const Measurements *measurements, size_t size_bytes)
{
    for (int i = 0; i < measurements->series_count; i++) {
        const BenchmarkSeries *series = &measurements->series[i];
        const int window_size = series->benchmark.window_size;
        if (!series_is_one_way(series) || series->benchmark.pair_count > 1 || window_size < 2 ||
            !series_covers_size(series, size_bytes))
            continue;
        const double time_s = curve_evaluate(&series->times_s, size_bytes);
        const double round_trip_s =
            estimate_latency(measurements, size_bytes) + estimate_latency(measurements, 4);
        return fmax(time_s - round_trip_s, time_s / 10) / (window_size - 1);
    }
    return 0;
}

/* In a bidirectional window, either the core sends and receives every message, or the last message
 * arrives one latency after it was sent. Returns the largest gap that allows both, or 0 if no
 * bidirectional series covers `size_bytes`. */
static double find_bidirectional_gap(const Measurements *measurements, size_t size_bytes)
{
    const BenchmarkSeries *series = &measurements->series[measurements->series_count - 1];
    const int window_size = series->benchmark.window_size;
    if (series->benchmark.kind != BENCHMARK_BIDIRECTIONAL || window_size < 2 ||
        measurements->has_single_pair || !series_covers_size(series, size_bytes))
        return 0;
    const double time_s = curve_evaluate(&series->times_s, size_bytes);
    const double receive_s = series->times_s.points[0].value / window_size * ASSUMED_RECEIVE_RATIO /
                             (1 + ASSUMED_RECEIVE_RATIO);
    const double streaming_gap_s =
        fmax(time_s - estimate_latency(measurements, size_bytes), time_s / 10) / (window_size - 1);
    const double wire_s = (double)size_bytes / measurements->peak_bytes_per_s;
    return fmin(streaming_gap_s, fmax(time_s / window_size - receive_s, wire_s));
}

/* Returns the gap of messages that are shorter than any measured message. */
static double estimate_empty_gap(const Measurements *measurements)
{
    for (size_t size_bytes = 1; size_bytes <= MAX_SIZE_INDEPENDENT_BYTES; size_bytes *= 2)
        if (find_measured_pair_gap(measurements, size_bytes) > 0)
            return find_measured_pair_gap(measurements, size_bytes);
    return fmin(ASSUMED_GAP_S, estimate_latency(measurements, 0) / 3);
}

static void summarize_size(const Measurements *measurements, SizeMeasurement *size,
                           double previous_gap_s)
{
    const size_t size_bytes = MAX(size->size_bytes, 1);
    const double wire_s = (double)size_bytes / measurements->peak_bytes_per_s;
    double best_gap_s = INFINITY, min_pair_gap_s = INFINITY;
    for (int i = 0; i < measurements->series_count; i++) {
        const BenchmarkSeries *series = &measurements->series[i];
        if (series_is_one_way(series) && series_covers_size(series, size_bytes)) {
            best_gap_s = fmin(best_gap_s, series_compute_gap(series, size_bytes));
            min_pair_gap_s = fmin(min_pair_gap_s, series_compute_gap(series, size_bytes) *
                                                      series->benchmark.pair_count);
        }
    }
    const double measured_gap_s = fmax(find_measured_pair_gap(measurements, size_bytes),
                                       find_bidirectional_gap(measurements, size_bytes));
    size->latency_s = estimate_latency(measurements, size->size_bytes);
    size->pair_gap_s =
        measured_gap_s > 0 ? measured_gap_s : fmax(fmin(previous_gap_s, min_pair_gap_s), wire_s);
    size->best_gap_s = fmin(best_gap_s, size->pair_gap_s);
}

Measurements *measurements_new(const BenchmarkSeries *series, int series_count)
{
    Measurements *measurements = g_new0(Measurements, 1);
    measurements->series = g_new(BenchmarkSeries, series_count);
    measurements->series_count = series_count;
    for (int i = 0; i < series_count; i++) {
        measurements->series[i] =
            (BenchmarkSeries){ series[i].benchmark, smooth_curve(&series[i].times_s) };
        update_coverage(measurements, &measurements->series[i]);
    }
    if (!measurements->has_peak_bandwidth)
        measurements->peak_bytes_per_s = fmax(measurements->peak_bytes_per_s, ASSUMED_BYTES_PER_S);

    double gap_s = estimate_empty_gap(measurements);
    for (int i = 0; i < measurements->size_count; i++) {
        SizeMeasurement *size = &measurements->sizes[i];
        size->size_bytes = i == 0 ? 0 : (size_t)1 << (i - 1);
        summarize_size(measurements, size, gap_s);
        gap_s = size->pair_gap_s;
    }
    return measurements;
}

void measurements_free(Measurements *measurements)
{
    for (int i = 0; i < measurements->series_count; i++)
        g_free(measurements->series[i].times_s.points);
    g_free(measurements->series);
    g_free(measurements);
}
