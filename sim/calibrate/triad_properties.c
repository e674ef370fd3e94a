/* Converts STREAM Triad's bandwidths to tables by the active cores of one NUMA node. The threads
 * are assumed to be bound to consecutive cores. */
#include <math.h>

#include "sim/calibrate/stages.h"

typedef enum { LEVEL_L2, LEVEL_L3, LEVEL_MEMORY } CacheLevel;

/* Arrays are served by the smallest level that holds them, among the caches of the cores in use. */
static CacheLevel find_level(const NodeType *node_type, int thread_count, double size_bytes)
{
    const MemorySystemParams *memory = &node_type->values.params.memory_system;
    const Topology *topology = node_type->topology;
    const int l3_count =
        MAX(1, topology->cores[MIN(thread_count, topology->core_count) - 1].l3 + 1);
    const double l2_bytes = (double)memory->l2_bytes * thread_count;
    if (size_bytes <= l2_bytes)
        return LEVEL_L2;
    return size_bytes <= (double)memory->l3_bytes * l3_count ? LEVEL_L3 : LEVEL_MEMORY;
}

/* Returns the bandwidth of the largest size of `series` that `level` serves, or 0. */
static double find_bandwidth(const NodeType *node_type, const BenchmarkSeries *series,
                             CacheLevel level)
{
    for (int i = series->times_s.point_count; i-- > 0;) {
        const CurvePoint *point = &series->times_s.points[i];
        if (find_level(node_type, series->benchmark.thread_count, point->bytes) == level)
            return point->bytes / point->value;
    }
    return 0;
}

/* A run on several NUMA nodes gives the bandwidth of a full one, unless a smaller run has. Returns
 * true if any run measured `level`. */
static bool fit_level(Calibration *calibration, const NodeType *node_type, SeriesRange range,
                      CacheLevel level, const char *name)
{
    const int numa_core_count = node_type->topology->core_count / node_type->topology->numa_count;
    g_autoptr(GString) table = g_string_new(nullptr);
    for (int i = 0, previous_count = 0; i < range.count; i++) {
        const int thread_count =
            MIN(range.first[i].benchmark.thread_count, node_type->topology->core_count);
        const int core_count = MIN(thread_count, numa_core_count);
        const double bytes_per_s =
            find_bandwidth(node_type, &range.first[i], level) * core_count / thread_count;
        if (bytes_per_s == 0)
            continue;
        if (core_count == previous_count) {
            calibration_report_unused(calibration, &range.first[i],
                                      "a run with fewer threads already fills one NUMA node");
            continue;
        }
        g_string_append_printf(table, "%s%d:%s", table->len ? " " : "", core_count,
                               units_serialize(bytes_per_s, UNIT_BANDWIDTH, 4).text);
        previous_count = core_count;
    }
    if (table->len > 0)
        calibration_set_text(calibration, name, table->str);
    return table->len > 0;
}

void calibration_fit_triad(Calibration *calibration)
{
    const SeriesRange range = calibration_get_series(calibration, BENCHMARK_TRIAD, BENCHMARK_TRIAD);
    g_autoptr(NodeType) node_type = calibration_create_node_type(calibration);
    if (range.count > 0)
        calibration_add_comment(calibration, "From STREAM Triad, by active cores in one NUMA node");
    for (int i = 0; i < range.count; i++)
        if (find_bandwidth(node_type, &range.first[i], LEVEL_L2) > 0)
            calibration_report_unused(calibration, &range.first[i],
                                      "arrays that fit in node/l2-cache measure no shared level");
    calibration_report_assumption(
        calibration,
        fit_level(calibration, node_type, range, LEVEL_MEMORY, "node/memory-bandwidth"),
        "node/memory-bandwidth: add STREAM with arrays larger than node/l3-cache");
    calibration_report_assumption(
        calibration, fit_level(calibration, node_type, range, LEVEL_L3, "node/l3-bandwidth"),
        "node/l3-bandwidth: add STREAM with arrays that fit in node/l3-cache");
}
