/* Positions the labels of a chart's markers clear of lines, markers and other labels. All
 * coordinates are in pixels, with y increasing downwards. */
#pragma once

#include <glib.h>

/* A rectangle from its top left to its bottom right corner, or a line segment between two ends. */
typedef struct {
    double x1, y1, x2, y2;
} PixelExtent;

typedef struct {
    PixelExtent bounds;                  /* every label lies inside */
    GArray *markers, *labels, *segments; /* of PixelExtent: the obstacles */
} LabelLayout;

typedef struct {
    PixelExtent box;
    PixelExtent leader; /* from the marker to `box` */
} LabelPosition;

LabelLayout label_layout_make(PixelExtent bounds);
void label_layout_clear(LabelLayout *layout);

/* Finds the nearest free position for a label of `width` by `height` whose marker is at (`x`, `y`),
 * and adds the label and its leader line to the obstacles. Returns false if there is none. */
bool label_layout_add_label(LabelLayout *layout, double x, double y, double width, double height,
                            LabelPosition *position);

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(LabelLayout, label_layout_clear)
