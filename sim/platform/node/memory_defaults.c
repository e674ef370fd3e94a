#include "sim/platform/node/memory_defaults.h"

/* Typical of the server processors in Kerncraft's machine files. */
static constexpr double L3_BYTES_PER_CORE = 1.5 * (1 << 20);
static constexpr double SINGLE_CORE_L3_BYTES_PER_S = 24e9;
static constexpr double SINGLE_CORE_MEMORY_BYTES_PER_S = 12e9;
static constexpr double SATURATED_L3_BYTES_PER_S_PER_CORE = 18e9;
static constexpr double SATURATED_MEMORY_BYTES_PER_S_PER_CORE = 3.5e9;
static constexpr double MIN_SATURATED_BYTES_PER_S = 24e9;

static void set_default(NodeType *node_type, const char *name, double value, Unit unit)
{
    PropertySetting *setting = settings_find(node_type->settings, name);
    if (!setting->text)
        setting->text = setting_format_quantity(value, unit);
}

static double get_default_memory_bandwidth(const NodeType *node_type, int numa_core_count)
{
    if (settings_find(node_type->settings, "node/saturating-cores")->source != SOURCE_DEFAULT)
        return SINGLE_CORE_MEMORY_BYTES_PER_S * node_type->values.params.saturating_core_count;
    return MAX(MIN_SATURATED_BYTES_PER_S, SATURATED_MEMORY_BYTES_PER_S_PER_CORE * numa_core_count);
}

void memory_defaults_apply(NodeType *node_type)
{
    const Topology *topology = node_type->topology;
    const int numa_core_count = topology->numas[0].count;
    set_default(node_type, "node/l3-cache", L3_BYTES_PER_CORE * topology_count_l3_cores(topology),
                UNIT_BYTES);
    set_default(node_type, "node/l3-bandwidth",
                MAX(MIN_SATURATED_BYTES_PER_S, SATURATED_L3_BYTES_PER_S_PER_CORE * numa_core_count),
                UNIT_BANDWIDTH);
    set_default(node_type, "node/memory-bandwidth",
                get_default_memory_bandwidth(node_type, numa_core_count), UNIT_BANDWIDTH);
}

/* The core count of a single value is 0. */
static void complete_table(Curve *table, double single_core_bytes_per_s)
{
    const CurvePoint first = table->points[0];
    if (first.bytes == 1)
        return;
    double saturating_core_count = MAX(1, first.value / single_core_bytes_per_s);
    if (first.bytes > 1)
        saturating_core_count = MIN(saturating_core_count, first.bytes);

    Curve completed = { .points = g_new(CurvePoint, table->point_count + 2) };
    completed.points[completed.point_count++] =
        (CurvePoint){ 1, first.value / saturating_core_count };
    if (saturating_core_count > 1)
        completed.points[completed.point_count++] =
            (CurvePoint){ saturating_core_count, first.value };
    for (int i = 0; i < table->point_count; i++)
        if (table->points[i].bytes > saturating_core_count)
            completed.points[completed.point_count++] = table->points[i];
    g_free(table->points);
    *table = completed;
}

void memory_defaults_complete_tables(MemorySystemParams *params)
{
    complete_table(&params->l3_bandwidth, SINGLE_CORE_L3_BYTES_PER_S);
    complete_table(&params->memory_bandwidth, SINGLE_CORE_MEMORY_BYTES_PER_S);
}
