#include "sim/report/charts/label_layout.h"

#include <math.h>

static constexpr int DIRECTION_COUNT = 16;
static constexpr int MIN_DISTANCE_PX = 12;
static constexpr int MAX_DISTANCE_PX = 156;
static constexpr int LEADER_GAP_PX = 6;
/* A label nearer than this to another marker would be read as that marker's. */
static constexpr int MARKER_CLEARANCE_PX = 14;

LabelLayout label_layout_make(PixelExtent bounds)
{
    return (LabelLayout){ bounds, g_array_new(false, false, sizeof(PixelExtent)),
                          g_array_new(false, false, sizeof(PixelExtent)),
                          g_array_new(false, false, sizeof(PixelExtent)) };
}

void label_layout_clear(LabelLayout *layout)
{
    g_array_unref(layout->markers);
    g_array_unref(layout->labels);
    g_array_unref(layout->segments);
}

static bool boxes_overlap(PixelExtent a, PixelExtent b)
{
    return a.x1 < b.x2 && b.x1 < a.x2 && a.y1 < b.y2 && b.y1 < a.y2;
}

/* Applies the separating axis theorem: the axes are x, y and the normal of `segment`. */
static bool segment_crosses_box(PixelExtent segment, PixelExtent box)
{
    const double dx = segment.x2 - segment.x1, dy = segment.y2 - segment.y1;
    const double center_distance =
        dx * ((box.y1 + box.y2) / 2 - segment.y1) - dy * ((box.x1 + box.x2) / 2 - segment.x1);
    return boxes_overlap(
               box, (PixelExtent){ MIN(segment.x1, segment.x2), MIN(segment.y1, segment.y2),
                                   MAX(segment.x1, segment.x2), MAX(segment.y1, segment.y2) }) &&
           2 * fabs(center_distance) <= fabs(dx) * (box.y2 - box.y1) + fabs(dy) * (box.x2 - box.x1);
}

/* The leader may cross only the markers that overlap the label's own, which is at (`x`, `y`). The
 * label keeps `clearance` from all but its own. */
static bool is_clear_of_markers(const LabelLayout *layout, LabelPosition position, double x,
                                double y, double clearance)
{
    const PixelExtent origin = { x - 4, y - 4, x + 4, y + 4 };
    for (guint i = 0; i < layout->markers->len; i++) {
        const PixelExtent marker = g_array_index(layout->markers, PixelExtent, i);
        const bool is_own =
            hypot((marker.x1 + marker.x2) / 2 - x, (marker.y1 + marker.y2) / 2 - y) < 0.5;
        const double margin = is_own ? 0 : clearance;
        const PixelExtent area = { marker.x1 - margin, marker.y1 - margin, marker.x2 + margin,
                                   marker.y2 + margin };
        if (boxes_overlap(position.box, area) ||
            (segment_crosses_box(position.leader, marker) && !boxes_overlap(origin, marker)))
            return false;
    }
    return true;
}

static bool is_position_free(const LabelLayout *layout, LabelPosition position)
{
    const PixelExtent box = position.box, bounds = layout->bounds;
    if (box.x1 < bounds.x1 || box.x2 > bounds.x2 || box.y1 < bounds.y1 || box.y2 > bounds.y2)
        return false;
    for (guint i = 0; i < layout->labels->len; i++) {
        const PixelExtent other = g_array_index(layout->labels, PixelExtent, i);
        if (boxes_overlap(box, other) || segment_crosses_box(position.leader, other))
            return false;
    }
    for (guint i = 0; i < layout->segments->len; i++)
        if (segment_crosses_box(g_array_index(layout->segments, PixelExtent, i), box))
            return false;
    return true;
}

static bool find_position(const LabelLayout *layout, double x, double y, double width,
                          double height, double clearance, LabelPosition *position)
{
    for (int distance = MIN_DISTANCE_PX; distance <= MAX_DISTANCE_PX; distance += MIN_DISTANCE_PX)
        for (int direction = 0; direction < DIRECTION_COUNT; direction++) {
            const double angle = 2 * G_PI * direction / DIRECTION_COUNT;
            const double dx = cos(angle), dy = -sin(angle);
            const double end_x = x + distance * dx, end_y = y + distance * dy;
            /* The leader ends on the edge of the box that faces the marker. */
            const double left = end_x + width * (CLAMP(4 * dx, -1, 1) - 1) / 2;
            const double top = end_y + height * (CLAMP(2 * dy, -1, 1) - 1) / 2;
            *position = (LabelPosition){
                { left, top, left + width, top + height },
                { x + LEADER_GAP_PX * dx, y + LEADER_GAP_PX * dy, end_x, end_y },
            };
            if (is_position_free(layout, *position) &&
                is_clear_of_markers(layout, *position, x, y, clearance))
                return true;
        }
    return false;
}

bool label_layout_add_label(LabelLayout *layout, double x, double y, double width, double height,
                            LabelPosition *position)
{
    if (!find_position(layout, x, y, width, height, MARKER_CLEARANCE_PX, position) &&
        !find_position(layout, x, y, width, height, 0, position))
        return false;
    g_array_append_val(layout->labels, position->box);
    g_array_append_val(layout->segments, position->leader);
    return true;
}
