#include "sim/calibrate/collectives/measured_rows.h"

#include <math.h>

#include "sim/mpi/coll/collectives.h"

static constexpr size_t MAX_STEP_COUNT = 1 << 21;

/* A library's better algorithm for a larger size seldom gains this much. */
static constexpr double OUTLIER_RATIO = 1.8;

int measured_rows_get_octave(double size_bytes)
{
    return size_bytes < 1 ? 0 : (int)lround(log2(size_bytes));
}

static int compare_rows(const void *left, const void *right)
{
    const MeasuredRow *a = left, *b = right;
    return a->octave != b->octave ? a->octave - b->octave : a->series_index - b->series_index;
}

static void clear_row(void *data)
{
    MeasuredRow *row = data;
    g_clear_pointer(&row->pattern, pattern_free);
    g_clear_pointer(&row->start_times_s, g_rc_box_release);
}

RecordedPattern *measured_row_record_pattern(const InferenceInput *input, const MeasuredRow *row,
                                             const CollAlgorithm *candidate, double max_send_count)
{
    RecordedPattern *pattern = pattern_new(
        input->policy, row->call, pattern_choose(input->policy, row->call, candidate).algorithm,
        (PatternLimits){ max_send_count, MAX_STEP_COUNT });
    if (pattern)
        pattern->active_count = MAX(pattern->active_count, row->barrier_sender_count);
    return pattern;
}

/* The benchmarks time each call from a barrier, which the ranks do not leave together. */
static double *compute_start_times(const InferenceInput *input, CollectiveCall call,
                                   int *sender_count)
{
    call.collective = &coll_barrier;
    call.size_bytes = 0;
    const PatternChoice choice = pattern_choose(input->policy, call, nullptr);
    g_autoptr(RecordedPattern) pattern = pattern_new(input->policy, call, choice.algorithm,
                                                     (PatternLimits){ INFINITY, MAX_STEP_COUNT });
    if (!pattern)
        return nullptr;
    *sender_count = pattern->sender_count;
    g_autofree double *times_s =
        estimator_compute_end_times(input->cluster, pattern, &choice.factors);
    return g_rc_box_dup(collective_call_count_ranks(call) * sizeof *times_s, times_s);
}

/* Returns the ratio of the time at `index` of `times_s` to the least time at that or a larger size.
 * A call seldom takes longer than one with more data, unless something interfered. */
static double compute_excess_ratio(const Curve *times_s, int index)
{
    double bound_s = INFINITY;
    for (int i = index; i < times_s->point_count; i++)
        bound_s = fmin(bound_s, times_s->points[i].value);
    return times_s->points[index].value / bound_s;
}

static void add_series_rows(const InferenceInput *input, int series_index, GArray *rows)
{
    const BenchmarkSeries *series = &input->range.first[series_index];
    CollectiveCall call = { .collective = input->collective,
                            .node_count = series->benchmark.node_count,
                            .ppn = series->benchmark.ppn };
    int barrier_sender_count = 0;
    double *start_times_s = compute_start_times(input, call, &barrier_sender_count);
    int outlier_count = 0;
    for (int i = 0; i < series->times_s.point_count; i++) {
        const CurvePoint point = series->times_s.points[i];
        call.size_bytes = (size_t)point.bytes;
        const MeasuredRow row = {
            .call = call,
            .series_index = series_index,
            .octave = measured_rows_get_octave(point.bytes),
            .time_s = point.value,
            .excess_ratio = compute_excess_ratio(&series->times_s, i),
            .start_times_s = start_times_s ? g_rc_box_acquire(start_times_s) : nullptr,
            .barrier_sender_count = barrier_sender_count,
        };
        outlier_count += row.excess_ratio > OUTLIER_RATIO;
        g_array_append_val(rows, row);
    }
    g_clear_pointer(&start_times_s, g_rc_box_release);
    if (outlier_count > 0) {
        g_autofree char *reason = g_strdup_printf(
            "for other node counts, %d times that are over %g times that of a larger size",
            outlier_count, OUTLIER_RATIO);
        calibration_report_unused(input->calibration, series, reason);
    }
}

GArray *measured_rows_collect(const InferenceInput *input)
{
    GArray *rows = g_array_new(false, false, sizeof(MeasuredRow));
    g_array_set_clear_func(rows, clear_row);
    for (int i = 0; i < input->range.count; i++)
        add_series_rows(input, i, rows);
    g_array_sort(rows, compare_rows);
    return rows;
}

/* The aim is to predict many nodes, so the runs on the most nodes count most. On one node,
 * libraries gather and exchange blocks by other algorithms. */
static double get_relative_noise(const InferenceInput *input, CollectiveCall call)
{
    const int max_node_count = input->range.first[input->range.count - 1].benchmark.node_count;
    if (call.node_count >= MIN(max_node_count, 4))
        return 0.05;
    return call.node_count > 1 ? 0.1 : collective_call_has_vector(call) ? 0.25 : 0.6;
}

FactorSample measured_row_create_sample(const InferenceInput *input, const MeasuredRow *row,
                                        const RecordedPattern *pattern, const CostFactors *factors)
{
    const double outlier_ratio = row->excess_ratio > OUTLIER_RATIO ? row->excess_ratio : 1;
    return (FactorSample){ { 0, -1 },
                           estimator_compute_terms(input->cluster, pattern, factors,
                                                   row->start_times_s),
                           row->time_s / outlier_ratio,
                           get_relative_noise(input, row->call) + log(outlier_ratio) };
}
