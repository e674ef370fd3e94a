#include "models/calibration/fit_contention.h"

#include <glib.h>
#include <gsl/gsl_statistics_double.h>
#include <math.h>

#include "models/calibration/solver.h"

/* The second context causes most of the slowdown. Without a two-pair series, its factor is that of
 * the next measured pair count, capped at MAX_TWO_CONTEXT_FACTOR, or DEFAULT_TWO_CONTEXT_FACTOR if
 * no count was measured. */
static constexpr double DEFAULT_TWO_CONTEXT_FACTOR = 1.03;
static constexpr double MAX_TWO_CONTEXT_FACTOR = 1.07;

/* Pairs that reach this fraction of a single pair's rate are limited by their cores. */
static constexpr double MIN_CORE_BOUND_EFFICIENCY = 0.8;

static bool is_contention_series(const BenchmarkSeries *series)
{
    return series->benchmark.pair_count > 1 &&
           series->times_s.points[0].bytes <= FIT_SHORT_MESSAGE_BYTES;
}

typedef struct {
    const NetworkParams *network;
    const BenchmarkSeries *series;
    CurvePoint factor;
} ContentionProblem;

/* Returns the median over short messages of predicted time / measured time, minus 1. */
static double compute_residual(double factor, void *data)
{
    ContentionProblem *problem = data;
    const BenchmarkSeries *series = problem->series;
    problem->factor.value = factor;
    double ratios[FIT_SHORT_MESSAGE_BYTES + 1];
    int point_count = 0;
    for (; point_count < series->times_s.point_count &&
           series->times_s.points[point_count].bytes <= FIT_SHORT_MESSAGE_BYTES;
         point_count++) {
        const CurvePoint *point = &series->times_s.points[point_count];
        ratios[point_count] =
            benchmark_predict_time(problem->network, &series->benchmark, (size_t)point->bytes) /
            point->value;
    }
    return gsl_stats_median(ratios, 1, point_count) - 1;
}

/* Returns the constant value of `contention`, a curve in `network`, that reproduces `series`. */
static double solve_factor(NetworkParams *network, Curve *contention, const BenchmarkSeries *series)
{
    ContentionProblem problem = { network, series, { 0, 1 } };
    *contention = (Curve){ 1, &problem.factor };
    const double factor = solver_find_root(compute_residual, &problem, 0.5, 100);
    *contention = (Curve){ 0 };
    return factor;
}

static void add_point(GArray *known_points, int context_count, double factor)
{
    const CurvePoint point = { context_count, factor };
    if (g_array_index(known_points, CurvePoint, known_points->len - 1).bytes < context_count)
        g_array_append_val(known_points, point);
}

static GArray *create_known_points(void)
{
    GArray *known_points = g_array_new(false, false, sizeof(CurvePoint));
    return g_array_append_vals(known_points, &(CurvePoint){ 1, 1 }, 1);
}

/* Samples `known_points` at powers of two into `points`, interpolating linearly in the logarithm of
 * the context count. */
static Curve tabulate_points(const GArray *known_points, CurvePoint *points)
{
    const CurvePoint *low = (const CurvePoint *)known_points->data,
                     *last = low + known_points->len - 1;
    int point_count = 0;
    for (; point_count < MAX_CONTENTION_POINTS - 1 && ldexp(1, point_count) < last->bytes;
         point_count++) {
        const double context_count = ldexp(1, point_count);
        while (low[1].bytes <= context_count)
            low++;
        const double weight = log(context_count / low->bytes) / log(low[1].bytes / low->bytes);
        points[point_count] =
            (CurvePoint){ context_count, low->value + weight * (low[1].value - low->value) };
    }
    points[point_count] = *last;
    return (Curve){ point_count + 1, points };
}

static double compute_short_message_gap(const BenchmarkSeries *series)
{
    return series_compute_gap(series, FIT_SHORT_MESSAGE_BYTES / 2);
}

/* Returns the multi-pair series with the highest message rate, or nullptr if there is none. */
static const BenchmarkSeries *find_fastest_series(const Measurements *measurements)
{
    const BenchmarkSeries *best = nullptr;
    for (const BenchmarkSeries *series = measurements->series;
         series < measurements->series + measurements->series_count; series++)
        if (is_contention_series(series) &&
            (!best || compute_short_message_gap(series) < compute_short_message_gap(best)))
            best = series;
    return best;
}

static bool is_core_bound(const NetworkParams *network, const Measurements *measurements,
                          const BenchmarkSeries *series)
{
    const BenchmarkSeries *best = find_fastest_series(measurements);
    if (series->benchmark.pair_count < best->benchmark.pair_count &&
        compute_short_message_gap(series) > 1.5 * compute_short_message_gap(best))
        return true;
    return compute_residual(1, &(ContentionProblem){ network, series, { 0, 1 } }) >=
           MIN_CORE_BOUND_EFFICIENCY - 1;
}

bool fit_core_contention(NetworkParams *network, const Measurements *measurements,
                         CurvePoint *points)
{
    g_autoptr(GArray) known_points = create_known_points();
    for (int i = 0; measurements->has_single_pair && i < measurements->series_count; i++) {
        const BenchmarkSeries *series = &measurements->series[i];
        if (!is_contention_series(series) || !is_core_bound(network, measurements, series))
            continue;
        const double factor = solve_factor(network, &network->node.mpi.contention, series);
        add_point(known_points, 2,
                  series->benchmark.pair_count == 2 ? factor
                                                    : fmin(factor, MAX_TWO_CONTEXT_FACTOR));
        add_point(known_points, series->benchmark.pair_count, factor);
    }
    const bool is_measured = known_points->len > 1;
    add_point(known_points, 2, DEFAULT_TWO_CONTEXT_FACTOR);
    network->node.mpi.contention = tabulate_points(known_points, points);
    return is_measured;
}

void fit_nic_contention(NetworkParams *network, const Measurements *measurements,
                        CurvePoint *points)
{
    const BenchmarkSeries *best = find_fastest_series(measurements);
    if (!best)
        return;
    g_autoptr(GArray) known_points = create_known_points();
    add_point(known_points, best->benchmark.pair_count, 1);
    for (const BenchmarkSeries *series = best;
         series < measurements->series + measurements->series_count; series++)
        if (is_contention_series(series) &&
            compute_short_message_gap(series) > 1.05 * compute_short_message_gap(best))
            add_point(known_points, series->benchmark.pair_count,
                      fmax(1, solve_factor(network, &network->node.nic.contention, series)));
    if (known_points->len > 2)
        network->node.nic.contention = tabulate_points(known_points, points);
}
