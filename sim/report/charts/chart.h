/* Charts as static inline SVG, styled by html_report.css. */
#pragma once

#include <glib.h>

#include "sim/report/charts/axis_scale.h"

typedef struct {
    double x, y;
    double low, high; /* the ends of an error bar, drawn if `high` > `low` */
    const char *name;
    bool show_label; /* draw `name` beside the marker, in addition to the tooltip */
    bool is_hollow;
} PlotMarker;

/* The neutral styles are for series that are not a configuration. */
typedef enum { SERIES_COLOURED, SERIES_EMPHASIZED, SERIES_MUTED } SeriesStyle;

typedef struct {
    char *name;
    GArray *markers; /* of PlotMarker, by ascending x */
    bool is_connected;
    SeriesStyle style;
} PlotSeries;

typedef struct {
    const char *title, *x_title, *y_title;
    Unit x_unit; /* UNIT_NONE for a count */
    Unit y_unit;
    double ram_bytes; /* a horizontal line, or a caption if outside the y axis; 0 for none */
    GArray *series;
    bool allows_overlap; /* markers that cover each other stay at their x */
} XyPlot;

/* Returns an empty array of PlotSeries that owns the contents of its elements. */
GArray *chart_series_new(void);

/* Appends `plot` to `html`, or nothing if `plot` has no markers. Earlier series are drawn over
 * later ones. Plots with the same series names give each name the same colour, in any order. */
void chart_draw_plot(GString *html, const XyPlot *plot);

typedef struct {
    const char *title;
    Unit unit;
    int segment_count, bar_count;
    const char **segment_names, **bar_names;
    const double *values; /* [bar_index * segment_count + segment_index] */
    double ram_bytes;     /* drawn as a vertical line; 0 for none */
} StackedBarChart;

void chart_draw_stacked_bars(GString *html, const StackedBarChart *chart);
