#include "sim/report/charts/chart.h"

#include <math.h>
#include <string.h>

#include "sim/report/charts/label_layout.h"
#include "sim/report/html.h"

static constexpr int CHART_WIDTH_PX = 600;
static constexpr int PLOT_HEIGHT_PX = 330;
static constexpr int BAR_PITCH_PX = 24;
static constexpr int COLOUR_COUNT = 10;
static constexpr int CHARACTER_WIDTH_PX = 8;
static constexpr int SEGMENT_COLOUR_COUNT = 8;
static constexpr int LABEL_CHARACTER_WIDTH_PX = 7;
static constexpr int LABEL_HEIGHT_PX = 14;
static constexpr int MARKER_SIZE_PX = 11;
static constexpr int MAX_MARKER_SHIFT_COUNT = 20;

/* The data region of a chart, in pixels, and its scales. */
typedef struct {
    double left, right, top, bottom;
    AxisScale x, y;
} PlotArea;

static double map_x_to_pixels(const PlotArea *area, double value)
{
    return area->left + scale_normalize_value(&area->x, value) * (area->right - area->left);
}

static double map_y_to_pixels(const PlotArea *area, double value)
{
    return area->bottom - scale_normalize_value(&area->y, value) * (area->bottom - area->top);
}

static void draw_line(GString *html, const char *css_class, double x1, double y1, double x2,
                      double y2)
{
    html_append_escaped(html, "<line class='%s' x1='%.1f' y1='%.1f' x2='%.1f' y2='%.1f'/>",
                        css_class, x1, y1, x2, y2);
}

static void draw_text(GString *html, const char *css_class, double x, double y, const char *text)
{
    html_append_escaped(html, "<text class='%s' x='%.1f' y='%.1f'>%s</text>\n", css_class, x, y,
                        text);
}

static void begin_figure(GString *html, const char *title, int height)
{
    html_append_escaped(html,
                        "<figure><figcaption>%s</figcaption>\n"
                        "<svg viewBox='0 0 %d %d' role='img' aria-label='%s'>\n",
                        title, CHART_WIDTH_PX, height, title);
}

/* The caller appends the entry's contents and closes the button. */
static void begin_legend_entry(GString *html, const char *palette, int colour_index,
                               int series_index, bool has_swatch)
{
    html_append_escaped(
        html, " <button class='legend-entry %s%d%s' data-series='%d' aria-pressed='true'>", palette,
        colour_index, has_swatch ? " swatch" : "", series_index);
}

static void draw_x_ticks(GString *html, const PlotArea *area)
{
    for (int i = 0; i < area->x.tick_count; i++) {
        const double x = map_x_to_pixels(area, area->x.ticks[i]);
        draw_line(html, "grid", x, area->top, x, area->bottom);
        draw_text(html, "middle", x, area->bottom + 17,
                  scale_format_value(&area->x, area->x.ticks[i]).text);
    }
}

static void draw_axes(GString *html, const PlotArea *area, const XyPlot *plot)
{
    draw_x_ticks(html, area);
    for (int i = 0; i < area->y.tick_count; i++) {
        const double y = map_y_to_pixels(area, area->y.ticks[i]);
        draw_line(html, "grid", area->left, y, area->right, y);
        draw_text(html, "end", area->left - 8, y + 4,
                  scale_format_value(&area->y, area->y.ticks[i]).text);
    }
    draw_text(html, "middle title", (area->left + area->right) / 2, area->bottom + 38,
              plot->x_title);
    draw_text(html, "title", 4, 12, plot->y_title);
    if (plot->ram_bytes <= 0)
        return;
    g_autofree char *caption =
        g_strconcat("RAM: ", units_format(plot->ram_bytes, UNIT_BYTES).text, nullptr);
    draw_text(html, "limit end", area->right, 12, caption);
    if (plot->ram_bytes >= area->y.ticks[0] &&
        scale_normalize_value(&area->y, plot->ram_bytes) <= 1) {
        const double y = map_y_to_pixels(area, plot->ram_bytes);
        draw_line(html, "limit", area->left, y, area->right, y);
        draw_text(html, "limit", area->left + 4, y - 5, "RAM");
    }
}

/* A marker and its position in pixels. */
typedef struct {
    const PlotMarker *marker;
    guint series_index;
    double x, y;
} PositionedMarker;

static bool covers_marker(const GArray *positioned, double x, double y)
{
    for (guint i = 0; i < positioned->len; i++) {
        const PositionedMarker *other = &g_array_index(positioned, PositionedMarker, i);
        if (fabs(other->x - x) < MARKER_SIZE_PX - 1 && fabs(other->y - y) < MARKER_SIZE_PX - 1)
            return true;
    }
    return false;
}

/* Tries positions alternately right and left of `x`. Returns `x` if all cover a marker. */
static double find_uncovered_x(const PlotArea *area, const GArray *positioned, double x, double y)
{
    for (int i = 0; i < MAX_MARKER_SHIFT_COUNT; i++) {
        const int shift_px = (i + 1) / 2 * (i % 2 ? MARKER_SIZE_PX : -MARKER_SIZE_PX);
        if (x + shift_px > area->left - 1 && x + shift_px < area->right + 1 &&
            !covers_marker(positioned, x + shift_px, y))
            return x + shift_px;
    }
    return x;
}

/* Returns the markers of all series in order. On an axis of counts, a marker that would cover
 * another is shifted sideways. */
static GArray *position_markers(const PlotArea *area, const XyPlot *plot)
{
    GArray *positioned = g_array_new(false, false, sizeof(PositionedMarker));
    for (guint series_index = 0; series_index < plot->series->len; series_index++) {
        const GArray *markers = g_array_index(plot->series, PlotSeries, series_index).markers;
        for (guint i = 0; i < markers->len; i++) {
            const PlotMarker *marker = &g_array_index(markers, PlotMarker, i);
            PositionedMarker entry = { marker, series_index, map_x_to_pixels(area, marker->x),
                                       map_y_to_pixels(area, marker->y) };
            if (plot->x_unit == UNIT_NONE && !plot->allows_overlap)
                entry.x = find_uncovered_x(area, positioned, entry.x, entry.y);
            g_array_append_val(positioned, entry);
        }
    }
    return positioned;
}

/* Returns the rank of the name of series `index` among the coloured series, or a neutral colour. */
static int get_colour_index(const XyPlot *plot, guint index)
{
    const PlotSeries *series = &g_array_index(plot->series, PlotSeries, 0);
    if (series[index].style != SERIES_COLOURED)
        return COLOUR_COUNT + (series[index].style == SERIES_MUTED);
    int rank = 0;
    for (guint i = 0; i < plot->series->len; i++)
        rank +=
            series[i].style == SERIES_COLOURED && strcmp(series[i].name, series[index].name) < 0;
    return rank % COLOUR_COUNT;
}

/* The caller appends any title and closes the path. */
static void begin_marker(GString *html, int colour_index, double x, double y, bool is_hollow)
{
    static const char *const shapes[] = {
        "m-4.5 0a4.5 4.5 0 0 0 9 0a4.5 4.5 0 0 0-9 0z",
        "m-4-4h8v8h-8z",
        "m0-5l4.5 9h-9z",
        "m0-5l4.5 5l-4.5 5l-4.5-5z",
        "m0 5l4.5-9h-9z",
    };
    html_append_escaped(html, "<path class='marker%s' d='M%.1f %.1f%s'>",
                        is_hollow ? " hollow" : "", x, y,
                        shapes[colour_index % G_N_ELEMENTS(shapes)]);
}

static void draw_obstacle(GString *html, LabelLayout *layout, const char *css_class,
                          PixelExtent line)
{
    draw_line(html, css_class, line.x1, line.y1, line.x2, line.y2);
    g_array_append_val(layout->segments, line);
}

/* Draws the markers and lines of a series, and adds them to the obstacles of `layout`. */
static void draw_series(GString *html, const PlotArea *area, const XyPlot *plot,
                        const PositionedMarker *entries, LabelLayout *layout)
{
    const PlotSeries *series = &g_array_index(plot->series, PlotSeries, entries->series_index);
    const int colour_index = get_colour_index(plot, entries->series_index);
    html_append_escaped(html, "<g class='series%d' data-series='%u'>", colour_index,
                        entries->series_index);
    for (guint i = 0; i < series->markers->len; i++) {
        const PlotMarker *marker = entries[i].marker;
        const double x = entries[i].x, y = entries[i].y, radius = MARKER_SIZE_PX / 2.0;
        if (series->is_connected && i + 1 < series->markers->len)
            draw_obstacle(html, layout, "series-line",
                          (PixelExtent){ x, y, entries[i + 1].x, entries[i + 1].y });
        if (marker->high > marker->low)
            draw_obstacle(html, layout, "error-bar",
                          (PixelExtent){ x, map_y_to_pixels(area, marker->low), x,
                                         map_y_to_pixels(area, marker->high) });
        begin_marker(html, colour_index, x, y, marker->is_hollow);
        html_append_escaped(html, "<title>%s\n%s: %s\n%s: %s</title></path>\n", marker->name,
                            plot->x_title, scale_format_value(&area->x, marker->x).text,
                            plot->y_title, scale_format_value(&area->y, marker->y).text);
        g_array_append_vals(layout->markers,
                            &(PixelExtent){ x - radius, y - radius, x + radius, y + radius }, 1);
    }
    g_string_append(html, "</g>\n");
}

/* If no position is free, only the tooltip shows the marker's name. */
static void draw_marker_label(GString *html, const PositionedMarker *entry, LabelLayout *layout)
{
    const char *name = entry->marker->name;
    const double width = LABEL_CHARACTER_WIDTH_PX * (double)g_utf8_strlen(name, -1) + 4;
    LabelPosition position;
    if (!label_layout_add_label(layout, entry->x, entry->y, width, LABEL_HEIGHT_PX, &position))
        return;
    html_append_escaped(html, "<g data-series='%u'>", entry->series_index);
    draw_line(html, "leader", position.leader.x1, position.leader.y1, position.leader.x2,
              position.leader.y2);
    draw_text(html, "label middle", position.box.x1 + width / 2, position.box.y2 - 3.5, name);
    g_string_append(html, "</g>");
}

static void draw_plot_legend(GString *html, const XyPlot *plot)
{
    for (guint i = 0; i < plot->series->len; i++) {
        const PlotSeries *series = &g_array_index(plot->series, PlotSeries, i);
        if (!series->markers->len)
            continue;
        begin_legend_entry(html, "series", get_colour_index(plot, i), (int)i, false);
        g_string_append(html, "<svg>");
        if (series->is_connected)
            draw_line(html, "series-line", 0, 6, 30, 6);
        begin_marker(html, get_colour_index(plot, i), 15, 6, false);
        html_append_escaped(html, "</path></svg>%s</button>", series->name);
    }
}

static bool compute_plot_area(const XyPlot *plot, PlotArea *area)
{
    double x_min = INFINITY, x_max = -INFINITY, y_min = INFINITY, y_max = -INFINITY;
    for (guint series_index = 0; series_index < plot->series->len; series_index++) {
        const GArray *markers = g_array_index(plot->series, PlotSeries, series_index).markers;
        for (guint i = 0; i < markers->len; i++) {
            const PlotMarker *marker = &g_array_index(markers, PlotMarker, i);
            x_min = MIN(x_min, marker->x);
            x_max = MAX(x_max, marker->x);
            y_min = MIN(y_min, marker->high > marker->low ? marker->low : marker->y);
            y_max = MAX(y_max, marker->high > marker->low ? marker->high : marker->y);
        }
    }
    if (x_min > x_max)
        return false;
    *area = (PlotArea){
        .left = 70, .right = CHART_WIDTH_PX - 34, .top = 30, .bottom = PLOT_HEIGHT_PX - 46
    };
    area->x = plot->x_unit == UNIT_NONE ? scale_new_for_counts(x_min, x_max)
                                        : scale_new(x_min, x_max, plot->x_unit, true);
    area->y = scale_new(y_min, y_max, plot->y_unit, true);
    return true;
}

static void clear_series(void *data)
{
    PlotSeries *series = data;
    g_free(series->name);
    g_array_unref(series->markers);
}

GArray *chart_series_new(void)
{
    GArray *series = g_array_new(false, false, sizeof(PlotSeries));
    g_array_set_clear_func(series, clear_series);
    return series;
}

void chart_draw_plot(GString *html, const XyPlot *plot)
{
    PlotArea area;
    if (!compute_plot_area(plot, &area))
        return;
    begin_figure(html, plot->title, PLOT_HEIGHT_PX);
    draw_axes(html, &area, plot);
    g_autoptr(GArray) positioned = position_markers(&area, plot);
    const PositionedMarker *entries = &g_array_index(positioned, PositionedMarker, 0);
    g_auto(LabelLayout) layout = label_layout_make(
        (PixelExtent){ area.left, area.top - LABEL_HEIGHT_PX, CHART_WIDTH_PX, area.bottom });
    for (guint i = positioned->len; i-- > 0;)
        if (i == 0 || entries[i - 1].series_index != entries[i].series_index)
            draw_series(html, &area, plot, &entries[i], &layout);
    for (guint i = 0; i < positioned->len; i++)
        if (entries[i].marker->show_label)
            draw_marker_label(html, &entries[i], &layout);
    g_string_append(html, "</svg><p>");
    draw_plot_legend(html, plot);
    g_string_append(html, "</p></figure>\n");
}

static double sum_bar_values(const StackedBarChart *chart, int bar_index)
{
    double total = 0;
    for (int segment_index = 0; segment_index < chart->segment_count; segment_index++)
        total += chart->values[bar_index * chart->segment_count + segment_index];
    return total;
}

/* Reduces the font size if `name` would extend past the left edge. */
static void draw_bar_label(GString *html, double right, double y, const char *name)
{
    const double width = CHARACTER_WIDTH_PX * (double)g_utf8_strlen(name, -1);
    html_append_escaped(html, "<text class='end' x='%.1f' y='%.1f' font-size='%.0f%%'>%s</text>\n",
                        right, y, 100 * right / MAX(right, width), name);
}

static const char *get_palette(const StackedBarChart *chart)
{
    return chart->unit == UNIT_BYTES ? "memory" : "time";
}

static void draw_bar(GString *html, const PlotArea *area, const StackedBarChart *chart,
                     int bar_index)
{
    const double y = area->top + bar_index * BAR_PITCH_PX, total = sum_bar_values(chart, bar_index);
    const double factor = area->x.unit == UNIT_NONE && total > 0 ? 100 / total : 1;
    double sum = 0;
    for (int segment_index = 0; segment_index < chart->segment_count; segment_index++) {
        const double value = chart->values[bar_index * chart->segment_count + segment_index];
        const double start = map_x_to_pixels(area, sum);
        sum += value * factor;
        if (value > 0)
            html_append_escaped(
                html,
                "<rect class='%s%d' data-series='%d' x='%.1f' y='%.1f' width='%.1f' height='%d'>"
                "<title>%s: %s</title></rect>\n",
                get_palette(chart), segment_index % SEGMENT_COLOUR_COUNT, segment_index, start,
                y + 4, map_x_to_pixels(area, sum) - start, BAR_PITCH_PX - 8,
                chart->segment_names[segment_index], units_format(value, chart->unit).text);
    }
    draw_bar_label(html, area->left - 8, y + 16, chart->bar_names[bar_index]);
    draw_text(html, "", map_x_to_pixels(area, sum) + 5, y + 16,
              units_format(total, chart->unit).text);
}

/* Normalizes each bar to 100% if the shortest bar would be invisible on a common scale. */
static PlotArea compute_bar_area(const StackedBarChart *chart)
{
    double min_total = INFINITY, max_total = 0;
    long max_label_length = 0;
    for (int bar_index = 0; bar_index < chart->bar_count; bar_index++) {
        min_total = MIN(min_total, sum_bar_values(chart, bar_index));
        max_total = MAX(max_total, sum_bar_values(chart, bar_index));
        max_label_length = MAX(max_label_length, g_utf8_strlen(chart->bar_names[bar_index], -1));
    }
    return (PlotArea){
        .left = MIN(CHART_WIDTH_PX / 2.0, 20.0 + CHARACTER_WIDTH_PX * max_label_length),
        .right = CHART_WIDTH_PX - 66,
        .top = 14,
        .bottom = 14 + chart->bar_count * BAR_PITCH_PX,
        .x = max_total > 200 * min_total ? scale_new(0, 100, UNIT_NONE, false)
                                         : scale_new(0, max_total, chart->unit, false),
    };
}

void chart_draw_stacked_bars(GString *html, const StackedBarChart *chart)
{
    if (chart->bar_count == 0)
        return;
    const PlotArea area = compute_bar_area(chart);
    const bool is_normalized = area.x.unit == UNIT_NONE;
    g_autofree char *title =
        g_strconcat(chart->title, is_normalized ? ", in per cent" : nullptr, nullptr);
    begin_figure(html, title, (int)area.bottom + 24);
    draw_x_ticks(html, &area);
    for (int bar_index = 0; bar_index < chart->bar_count; bar_index++)
        draw_bar(html, &area, chart, bar_index);
    if (!is_normalized && chart->ram_bytes > 0 &&
        scale_normalize_value(&area.x, chart->ram_bytes) <= 1) {
        const double x = map_x_to_pixels(&area, chart->ram_bytes);
        draw_line(html, "limit", x, area.top, x, area.bottom);
        draw_text(html, "limit middle", x, area.top - 3, "RAM");
    }
    g_string_append(html, "</svg><p>");
    for (int segment_index = 0; segment_index < chart->segment_count; segment_index++) {
        double sum = 0;
        for (int bar_index = 0; bar_index < chart->bar_count; bar_index++)
            sum += chart->values[bar_index * chart->segment_count + segment_index];
        if (sum <= 0)
            continue;
        begin_legend_entry(html, get_palette(chart), segment_index % SEGMENT_COLOUR_COUNT,
                           segment_index, true);
        html_append_escaped(html, "%s</button>", chart->segment_names[segment_index]);
    }
    g_string_append(html, "</p></figure>\n");
}
