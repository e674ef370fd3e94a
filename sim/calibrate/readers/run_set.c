#include "sim/calibrate/readers/run_set.h"

#include <math.h>

static constexpr double MAX_MESSAGE_BYTES = 0x1p40;
static constexpr double MIN_TIME_S = 1e-9;
static constexpr double MAX_TIME_S = 1000;

static void clear_run(void *data)
{
    BenchmarkRun *run = data;
    g_free(run->series.times_s.points);
    g_free(run->source_location);
}

RunSet *run_set_new(void)
{
    RunSet *set = g_new0(RunSet, 1);
    set->runs = g_array_new(false, false, sizeof(BenchmarkRun));
    g_array_set_clear_func(set->runs, clear_run);
    set->unused = g_ptr_array_new_with_free_func(g_free);
    return set;
}

void run_set_free(RunSet *set)
{
    g_array_unref(set->runs);
    g_ptr_array_unref(set->unused);
    g_free(set);
}

void run_set_add_run(RunSet *set, Benchmark benchmark, const GArray *points, const char *location,
                     bool may_differ)
{
    const Curve times_s = { (int)points->len,
                            g_memdup2(points->data, points->len * sizeof(CurvePoint)) };
    const BenchmarkRun run = { { benchmark, times_s }, g_strdup(location), may_differ };
    g_array_append_val(set->runs, run);
}

void run_set_report_unused(RunSet *set, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_ptr_array_add(set->unused, g_strdup_vprintf(format, arguments));
    va_end(arguments);
}

bool run_point_is_plausible(CurvePoint point)
{
    return point.bytes >= 0 && point.bytes <= MAX_MESSAGE_BYTES &&
           point.bytes == floor(point.bytes) && point.value >= MIN_TIME_S &&
           point.value <= MAX_TIME_S;
}

double run_parse_number(const char *text)
{
    if (!text || !*text)
        return NAN;
    g_autofree char *decimal = g_strdelimit(g_strdup(text), ",", '.');
    char *end;
    const double value = g_ascii_strtod(decimal, &end);
    return *end ? NAN : value;
}

bool run_is_valid_count(double value, int limit)
{
    return value >= 1 && value <= limit && value == floor(value);
}

bool run_place_benchmark(Benchmark *benchmark, int node_count)
{
    if (node_count > 1)
        return true;
    const bool is_latency = benchmark->kind == BENCHMARK_LATENCY;
    if (!is_latency && (benchmark->kind > BENCHMARK_BANDWIDTH || benchmark->pair_count > 1))
        return false;
    benchmark->kind = is_latency ? BENCHMARK_SHM_LATENCY : BENCHMARK_SHM_BANDWIDTH;
    return true;
}

const char *run_find_collective(const char *name)
{
    static const char *const names[] = { "allgather", "allgatherv", "allreduce", "alltoall",
                                         "alltoallv", "barrier",    "bcast",     "gather",
                                         "gatherv",   "reduce",     "scatter",   "scatterv" };
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++)
        if (g_ascii_strcasecmp(name, names[i]) == 0)
            return g_intern_static_string(names[i]);
    return nullptr;
}

char *run_format_name(const Benchmark *benchmark)
{
    static const char *const names[] = {
        [BENCHMARK_LATENCY] = "osu_latency or PingPong",
        [BENCHMARK_MULTI_PAIR] = "osu_mbw_mr",
        [BENCHMARK_BANDWIDTH] = "osu_bw",
        [BENCHMARK_BIDIRECTIONAL] = "osu_bibw",
        [BENCHMARK_SHM_LATENCY] = "latency inside a node",
        [BENCHMARK_SHM_BANDWIDTH] = "bandwidth inside a node",
        [BENCHMARK_SENDRECV] = "sendrecv",
        [BENCHMARK_THREAD_RATE] = "rate",
        [BENCHMARK_THREAD_LATENCY] = "osu_latency_mt",
        [BENCHMARK_TRIAD] = "STREAM Triad",
        [BENCHMARK_RESIDENT_MEMORY] = "resident memory",
    };
    GString *name =
        g_string_new(benchmark->collective ? benchmark->collective : names[benchmark->kind]);
    if (benchmark->kind == BENCHMARK_MULTI_PAIR)
        g_string_append_printf(name, ", %d pair%s", benchmark->pair_count,
                               benchmark->pair_count > 1 ? "s" : "");
    if (benchmark->node_count > 0)
        g_string_append_printf(name, ", %d x %d ranks", benchmark->node_count, benchmark->ppn);
    if (benchmark->thread_count > 0)
        g_string_append_printf(name, ", %d thread%s", benchmark->thread_count,
                               benchmark->thread_count > 1 ? "s" : "");
    if (benchmark->context_count > 0)
        g_string_append_printf(name, " on %d", benchmark->context_count);
    if (benchmark->window_size > 1 && benchmark->window_size != DEFAULT_WINDOW_SIZE)
        g_string_append_printf(name, ", window %d", benchmark->window_size);
    return g_string_free(name, false);
}
