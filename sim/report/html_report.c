#include "sim/report/html_report.h"

#include <math.h>

#include "sim/report/charts/document_charts.h"
#include "sim/report/html.h"
#include "sim/report/memory_verdict.h"
#include "sim/report/node_views.h"
#include "sim/report/table.h"
#include "sim/results/format.h"

static const unsigned char style_sheet[] = {
#embed "../../traces/page/common.css" suffix(, )
#embed "html_report.css" suffix(, 0)
};

static const unsigned char script[] = {
#embed "../../traces/page/common.js" suffix(, )
#embed "html_report.js" suffix(, 0)
};

static void append_list(GString *html, const char *css_class, const json_t *items)
{
    if (json_array_size(items) == 0)
        return;
    html_append_escaped(html, "<ul class='%s'>\n", css_class);
    for (size_t i = 0; i < json_array_size(items); i++)
        html_append_escaped(html, "<li>%s</li>\n", result_get_string_at(items, i));
    g_string_append(html, "</ul>\n");
}

static void append_table_row(GString *html, const ResultTable *table, size_t row_index)
{
    const json_t *point = json_array_get(table->points, row_index);
    const bool is_invalid = !result_is_ok(point) || !result_get_bool(point, "memory.fits");
    html_append_escaped(html, "<tr class='%s' title='%s'>",
                        is_invalid                            ? "invalid"
                        : result_get_bool(point, "rank.best") ? "best"
                                                              : "",
                        result_get_string(point, "command"));
    for (guint i = 0; i < table->columns->len; i++) {
        const TableCell *cell = &g_array_index(table->columns, TableColumn, i).cells[row_index];
        if (isnan(cell->sort_key))
            html_append_escaped(html, "<td>%s</td>", cell->text);
        else
            html_append_escaped(html, "<td data-sort-key='%.15g'>%s</td>", cell->sort_key,
                                cell->text);
    }
    g_string_append(html, "</tr>\n");
}

static void append_table(GString *html, const json_t *document)
{
    g_autoptr(ResultTable) table = table_new(document, true);
    g_string_append(html, "<h2>Points</h2>\n<div class='scroll'><table><thead><tr>");
    for (guint i = 0; i < table->columns->len; i++)
        html_append_escaped(html, "<th><button>%s</button></th>",
                            g_array_index(table->columns, TableColumn, i).heading);
    g_string_append(html, "</tr></thead><tbody>\n");
    for (size_t row_index = 0; row_index < json_array_size(table->points); row_index++)
        append_table_row(html, table, row_index);
    g_string_append(html, "</tbody></table></div>\n");
}

static void append_failures(GString *html, const json_t *points)
{
    const char *heading = "<h2>Failed points</h2>\n";
    for (size_t i = 0; i < json_array_size(points); i++) {
        const json_t *point = json_array_get(points, i);
        if (result_get_value(point, "rank") || !result_get_value(point, "output"))
            continue;
        g_string_append(html, heading);
        heading = "";
        html_append_escaped(
            html, "<details><summary>%s: %s</summary><pre>$ %s\n%s%s</pre></details>\n",
            result_get_string(point, "label"),
            result_is_ok(point) ? "no score" : result_get_string(point, "status"),
            result_get_string(point, "command"), result_get_string(point, "output.stdout"),
            result_get_string(point, "output.stderr"));
    }
}

static void append_skipped_points(GString *html, const json_t *skipped)
{
    if (json_array_size(skipped) == 0)
        return;
    html_append_escaped(html, "<details><summary>%s skipped</summary><ul>\n",
                        format_count_with_noun((double)json_array_size(skipped), "point").text);
    for (size_t i = 0; i < json_array_size(skipped); i++)
        html_append_escaped(html, "<li>%s: %s</li>\n",
                            result_get_string(json_array_get(skipped, i), "label"),
                            result_get_string(json_array_get(skipped, i), "reason"));
    g_string_append(html, "</ul></details>\n");
}

/* Returns the document's command with --report after the command name. The caller frees the string.
 */
static char *format_report_command(const json_t *document)
{
    g_auto(GStrv) words = g_strsplit(result_get_string(document, "command"), " ", 3);
    if (g_strv_length(words) < 2)
        return g_strjoinv(" ", words);
    return g_strchomp(
        g_strdup_printf("%s %s --report %s.html %s", words[0], words[1], words[1], words[2] ?: ""));
}

static void append_provenance(GString *html, const json_t *document)
{
    g_autofree char *command = format_report_command(document);
    html_append_escaped(
        html, "<h2>To reproduce</h2>\n<pre id='command'>%s</pre>\n<ul class='notes'><li>%s</li>\n",
        command, result_get_string(document, "version"));
    g_autoptr(GHashTable) seen_platforms = g_hash_table_new(g_str_hash, g_str_equal);
    const json_t *points = json_object_get(document, "points");
    for (size_t i = 0; i < json_array_size(points); i++) {
        const char *platform = result_get_string(json_array_get(points, i), "config.platform");
        if (g_hash_table_add(seen_platforms, (char *)platform))
            html_append_escaped(html, "<li>Platform: %s</li>\n", platform);
    }
    if (result_get_value(document, "program_sha256"))
        html_append_escaped(html, "<li>Program's SHA-256: %s</li>\n",
                            result_get_string(document, "program_sha256"));
    g_string_append(html, "</ul>\n");
}

/* A view is named by its "nodes", which is 0 for the whole document. */
static void append_view(GString *html, const json_t *document)
{
    html_append_escaped(html, "<section class='view' data-name='nodes=%.0f'>\n",
                        result_get_number(document, "nodes"));
    g_autoptr(json_t) verdict = result_has_string(document, "kind", "memory")
                                    ? memory_verdict_describe(document)
                                    : json_incref(result_get_value(document, "verdict.text"));
    append_list(html, "verdict", verdict);
    g_string_append(html, "<div class='figures'>\n");
    document_charts_append(html, document);
    g_string_append(html, "</div>\n");
    append_table(html, document);
    g_string_append(html, "</section>\n");
}

static void append_views(GString *html, const json_t *document)
{
    g_autoptr(json_t) views = node_views_split_sweep(document);
    const size_t view_count = json_array_size(views);
    if (view_count)
        g_string_append(html, "<nav><button value='nodes=0'>All node counts</button>\n");
    for (size_t i = 0; i < view_count; i++) {
        const double node_count = result_get_number(json_array_get(views, i), "nodes");
        html_append_escaped(html, "<button value='nodes=%.0f'>%s</button>\n", node_count,
                            format_count_with_noun(node_count, "node").text);
    }
    if (view_count)
        g_string_append(html, "</nav>\n");
    append_view(html, document);
    for (size_t i = 0; i < view_count; i++)
        append_view(html, json_array_get(views, i));
}

static char *format_page(const json_t *document)
{
    GString *html = g_string_new("<!DOCTYPE html>\n<html lang='en'><head><meta charset='utf-8'>\n"
                                 "<meta name='viewport' content='width=device-width'>\n"
                                 "<link rel='icon' href='data:,'>\n");
    const char *kind = result_get_string(document, "kind");
    html_append_escaped(html, "<title>epsim %s</title>\n", kind);
    g_string_append_printf(html, "<style>\n%s</style></head><body>\n", style_sheet);
    html_append_escaped(html, "<h1>epsim %s <span>%s</span></h1>\n", kind,
                        result_get_string(document, "program"));
    append_views(html, document);
    append_list(html, "notes", json_object_get(document, "notes"));
    append_skipped_points(html, json_object_get(document, "skipped"));
    append_failures(html, json_object_get(document, "points"));
    append_provenance(html, document);
    g_string_append_printf(html, "<script>\n%s</script></body></html>\n", script);
    return g_string_free(html, false);
}

bool html_report_commit_outputs(CommandOutputs *outputs, const json_t *document, GError **error)
{
    outputs_commit(outputs, document, error);
    if (outputs->report)
        outputs_commit_file(&outputs->report, format_page(document), error);
    return !*error;
}
