#include "sim/report/charts/projection_charts.h"

#include <string.h>

#include "sim/report/charts/chart.h"
#include "sim/results/interval.h"

static constexpr size_t MAX_CURVE_COUNT = 10;
static constexpr size_t MAX_BAR_COUNT = 32;
static constexpr int MAX_PART_COUNT = 8;

static int compare_node_counts(const void *a, const void *b)
{
    const double x = ((const PlotMarker *)a)->x, other_x = ((const PlotMarker *)b)->x;
    return (x > other_x) - (x < other_x);
}

/* Plots `value_path` of `entries` against their node counts. With an `interval_path`, the markers
 * are connected and have error bars. */
static void add_entries(GArray *series_list, const char *name, const json_t *entries,
                        const char *value_path, const char *interval_path)
{
    const PlotSeries series = { .name = g_strdup(name),
                                .markers = g_array_new(false, false, sizeof(PlotMarker)),
                                .is_connected = interval_path };
    for (size_t i = 0; i < json_array_size(entries); i++) {
        const json_t *entry = json_array_get(entries, i);
        const ResultInterval interval =
            interval_path ? interval_read(entry, interval_path) : (ResultInterval){ 0 };
        const PlotMarker marker = {
            .x = result_get_number(entry, "nodes"),
            .y = result_get_number(entry, value_path),
            .low = interval.low,
            .high = interval.high,
            .name = json_object_get(entry, "label") ? result_get_string(entry, "label") : name,
            .is_hollow = json_is_false(json_object_get(entry, "fits")),
        };
        g_array_append_val(series.markers, marker);
    }
    g_array_sort(series.markers, compare_node_counts);
    g_array_append_val(series_list, series);
}

static void draw_times(GString *html, const char *title, GArray *series_list)
{
    chart_draw_plot(html, &(XyPlot){ .title = title,
                                     .x_title = "nodes",
                                     .y_title = "time less start-up",
                                     .x_unit = UNIT_NONE,
                                     .y_unit = UNIT_TIME,
                                     .series = series_list,
                                     .allows_overlap = true });
}

static void draw_overview(GString *html, const json_t *curves, double ram_bytes)
{
    g_autoptr(GArray) times = chart_series_new();
    g_autoptr(GArray) sizes = chart_series_new();
    for (size_t i = 0; i < MIN(json_array_size(curves), MAX_CURVE_COUNT); i++) {
        const char *label = result_get_string(json_array_get(curves, i), "label");
        const json_t *projections = json_object_get(json_array_get(curves, i), "projections");
        add_entries(times, label, projections, "post_startup_s", "post_startup_interval_s");
        add_entries(sizes, label, projections, "node_peak_bytes", "node_peak_interval_bytes");
    }
    draw_times(html, "Projected time, with intervals (hollow points do not fit)", times);
    chart_draw_plot(html, &(XyPlot){ .title = "Projected memory, with intervals",
                                     .x_title = "nodes",
                                     .y_title = "memory per node",
                                     .x_unit = UNIT_NONE,
                                     .y_unit = UNIT_BYTES,
                                     .ram_bytes = ram_bytes,
                                     .series = sizes });
}

/* Adds a line through the fitted times of each group of `runs` that have the same parameters. */
static void add_fit_lines(GArray *series_list, const json_t *runs)
{
    g_autoptr(json_t) groups = json_object();
    for (size_t i = 0; i < json_array_size(runs); i++) {
        const char *label = result_get_string(json_array_get(runs, i), "label");
        const char *params = label + strcspn(label, " ");
        if (!json_object_get(groups, params))
            json_object_set_new(groups, params, json_array());
        json_array_append(json_object_get(groups, params), json_array_get(runs, i));
    }
    for (void *group = json_object_iter(groups); group;
         group = json_object_iter_next(groups, group)) {
        g_autofree char *name = g_strconcat("fit", json_object_iter_key(group), nullptr);
        add_entries(series_list, name, json_object_iter_value(group), "fitted_s", nullptr);
        PlotSeries *series = &g_array_index(series_list, PlotSeries, series_list->len - 1);
        series->is_connected = true;
        series->style = SERIES_MUTED;
    }
}

static void draw_fit(GString *html, const json_t *curve)
{
    g_autoptr(GArray) series_list = chart_series_new();
    add_entries(series_list, "runs", json_object_get(curve, "runs"), "post_startup_s", nullptr);
    add_entries(series_list, "projection", json_object_get(curve, "projections"), "post_startup_s",
                "post_startup_interval_s");
    add_fit_lines(series_list, json_object_get(curve, "runs"));
    g_autofree char *title =
        g_strconcat("Runs and fit of ", result_get_string(curve, "label"), nullptr);
    draw_times(html, title, series_list);
}

/* Shows the last points, which are the largest. */
static void draw_parts(GString *html, const json_t *points)
{
    const size_t bar_count = MIN(json_array_size(points), MAX_BAR_COUNT);
    const char *part_names[MAX_PART_COUNT], *bar_names[MAX_BAR_COUNT];
    double values[MAX_BAR_COUNT * MAX_PART_COUNT];
    json_t *parts = json_object_get(json_array_get(points, 0), "parts_s");
    int part_count = 0;
    for (void *part = json_object_iter(parts); part && part_count < MAX_PART_COUNT;
         part = json_object_iter_next(parts, part))
        part_names[part_count++] = json_object_iter_key(part);
    for (size_t i = 0; i < bar_count; i++) {
        const json_t *point = json_array_get(points, json_array_size(points) - bar_count + i);
        bar_names[i] = result_get_string(point, "label");
        for (int j = 0; j < part_count; j++)
            values[i * part_count + j] =
                result_get_number(json_object_get(point, "parts_s"), part_names[j]);
    }
    chart_draw_stacked_bars(html, &(StackedBarChart){ .title = "Parts of the projected time",
                                                      .unit = UNIT_TIME,
                                                      .segment_count = part_count,
                                                      .bar_count = (int)bar_count,
                                                      .segment_names = part_names,
                                                      .bar_names = bar_names,
                                                      .values = values });
}

void projection_charts_append(GString *html, const json_t *document)
{
    const json_t *curves = json_object_get(document, "curves"),
                 *points = json_object_get(document, "points");
    draw_overview(html, curves, result_get_number(json_array_get(points, 0), "memory.ram_bytes"));
    for (size_t i = 0; i < MIN(json_array_size(curves), MAX_CURVE_COUNT); i++)
        draw_fit(html, json_array_get(curves, i));
    draw_parts(html, points);
}
