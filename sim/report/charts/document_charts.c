#include "sim/report/charts/document_charts.h"

#include <string.h>

#include "sim/report/charts/chart.h"
#include "sim/report/charts/projection_charts.h"
#include "sim/results/activity.h"
#include "sim/results/format.h"
#include "sim/results/label.h"
#include "sim/results/ranking.h"

static constexpr int MAX_SERIES_COUNT = 10;
static constexpr int MAX_LABELLED_POINT_COUNT = 16;
static constexpr int MAX_BAR_COUNT = 32;

typedef struct {
    GString *html;
    const json_t *axes;
    GPtrArray *points; /* the points to plot; in a sweep, only scored points, best first */
    bool is_sweep;
    const char *score_title;
    Unit score_unit;
    double ram_bytes; /* 0 unless all points have the same RAM size */
} ChartContext;

static PlotMarker make_marker(const json_t *point, double x, bool plot_score)
{
    return (PlotMarker){
        .x = x,
        .y = plot_score ? result_get_number(point, "rank.score") : result_get_peak_bytes(point),
        .low = plot_score ? result_get_number(point, "rank.low") : 0,
        .high = plot_score ? result_get_number(point, "rank.high") : 0,
        .name = result_get_string(point, "label"),
        .is_hollow = !result_get_bool(point, "memory.fits"),
    };
}

static int compare_marker_x(const void *a, const void *b)
{
    const double x = ((const PlotMarker *)a)->x, other_x = ((const PlotMarker *)b)->x;
    return (x > other_x) - (x < other_x);
}

/* Returns the marker array of the new series. */
static GArray *add_series(GArray *series_list, const char *name, SeriesStyle style)
{
    const PlotSeries series = { g_strdup(name), g_array_new(false, false, sizeof(PlotMarker)),
                                style != SERIES_MUTED, style };
    g_array_append_val(series_list, series);
    return series.markers;
}

/* Returns the marker array of the series `name`, or nullptr if adding the series would exceed
 * MAX_SERIES_COUNT. */
static GArray *find_or_add_series(GArray *series_list, const char *name)
{
    for (guint i = 0; i < series_list->len; i++)
        if (strcmp(g_array_index(series_list, PlotSeries, i).name, name) == 0)
            return g_array_index(series_list, PlotSeries, i).markers;
    return series_list->len < MAX_SERIES_COUNT ? add_series(series_list, name, SERIES_COLOURED)
                                               : nullptr;
}

static void draw_plot(const ChartContext *context, XyPlot plot, bool plot_score)
{
    for (guint i = 0; i < plot.series->len; i++)
        g_array_sort(g_array_index(plot.series, PlotSeries, i).markers, compare_marker_x);
    plot.y_title = plot_score ? context->score_title : "memory per node";
    plot.y_unit = plot_score ? context->score_unit : UNIT_BYTES;
    plot.ram_bytes = plot_score ? 0 : context->ram_bytes;
    chart_draw_plot(context->html, &plot);
}

/* Without -e, uses the number of endpoints per process that the program created. */
static double get_axis_value(const json_t *point, const char *axis)
{
    const double value = result_get_number(json_object_get(point, "config"), axis);
    return value > 0 ? value
                     : result_get_number(point, "ranks.endpoints") /
                           MAX(1, result_get_number(point, "ranks.processes"));
}

/* Draws one series for each set of points that differ only on `axis`. */
static void plot_against_axis(const ChartContext *context, const char *axis, const char *x_title,
                              bool plot_score)
{
    g_autoptr(GArray) series_list = chart_series_new();
    bool has_omitted_series = false;
    for (guint i = 0; i < context->points->len; i++) {
        const json_t *point = context->points->pdata[i];
        g_autofree char *name = label_format(json_object_get(point, "config"), context->axes, axis);
        const PlotMarker marker = make_marker(point, get_axis_value(point, axis), plot_score);
        GArray *markers = find_or_add_series(series_list, name);
        if (markers)
            g_array_append_val(markers, marker);
        has_omitted_series |= !markers;
    }
    g_autofree char *title = g_strdup_printf("%s against %s%s",
                                             !plot_score                        ? "Memory"
                                             : context->score_unit == UNIT_TIME ? "Time"
                                                                                : "Metric",
                                             x_title,
                                             !has_omitted_series ? ""
                                             : context->is_sweep ? " (the best ten series)"
                                                                 : " (the first ten series)");
    draw_plot(
        context,
        (XyPlot){ .title = title, .x_title = x_title, .x_unit = UNIT_NONE, .series = series_list },
        plot_score);
}

static void add_pareto_markers(GArray *markers, const GPtrArray *points, bool is_on_front,
                               bool show_label)
{
    for (guint i = 0; i < points->len; i++) {
        PlotMarker marker =
            make_marker(points->pdata[i], result_get_peak_bytes(points->pdata[i]), true);
        marker.show_label = show_label;
        if (result_get_bool(points->pdata[i], "rank.pareto") == is_on_front)
            g_array_append_val(markers, marker);
    }
}

/* Each comparison group has its own Pareto set. */
static void plot_pareto_front(const ChartContext *context, RankingCriteria ranking,
                              const json_t *points)
{
    g_autoptr(GArray) series_list = chart_series_new();
    g_autoptr(GPtrArray) groups = ranking_group_points(ranking, points);
    for (guint i = 0; i < groups->len; i++) {
        const GPtrArray *group = groups->pdata[i];
        g_autofree char *key = ranking_format_group_key(group->pdata[0]);
        g_autofree char *name =
            g_strconcat("Pareto set", groups->len > 1 ? ", " : nullptr, key, nullptr);
        add_pareto_markers(add_series(series_list, name, SERIES_EMPHASIZED), group, true, true);
    }
    add_pareto_markers(add_series(series_list, "others", SERIES_MUTED), context->points, false,
                       context->points->len <= MAX_LABELLED_POINT_COUNT);
    draw_plot(context,
              (XyPlot){ .title = "Performance against memory (hollow points do not fit)",
                        .x_title = "memory per node",
                        .x_unit = UNIT_BYTES,
                        .series = series_list },
              true);
}

static int compare_point_indices(const void *a, const void *b)
{
    return (int)(result_get_number(*(json_t *const *)a, "index") -
                 result_get_number(*(json_t *const *)b, "index"));
}

/* Selects up to MAX_BAR_COUNT points: the best in a sweep, otherwise an evenly spaced sample. */
static GPtrArray *select_bar_points(const ChartContext *context)
{
    const guint point_count = context->points->len, bar_count = MIN(point_count, MAX_BAR_COUNT);
    GPtrArray *selected = g_ptr_array_new();
    for (guint i = 0; i < bar_count; i++)
        g_ptr_array_add(
            selected, context->points->pdata[context->is_sweep ? i : i * point_count / bar_count]);
    g_ptr_array_sort(selected, compare_point_indices);
    return selected;
}

static void draw_breakdown(const ChartContext *context, bool is_memory)
{
    g_autoptr(GPtrArray) points = select_bar_points(context);
    const int segment_count = is_memory ? MEMORY_CATEGORY_COUNT : ACTIVITY_COUNT;
    const char *segment_names[MEMORY_CATEGORY_COUNT + ACTIVITY_COUNT], *bar_names[MAX_BAR_COUNT];
    g_autofree double *values = g_new(double, (size_t)MAX_BAR_COUNT *segment_count);
    for (int segment_index = 0; segment_index < segment_count; segment_index++)
        segment_names[segment_index] =
            is_memory ? format_memory_part(segment_index) : activities[segment_index].phrase;
    for (guint bar_index = 0; bar_index < points->len; bar_index++) {
        const json_t *point = points->pdata[bar_index];
        bar_names[bar_index] = result_get_string(point, "label");
        for (int segment_index = 0; segment_index < segment_count; segment_index++)
            values[bar_index * segment_count + segment_index] =
                is_memory ? result_get_memory_part_bytes(point, segment_index)
                          : activity_get_mean_s(point, &activities[segment_index]);
    }
    g_autoptr(GString) title = g_string_new(is_memory ? "Memory on the node with the highest peak"
                                                      : "Time breakdown of the average thread");
    if (points->len < context->points->len)
        g_string_append_printf(title, " (%u of %u points)", points->len, context->points->len);
    chart_draw_stacked_bars(
        context->html, &(StackedBarChart){ title->str, is_memory ? UNIT_BYTES : UNIT_TIME,
                                           segment_count, (int)points->len, segment_names,
                                           bar_names, values, is_memory ? context->ram_bytes : 0 });
}

static GPtrArray *get_plotted_points(const json_t *document)
{
    const json_t *all_points = json_object_get(document, "points");
    if (result_is_sweep(document))
        return ranking_sort_points(ranking_get_criteria(document), all_points);
    GPtrArray *points = g_ptr_array_new();
    for (size_t i = 0; i < json_array_size(all_points); i++)
        g_ptr_array_add(points, json_array_get(all_points, i));
    return points;
}

static double get_common_ram_bytes(const GPtrArray *points)
{
    const double ram_bytes =
        points->len ? result_get_number(points->pdata[0], "memory.ram_bytes") : 0;
    for (guint i = 1; i < points->len; i++)
        if (result_get_number(points->pdata[i], "memory.ram_bytes") != ram_bytes)
            return 0;
    return ram_bytes;
}

void document_charts_append(GString *html, const json_t *document)
{
    if (result_has_string(document, "kind", "projection")) {
        projection_charts_append(html, document);
        return;
    }
    g_autoptr(GPtrArray) points = get_plotted_points(document);
    const ChartContext context = {
        .html = html,
        .axes = json_object_get(document, "axes"),
        .points = points,
        .is_sweep = result_is_sweep(document),
        .score_title = result_get_string(document, "ranking.by"),
        .score_unit = result_is_ranked_by_time(document) ? UNIT_TIME : UNIT_NONE,
        .ram_bytes = get_common_ram_bytes(points),
    };
    const bool has_nodes_axis = label_has_axis(context.axes, "nodes");
    if (has_nodes_axis && context.is_sweep)
        plot_against_axis(&context, "nodes", "nodes", true);
    if (has_nodes_axis)
        plot_against_axis(&context, "nodes", "nodes", false);
    /* The views of the single node counts have the other charts. */
    if (has_nodes_axis && context.is_sweep)
        return;
    if (context.is_sweep || (!has_nodes_axis && label_has_axis(context.axes, "endpoints")))
        plot_against_axis(&context, "endpoints", "endpoints per process", context.is_sweep);
    if (context.is_sweep) {
        plot_pareto_front(&context, ranking_get_criteria(document),
                          json_object_get(document, "points"));
        draw_breakdown(&context, false);
    }
    draw_breakdown(&context, true);
}
