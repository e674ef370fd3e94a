#include "sim/report/memory_verdict.h"

#include "sim/results/format.h"

static constexpr guint MAX_DESCRIBED_POINT_COUNT = 10;

static int compare_peaks(gconstpointer a, gconstpointer b)
{
    const double x = result_get_peak_bytes(*(json_t *const *)a);
    const double y = result_get_peak_bytes(*(json_t *const *)b);
    return (x > y) - (x < y);
}

/* Returns the points with the highest node count, by ascending memory. */
static GPtrArray *select_largest_points(const json_t *points)
{
    GPtrArray *selected = g_ptr_array_new();
    double max_node_count = 0;
    for (size_t i = 0; i < json_array_size(points); i++) {
        const double node_count = result_get_number(json_array_get(points, i), "config.nodes");
        if (node_count > max_node_count)
            g_ptr_array_set_size(selected, 0);
        max_node_count = MAX(max_node_count, node_count);
        if (node_count == max_node_count)
            g_ptr_array_add(selected, json_array_get(points, i));
    }
    g_ptr_array_sort(selected, compare_peaks);
    return selected;
}

static json_t *describe_point(const json_t *point)
{
    const double max_node_count = result_get_number(point, "memory.most_nodes");
    const bool fits = result_get_bool(point, "memory.fits");
    const char *wiring = result_get_string(point, "memory.resolved_wiring");
    g_autofree char *limit =
        !fits && max_node_count > 0
            ? g_strconcat("; it fits on up to ",
                          format_count_with_noun(max_node_count, "node").text, nullptr)
            : g_strdup("");
    return json_sprintf("%s needs %s per node with %s wiring, and %s in %s of RAM%s.",
                        result_get_string(point, "label"),
                        format_result_bytes(point, "memory.node_peak_bytes").text,
                        *wiring ? wiring : result_get_string(point, "config.wiring"),
                        fits ? "fits" : "does not fit",
                        format_result_bytes(point, "memory.ram_bytes").text, limit);
}

json_t *memory_verdict_describe(const json_t *document)
{
    g_autoptr(GPtrArray) points = select_largest_points(json_object_get(document, "points"));
    json_t *sentences = json_array();
    guint fitting_count = 0;
    for (guint i = 0; i < points->len; i++) {
        fitting_count += result_get_bool(points->pdata[i], "memory.fits");
        if (i < MAX_DESCRIBED_POINT_COUNT)
            json_array_append_new(sentences, describe_point(points->pdata[i]));
    }
    if (points->len > 1)
        json_array_insert_new(
            sentences, 0,
            json_sprintf(
                "On %s, %u of %u configurations %s in a node's RAM.",
                format_count_with_noun(result_get_number(points->pdata[0], "config.nodes"), "node")
                    .text,
                fitting_count, points->len, fitting_count == 1 ? "fits" : "fit"));
    return sentences;
}
