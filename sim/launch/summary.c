#include "sim/launch/summary.h"

#include "sim/results/activity.h"
#include "sim/results/format.h"
#include "sim/results/profile/profile_text.h"

static UnitsText format_count_at_path(const json_t *result, const char *path, const char *noun)
{
    return format_count_with_noun(result_get_number(result, path), noun);
}

static void print_ranks(const json_t *result, FILE *stream)
{
    fprintf(stream, "  ranks        %s, %s, %s on %s\n",
            format_count_at_path(result, "ranks.processes", "process").text,
            format_count_at_path(result, "ranks.threads", "thread").text,
            format_count_at_path(result, "ranks.endpoints", "endpoint").text,
            format_count_at_path(result, "ranks.contexts", "context").text);
    if (result_has_thread_mismatch(result))
        fprintf(stream, "  threads      the program used %s, not the %s that it was allocated\n",
                format_count(result_get_number(result, "ranks.threads")).text,
                format_count(result_get_allocated_thread_count(result)).text);

    const int requested_endpoint_count = (int)result_get_number(result, "config.endpoints");
    if (result_has_string(result, "endpoints_use", "what-if"))
        fprintf(stream,
                "  what-if      the program creates no endpoints, so each %s was charged to one of "
                "%d contexts\n",
                result_get_string(result, "config.context_per"), requested_endpoint_count);
    if (result_has_string(result, "endpoints_use", "not-applicable"))
        fprintf(stream, "  what-if      -e %d does not apply: " FORMAT_WHAT_IF_NOT_APPLICABLE "\n",
                requested_endpoint_count);
    if (result_get_bool(result, "library.exceeds_limit"))
        fprintf(
            stream,
            "  what-if      a process had %s, but the real MPI library gives one at most %.0f\n",
            format_count_at_path(result, "library.contexts_per_process", "context").text,
            result_get_number(result, "library.context_limit"));
}

static void print_computation(const json_t *result, FILE *stream)
{
    const double total_s = result_get_number(result, "compute.total_s");
    const double core_s = result_get_number(result, "compute.core_s");
    if (total_s == 0)
        return;
    fprintf(stream,
            "\n  computation  %.0f%% limited by memory or shared cores; %.0f%% uninstrumented "
            "and timed on the host",
            100 * MAX(0, 1 - core_s / total_s),
            100 * result_get_number(result, "compute.timed_s") / total_s);
    const json_t *fraction = json_object_get(json_object_get(result, "config"), "memory_bound");
    if (json_is_number(fraction))
        fprintf(stream, "; " FORMAT_MEMORY_BOUND, 100 * json_number_value(fraction));
}

static void print_time(const json_t *result, FILE *stream)
{
    fprintf(stream, "  time         %s: %s of start-up, then %s",
            format_result_time(result, "time_s").text, format_result_time(result, "startup_s").text,
            units_format(result_get_post_startup_s(result), UNIT_TIME).text);
    if (result_get_number(result, "region_s") > 0)
        fprintf(stream, ", with %s in the MPI_Pcontrol region",
                format_result_time(result, "region_s").text);
    if (result_has_string(result, "config.compute", "none"))
        fputs("; computation is not counted", stream);
    else
        print_computation(result, stream);

    const char *separator = "\n  spent        ";
    for (int i = 0; i < ACTIVITY_COUNT; i++) {
        const double percent = activity_get_percent(result, &activities[i]);
        if (percent == 0)
            continue;
        fprintf(stream, "%s%.0f%% %s", separator, percent, activities[i].phrase);
        separator = ", ";
    }
    fputc('\n', stream);
}

char *summary_format_memory(const json_t *result)
{
    g_autofree char *untouched = g_strdup_printf(
        ", less %s untouched,", format_result_bytes(result, "memory.untouched_bytes").text);
    return g_strdup_printf(
        "%s on the node with the highest peak, which%s %s %s (full wiring: %s, connectionless: %s)",
        format_result_bytes(result, "memory.node_peak_bytes").text,
        result_has_untouched_memory(result) ? untouched : "",
        result_get_bool(result, "memory.fits") ? "fits in" : "DOES NOT FIT in",
        format_result_bytes(result, "memory.ram_bytes").text,
        format_result_bytes(result, "memory.full_bytes").text,
        format_result_bytes(result, "memory.connectionless_bytes").text);
}

static void print_memory(const json_t *result, FILE *stream)
{
    g_autofree char *memory = summary_format_memory(result);
    fprintf(stream, "  memory       %s\n", memory);
    for (MemoryCategory part = 0; part < MEMORY_CATEGORY_COUNT; part++)
        if (result_get_memory_part_bytes(result, part) > 0)
            fprintf(stream, "             %10s  %s\n",
                    units_format(result_get_memory_part_bytes(result, part), UNIT_BYTES).text,
                    format_memory_part(part));
    if (result_get_number(result, "memory.connection_count") > 0)
        fprintf(stream, "  connections  %s on that node, of which %s used (%s wiring)\n",
                format_count(result_get_number(result, "memory.connection_count")).text,
                format_count(result_get_number(result, "memory.connections_used")).text,
                result_get_string(result, "memory.resolved_wiring"));
}

void summary_print(const json_t *result, FILE *stream)
{
    fprintf(stream, "epsim: %s on %s: %s x %s x %s\n", result_get_string(result, "status"),
            result_get_string(result, "config.platform"),
            format_count_at_path(result, "config.nodes", "node").text,
            format_count_at_path(result, "config.ppn", "process").text,
            format_count_at_path(result, "config.threads", "thread").text);
    print_time(result, stream);
    print_ranks(result, stream);
    fprintf(stream, "  messages     %s, totalling %s\n",
            format_count(result_get_number(result, "messages.count")).text,
            format_result_bytes(result, "messages.bytes").text);
    print_memory(result, stream);
    profile_print_summary(result, stream);
}
