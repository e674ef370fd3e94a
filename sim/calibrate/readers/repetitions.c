#include "sim/calibrate/readers/repetitions.h"

#include <gsl/gsl_statistics_double.h>
#include <math.h>

#include "models/calibration/measurements.h"
#include "sim/base/diag.h"

static constexpr int MAX_BENCHMARK_COUNT = 512;
static constexpr int MAX_RUN_COUNT = 4096;

static constexpr double MAX_TIME_RATIO = 2;

static void clear_series(void *series)
{
    g_free(((BenchmarkSeries *)series)->times_s.points);
}

static int compare_runs(const void *left, const void *right)
{
    return benchmark_compare(&((const BenchmarkRun *)left)->series.benchmark,
                             &((const BenchmarkRun *)right)->series.benchmark);
}

/* Returns the median ratio of the times over the sizes common to both series, inverted if below 1.
 */
static double compute_time_ratio(const BenchmarkSeries *left, const BenchmarkSeries *right)
{
    g_autofree double *log_ratios = g_new(double, left->times_s.point_count);
    int ratio_count = 0;
    for (int i = 0; i < left->times_s.point_count; i++) {
        const CurvePoint *point = &left->times_s.points[i];
        if (series_covers_size(right, (size_t)point->bytes))
            log_ratios[ratio_count++] =
                log(point->value / curve_evaluate(&right->times_s, (size_t)point->bytes));
    }
    return ratio_count ? exp(fabs(gsl_stats_median(log_ratios, 1, ratio_count))) : 1;
}

static bool check_consistency(const BenchmarkRun *runs, int run_count, GError **error)
{
    for (int i = 1; i < run_count; i++) {
        const double time_ratio = compute_time_ratio(&runs[0].series, &runs[i].series);
        if (time_ratio <= MAX_TIME_RATIO || runs[0].may_differ || runs[i].may_differ ||
            runs[0].series.benchmark.kind > BENCHMARK_BIDIRECTIONAL)
            continue;
        g_autofree char *name = run_format_name(&runs[0].series.benchmark);
        return diag_fail(error,
                         "%s and %s (%s) differ %.0f-fold, so one run is from another machine or "
                         "is intra-node; omit that run",
                         runs[0].source_location, runs[i].source_location, name, time_ratio);
    }
    return true;
}

/* Returns the smallest message size above `size_bytes` in any run, or INFINITY if there is none. */
static double find_next_size(const BenchmarkRun *runs, int run_count, double size_bytes)
{
    double next_bytes = INFINITY;
    for (const BenchmarkRun *run = runs; run < runs + run_count; run++)
        for (int i = 0; i < run->series.times_s.point_count; i++)
            if (run->series.times_s.points[i].bytes > size_bytes)
                next_bytes = fmin(next_bytes, run->series.times_s.points[i].bytes);
    return next_bytes;
}

/* Takes the lower median at each size, because noise only increases a time. */
static BenchmarkSeries merge_runs(const BenchmarkRun *runs, int run_count)
{
    GArray *points = g_array_new(false, false, sizeof(CurvePoint));
    g_autofree double *times_s = g_new(double, run_count);
    for (double size_bytes = find_next_size(runs, run_count, -1); isfinite(size_bytes);) {
        int time_count = 0;
        for (int i = 0; i < run_count; i++)
            if (series_covers_size(&runs[i].series, (size_t)size_bytes))
                times_s[time_count++] = curve_evaluate(&runs[i].series.times_s, (size_t)size_bytes);
        const CurvePoint point = { size_bytes,
                                   gsl_stats_select(times_s, 1, time_count, (time_count - 1) / 2) };
        g_array_append_val(points, point);
        size_bytes = find_next_size(runs, run_count, size_bytes * 1.01);
    }
    const int point_count = (int)points->len;
    return (BenchmarkSeries){ runs->series.benchmark,
                              { point_count, (CurvePoint *)g_array_free(points, false) } };
}

GArray *repetitions_merge(GArray *runs, GError **error)
{
    g_autoptr(GArray) merged = g_array_new(false, false, sizeof(BenchmarkSeries));
    g_array_set_clear_func(merged, clear_series);
    g_array_sort(runs, compare_runs);
    const BenchmarkRun *first = (const BenchmarkRun *)runs->data, *end = first + runs->len;
    for (int run_count; first < end; first += run_count) {
        if (runs->len > MAX_RUN_COUNT || merged->len == MAX_BENCHMARK_COUNT) {
            diag_fail(error, "too many runs; the limit is %d, of %d different benchmarks",
                      MAX_RUN_COUNT, MAX_BENCHMARK_COUNT);
            return nullptr;
        }
        for (run_count = 1; first + run_count < end && compare_runs(first, first + run_count) == 0;)
            run_count++;
        if (!check_consistency(first, run_count, error))
            return nullptr;
        const BenchmarkSeries series = merge_runs(first, run_count);
        g_array_append_val(merged, series);
    }
    return g_steal_pointer(&merged);
}
