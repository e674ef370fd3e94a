#include "sim/report/terminal_report.h"

#include <math.h>
#include <stdint.h>
#include <string.h>

#include "sim/base/diag.h"
#include "sim/report/table.h"

static constexpr int MAX_SKIPPED_PRINTED = 6;
static constexpr int MAX_WARNING_COUNT = 10;
static constexpr int MAX_FAILURES_WITH_OUTPUT = 3;
static constexpr int OUTPUT_TAIL_LINE_COUNT = 12;

static void print_lines(const json_t *lines, FILE *stream)
{
    for (size_t i = 0; i < json_array_size(lines); i++)
        fprintf(stream, "%s%s\n", i ? "" : "\n", result_get_string_at(lines, i));
}

static void print_skipped_points(const json_t *skipped, FILE *stream)
{
    const size_t skipped_count = json_array_size(skipped);
    for (size_t i = 0; i < MIN(skipped_count, MAX_SKIPPED_PRINTED); i++)
        fprintf(stream, "%sSkipped %s: %s\n", i ? "" : "\n",
                result_get_string(json_array_get(skipped, i), "label"),
                result_get_string(json_array_get(skipped, i), "reason"));
    if (skipped_count > MAX_SKIPPED_PRINTED)
        fprintf(stream, "Skipped %zu more, which --json and --report list.\n",
                skipped_count - MAX_SKIPPED_PRINTED);
}

void terminal_report_print(const json_t *document, FILE *stream)
{
    g_autoptr(ResultTable) table = table_new(document, false);
    table_print(table, stream);
    print_lines(json_object_get(document, "notes"), stream);
    print_skipped_points(json_object_get(document, "skipped"), stream);
    print_lines(result_get_value(document, "verdict.text"), stream);
    fflush(stream);
}

void terminal_report_print_warnings(const json_t *document)
{
    static const char prefix[] = "epsim: ";
    const json_t *points = json_object_get(document, "points");
    g_autoptr(GHashTable) seen_lines =
        g_hash_table_new_full(g_str_hash, g_str_equal, g_free, nullptr);
    for (size_t i = 0; i < json_array_size(points); i++) {
        const json_t *point = json_array_get(points, i);
        g_auto(GStrv) lines = g_strsplit(result_get_string(point, "output.stderr"), "\n", -1);
        for (char **line = lines; *line && result_get_value(point, "rank"); line++)
            if (g_str_has_prefix(*line, prefix) && g_hash_table_add(seen_lines, g_strdup(*line)) &&
                g_hash_table_size(seen_lines) <= MAX_WARNING_COUNT)
                diag_print("%s: %s", result_get_string(point, "label"), *line + strlen(prefix));
    }
}

static void print_output_tail(const char *output)
{
    g_autofree char *text = g_strchomp(g_strdup(output));
    g_auto(GStrv) lines = g_strsplit(text, "\n", -1);
    const guint line_count = g_strv_length(lines);
    for (guint i = line_count - MIN(line_count, OUTPUT_TAIL_LINE_COUNT); i < line_count; i++)
        fprintf(stderr, "    %s\n", lines[i]);
}

int terminal_report_print_failures(const json_t *document)
{
    const json_t *points = json_object_get(document, "points");
    int first_exit_status = 0, failure_count = 0;
    for (size_t i = 0; i < json_array_size(points); i++) {
        const json_t *point = json_array_get(points, i);
        if (result_get_value(point, "rank"))
            continue;
        const int exit_status = (int)fmin(fabs(result_get_number(point, "exit_status")), UINT8_MAX);
        if (result_is_ok(point))
            diag_print("%s has no score: its result lacks %s", result_get_string(point, "label"),
                       result_get_string(document, "ranking.by"));
        else
            diag_print("%s ended with status %d (%s): %s", result_get_string(point, "label"),
                       exit_status, result_get_string(point, "status"),
                       result_get_string(point, "command"));
        if (++failure_count <= MAX_FAILURES_WITH_OUTPUT) {
            print_output_tail(result_get_string(point, "output.stdout"));
            print_output_tail(result_get_string(point, "output.stderr"));
        }
        if (first_exit_status == 0)
            first_exit_status = exit_status ? exit_status : EXIT_BAD_INPUT;
    }
    return first_exit_status;
}
