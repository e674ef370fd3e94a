#include "sim/calibrate/readers/table_title.h"

#include "sim/calibrate/readers/run_set.h"

/* A null pattern means that the suite has no such benchmark. */
static const struct {
    BenchmarkKind kind;
    const char *osu_pattern, *imb_name, *collective;
} titles[] = {
    { BENCHMARK_LATENCY, "(Multi )?Latency", "PingPong", nullptr },
    { BENCHMARK_MULTI_PAIR, "Multi(ple)? (Bandwidth|BW) / Message Rate", "Uniband", nullptr },
    { BENCHMARK_BANDWIDTH, "Bandwidth", nullptr, nullptr },
    { BENCHMARK_BIDIRECTIONAL, "Bi-?Directional Bandwidth", "Biband", nullptr },
    { BENCHMARK_THREAD_LATENCY, "Multi-threaded Latency", nullptr, nullptr },
    { BENCHMARK_SENDRECV, nullptr, "Sendrecv", nullptr },
    { BENCHMARK_COLLECTIVE, "Broadcast Latency", nullptr, "bcast" },
    { BENCHMARK_COLLECTIVE, "All-to-All Personalized Exchange Latency", nullptr, "alltoall" },
    { BENCHMARK_COLLECTIVE, "All-to-Allv Personalized Exchange Latency", nullptr, "alltoallv" },
};

static bool is_matching_title(const char *text, const char *osu_pattern, const char *imb_name)
{
    g_autofree char *osu =
        g_strdup_printf("^OSU MPI(-\\w+)? %s Test", osu_pattern ? osu_pattern : "$");
    g_autofree char *imb = g_strdup_printf("^Benchmarking %s\\s*$", imb_name ? imb_name : "^");
    return g_regex_match_simple(osu, text, G_REGEX_CASELESS, 0) ||
           g_regex_match_simple(imb, text, G_REGEX_CASELESS, 0);
}

/* Both suites otherwise name a collective as MPI does. */
static const char *find_named_collective(const char *text)
{
    g_auto(GStrv) parts = g_regex_split_simple(
        "^(?|OSU MPI(?:-\\w+)? (\\w+) Latency Test|Benchmarking (\\w+)\\s*$)", text, 0, 0);
    return g_strv_length(parts) > 1 ? run_find_collective(parts[1]) : nullptr;
}

bool table_title_parse(const char *text, TableTitle *title)
{
    *title = (TableTitle){ .is_imb = !g_str_has_prefix(text, "OSU"),
                           .has_unknown_pair_count = strstr(text, "Multi Latency") != nullptr };
    for (size_t i = 0; i < G_N_ELEMENTS(titles); i++)
        if (is_matching_title(text, titles[i].osu_pattern, titles[i].imb_name)) {
            title->benchmark = (Benchmark){ .kind = titles[i].kind,
                                            .collective = g_intern_string(titles[i].collective) };
            return true;
        }
    title->benchmark =
        (Benchmark){ .kind = BENCHMARK_COLLECTIVE, .collective = find_named_collective(text) };
    return title->benchmark.collective != nullptr;
}
