#include "sim/results/profile/profile_text.h"

#include "sim/results/format.h"

static constexpr size_t MAX_LINE_COUNT = 5;
static constexpr double MIN_SHOWN_FRACTION = 0.005;

char *profile_format_site(const json_t *site)
{
    const char *call = result_get_string(site, "call");
    return g_strdup_printf("%s%s%s at %s", call, call[0] ? " in " : "",
                           result_get_string(site, "function"),
                           result_get_string(site, "location"));
}

static void print_diagnosis(const json_t *profile, FILE *stream)
{
    const double run_s = result_get_number(profile, "run_s");
    const json_t *findings = json_object_get(profile, "diagnosis");
    size_t i = 0;
    for (; i < MIN(json_array_size(findings), MAX_LINE_COUNT); i++) {
        const json_t *finding = json_array_get(findings, i);
        const double fraction = result_get_number(finding, "gain_s") / run_s;
        if (fraction < MIN_SHOWN_FRACTION)
            break;
        g_autofree char *site = profile_format_site(finding);
        fprintf(stream, "  %-12s %s: %s", i ? "" : "diagnosis", result_get_string(finding, "cause"),
                site);
        if (json_is_integer(json_object_get(finding, "rank")))
            fprintf(stream, " on rank %.0f", result_get_number(finding, "rank"));
        fprintf(stream, " costs %s (%.0f%%)\n", format_result_time(finding, "gain_s").text,
                100 * fraction);
    }
    if (i == 0)
        fprintf(stream, "  diagnosis    no cause costs %g%% of the time after start-up\n",
                100 * MIN_SHOWN_FRACTION);
}

static void print_critical_functions(const json_t *profile, FILE *stream)
{
    const json_t *functions = json_object_get(profile, "functions");
    for (size_t i = 0; i < MIN(json_array_size(functions), MAX_LINE_COUNT); i++) {
        const json_t *function = json_array_get(functions, i);
        if (result_get_number(function, "critical_s") >
            MIN_SHOWN_FRACTION * result_get_number(profile, "run_s"))
            fprintf(stream, "  %-10s %10s  %s\n", i ? "" : "path",
                    format_result_time(function, "critical_s").text,
                    result_get_string(function, "function"));
    }
}

static void print_waiting(const json_t *result, FILE *stream)
{
    static const char *const phrases[][2] = {
        { "late_sender", "late sender" },
        { "late_receiver", "late receiver" },
        { "collective", "wait at a collective" },
        { "parallel_imbalance", "imbalance in parallel regions" },
        { "serial_section", "serial sections" },
        { "thread_sync", "locks and tasks" },
        { "window_lock", "window locks" },
        { "context_lock", "context lock" },
    };
    const double thread_time_s =
        result_get_number(result, "profile.run_s") * result_get_number(result, "ranks.threads");
    const json_t *waiting = result_get_value(result, "profile.waiting_s");
    int count = 0;
    for (size_t i = 0; i < G_N_ELEMENTS(phrases); i++) {
        const double wait_s = result_get_number(waiting, phrases[i][0]);
        if (wait_s > MIN_SHOWN_FRACTION * thread_time_s)
            fprintf(stream, "%s%.0f%% %s", count++ ? ", " : "  waiting      ",
                    100 * wait_s / thread_time_s, phrases[i][1]);
    }
    if (count)
        fputc('\n', stream);
}

static void print_efficiency(const json_t *efficiency, FILE *stream)
{
    fprintf(stream,
            "  efficiency   %.0f%% = load balance %.0f%% x serialization %.0f%% x transfer %.0f%% "
            "x OpenMP %.0f%%\n",
            100 * result_get_number(efficiency, "parallel"),
            100 * result_get_number(efficiency, "load_balance"),
            100 * result_get_number(efficiency, "serialization"),
            100 * result_get_number(efficiency, "transfer"),
            100 * result_get_number(efficiency, "openmp"));
}

static void print_allocation_sites(const json_t *memory, FILE *stream)
{
    const json_t *sites = json_object_get(memory, "sites");
    if (json_array_size(sites) == 0)
        return;
    fprintf(stream, "  heap         %s, of which %s is replicated; threads would save %s\n",
            format_result_bytes(memory, "peak_bytes").text,
            format_result_bytes(memory, "replicated_bytes").text,
            format_result_bytes(memory, "shareable_bytes").text);
    for (size_t i = 0; i < MIN(json_array_size(sites), MAX_LINE_COUNT); i++) {
        const json_t *site = json_array_get(sites, i);
        g_autofree char *name = profile_format_site(site);
        fprintf(stream, "             %10s  %s", format_result_bytes(site, "peak_bytes").text,
                name);
        if (result_get_string(site, "caller")[0])
            fprintf(stream, ", from %s", result_get_string(site, "caller_location"));
        fputs(result_get_number(site, "replicated_bytes") >
                      result_get_number(site, "peak_bytes") / 2
                  ? " (replicated)\n"
                  : "\n",
              stream);
    }
}

void profile_print_summary(const json_t *result, FILE *stream)
{
    const json_t *profile = json_object_get(result, "profile");
    if (!profile)
        return;
    print_allocation_sites(json_object_get(profile, "memory"), stream);
    print_diagnosis(profile, stream);
    print_critical_functions(profile, stream);
    print_waiting(result, stream);
    print_efficiency(json_object_get(profile, "efficiency"), stream);
}
