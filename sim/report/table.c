#include "sim/report/table.h"

#include <math.h>
#include <string.h>

#include "sim/results/activity.h"
#include "sim/results/format.h"
#include "sim/results/interval.h"

/* Returns the cell for the value at `path`, which must exist in `point`. */
typedef TableCell (*CellFormatter)(const json_t *point, const char *path);

static TableCell make_cell(const char *text, double sort_key)
{
    return (TableCell){ g_strdup(text), sort_key };
}

static TableCell format_label_cell(const json_t *point, const char *path)
{
    const char *suffix = result_has_string(point, "endpoints_use", "what-if") ? " (what-if)"
                         : result_has_string(point, "endpoints_use", "not-applicable")
                             ? " (e unused)"
                             : "";
    return (TableCell){ g_strconcat(result_get_string(point, path), suffix, nullptr),
                        result_get_number(point, "index") };
}

static TableCell format_status_cell(const json_t *point, const char *path)
{
    const bool is_unscored = result_get_value(point, "output") && !result_get_value(point, "rank");
    return make_cell(!result_is_ok(point) ? result_get_string(point, path)
                     : is_unscored        ? "no score"
                                          : "",
                     NAN);
}

static TableCell format_count_cell(const json_t *point, const char *path)
{
    return make_cell(format_count(result_get_number(point, path)).text,
                     result_get_number(point, path));
}

static TableCell format_max_nodes_cell(const json_t *point, const char *path)
{
    const double node_count = result_get_number(point, path);
    return node_count < MEMORY_MAX_NODE_COUNT ? format_count_cell(point, path)
                                              : make_cell("over 1e9", node_count);
}

static TableCell format_time_cell(const json_t *point, const char *path)
{
    return make_cell(format_result_time(point, path).text, result_get_number(point, path));
}

static TableCell format_bytes_cell(const json_t *point, const char *path)
{
    const double size_bytes = result_get_number(point, path);
    return make_cell(size_bytes > 0 ? format_result_bytes(point, path).text : "", size_bytes);
}

static TableCell format_untouched_cell(const json_t *point, const char *path)
{
    return result_has_untouched_memory(point) ? format_bytes_cell(point, path) : make_cell("", 0);
}

static TableCell format_metric_cell(const json_t *point, const char *path)
{
    const double metric = result_get_number(point, path);
    return make_cell(format_metric(metric).text, metric);
}

static TableCell format_ratio_cell(const json_t *point, const char *path)
{
    const double ratio = result_get_number(point, path);
    return make_cell(ratio > 0 ? format_ratio(ratio).text : "", ratio);
}

static TableCell format_spread_cell(const json_t *point, const char *path)
{
    const double score = fabs(result_get_number(point, "rank.score"));
    const double interval_width =
        result_get_number(point, "rank.high") - result_get_number(point, "rank.low");
    const double percent = score > 0 ? 100 * interval_width / score : 0;
    const double run_count = result_get_number(point, path);
    return run_count > 1
               ? (TableCell){ g_strdup_printf("%.0f%% (%.0f)", percent, run_count), percent }
               : make_cell("", NAN);
}

static TableCell format_replayed_cell(const json_t *point, const char *path)
{
    return make_cell(result_get_bool(point, path) ? "yes" : "", NAN);
}

static TableCell format_fits_cell(const json_t *point, const char *path)
{
    return make_cell(result_get_bool(point, path) ? "yes" : "NO", NAN);
}

static TableCell format_percent_cell(const json_t *point, const char *path)
{
    const Activity *activity = activities;
    while (strcmp(activity->path, path) != 0)
        activity++;
    if (activity == &activities[ACTIVITY_STORAGE] && result_get_number(point, path) == 0)
        return make_cell("", 0);
    const double percent = activity_get_percent(point, activity);
    return (TableCell){ g_strdup_printf("%.0f%%", percent), percent };
}

static TableCell format_post_startup_cell(const json_t *point, [[maybe_unused]] const char *path)
{
    const double time_s = result_get_post_startup_s(point);
    return make_cell(units_format(time_s, UNIT_TIME).text, time_s);
}

static TableCell format_interval_cell(const json_t *point, const char *path)
{
    const Unit unit = g_str_has_suffix(path, "_s") ? UNIT_TIME : UNIT_BYTES;
    return make_cell(interval_format(point, path, unit).text, interval_read(point, path).high);
}

static TableCell format_text_cell(const json_t *point, const char *path)
{
    return make_cell(result_get_string(point, path), NAN);
}

static void free_cells(const ResultTable *table, TableCell *cells)
{
    for (size_t row_index = 0; row_index < json_array_size(table->points); row_index++)
        g_free(cells[row_index].text);
    g_free(cells);
}

/* Omits the metrics of failed runs, which are not comparable with those of successful runs. */
static void add_column(ResultTable *table, const char *heading, const char *path,
                       CellFormatter format_cell)
{
    const size_t row_count = json_array_size(table->points);
    const TableColumn column = { heading, g_new0(TableCell, row_count) };
    bool is_empty = format_cell != format_label_cell;
    for (size_t row_index = 0; row_index < row_count; row_index++) {
        const json_t *point = json_array_get(table->points, row_index);
        const bool is_shown = result_is_ok(point) || format_cell == format_label_cell ||
                              format_cell == format_status_cell;
        column.cells[row_index] = is_shown && result_get_value(point, path)
                                      ? format_cell(point, path)
                                      : make_cell("", NAN);
        is_empty &= !column.cells[row_index].text[0];
    }
    if (is_empty)
        free_cells(table, column.cells);
    else
        g_array_append_val(table->columns, column);
}

static bool has_thread_mismatch(const ResultTable *table)
{
    for (size_t i = 0; i < json_array_size(table->points); i++)
        if (result_is_ok(json_array_get(table->points, i)) &&
            result_has_thread_mismatch(json_array_get(table->points, i)))
            return true;
    return false;
}

static void add_sweep_columns(ResultTable *table, bool is_ranked_by_time, bool is_wide)
{
    add_column(table, "status", "status", format_status_cell);
    if (is_wide || has_thread_mismatch(table))
        add_column(table, "threads", "ranks.threads", format_count_cell);
    add_column(table, "endpoints", "ranks.endpoints", format_count_cell);
    add_column(table, "contexts", "ranks.contexts", format_count_cell);
    add_column(table, is_ranked_by_time ? "time" : "figure", "rank.score",
               is_ranked_by_time ? format_time_cell : format_metric_cell);
    add_column(table, "spread", "rank.runs", format_spread_cell);
    add_column(table, "replayed", "replay.replayed", format_replayed_cell);
    add_column(table, "speed-up", "rank.speedup", format_ratio_cell);
    if (is_wide || !is_ranked_by_time)
        add_column(table, "whole run", "time_s", format_time_cell);
    add_column(table, "memory/node", "memory.node_peak_bytes", format_bytes_cell);
    add_column(table, "fits", "memory.fits", format_fits_cell);
    add_column(table, "untouched", "memory.untouched_bytes", format_untouched_cell);
    add_column(table, "full wiring", "memory.full_bytes", format_bytes_cell);
    add_column(table, "connectionless", "memory.connectionless_bytes", format_bytes_cell);
    for (int i = 0; i < ACTIVITY_COUNT; i++)
        add_column(table, activities[i].heading, activities[i].path, format_percent_cell);
}

static void add_projection_columns(ResultTable *table, bool is_wide)
{
    add_column(table, "time", "time_s", format_post_startup_cell);
    add_column(table, "interval", "post_startup_interval_s", format_interval_cell);
    add_column(table, "start-up", "startup_s", format_time_cell);
    if (is_wide)
        add_column(table, "interval", "startup_interval_s", format_interval_cell);
    add_column(table, "memory/node", "memory.node_peak_bytes", format_bytes_cell);
    add_column(table, "fits", "memory.fits", format_fits_cell);
    add_column(table, "interval", "memory.node_peak_interval_bytes", format_interval_cell);
    add_column(table, "largest part", "dominant.part", format_text_cell);
    add_column(table, "its term", "dominant.term", format_text_cell);
    if (is_wide)
        add_column(table, "application memory's term", "memory.application_term", format_text_cell);
}

static void add_memory_columns(ResultTable *table)
{
    add_column(table, "memory/node", "memory.node_peak_bytes", format_bytes_cell);
    add_column(table, "interval", "memory.node_peak_interval_bytes", format_interval_cell);
    add_column(table, "fits", "memory.fits", format_fits_cell);
    add_column(table, "most nodes", "memory.most_nodes", format_max_nodes_cell);
    add_column(table, "untouched", "memory.untouched_bytes", format_untouched_cell);
    add_column(table, "full wiring", "memory.full_bytes", format_bytes_cell);
    add_column(table, "connectionless", "memory.connectionless_bytes", format_bytes_cell);
    for (MemoryCategory part = 0; part < MEMORY_CATEGORY_COUNT; part++) {
        g_autofree char *path =
            g_strconcat("memory.bytes.", memory_category_get_name(part), nullptr);
        add_column(table, format_memory_part(part), path, format_bytes_cell);
    }
}

ResultTable *table_new(const json_t *document, bool is_wide)
{
    ResultTable *table = g_new(ResultTable, 1);
    table->points = json_object_get(document, "points");
    table->columns = g_array_new(false, false, sizeof(TableColumn));
    add_column(table, "configuration", "label", format_label_cell);
    if (result_is_sweep(document))
        add_sweep_columns(table, result_is_ranked_by_time(document), is_wide);
    else if (result_is_projection(document))
        add_projection_columns(table, is_wide);
    else
        add_memory_columns(table);
    return table;
}

void table_free(ResultTable *table)
{
    for (guint i = 0; i < table->columns->len; i++)
        free_cells(table, g_array_index(table->columns, TableColumn, i).cells);
    g_array_unref(table->columns);
    g_free(table);
}

/* A `row_index` of -1 selects the heading. */
static const char *get_cell_text(const ResultTable *table, guint column_index, long row_index)
{
    const TableColumn *column = &g_array_index(table->columns, TableColumn, column_index);
    return row_index < 0 ? column->heading : column->cells[row_index].text;
}

void table_print(const ResultTable *table, FILE *stream)
{
    const long row_count = (long)json_array_size(table->points);
    g_autofree long *widths = g_new0(long, table->columns->len);
    for (guint column_index = 0; column_index < table->columns->len; column_index++)
        for (long row_index = -1; row_index < row_count; row_index++)
            widths[column_index] =
                MAX(widths[column_index],
                    g_utf8_strlen(get_cell_text(table, column_index, row_index), -1));

    for (long row_index = -1; row_index < row_count; row_index++) {
        const bool is_best = row_index >= 0 &&
                             result_get_bool(json_array_get(table->points, row_index), "rank.best");
        g_autoptr(GString) line = g_string_new(is_best ? "*" : " ");
        for (guint column_index = 0; column_index < table->columns->len; column_index++) {
            const char *text = get_cell_text(table, column_index, row_index);
            const int padding = (int)(widths[column_index] - g_utf8_strlen(text, -1));
            if (column_index == 0)
                g_string_append_printf(line, " %s%*s", text, padding, "");
            else
                g_string_append_printf(line, "  %*s%s", padding, "", text);
        }
        fprintf(stream, "%s\n", g_strchomp(line->str));
    }
}
