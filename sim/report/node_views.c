#include "sim/report/node_views.h"

#include "sim/report/verdict.h"
#include "sim/results/label.h"

static int get_node_count(const json_t *point)
{
    return (int)result_get_number(point, "config.nodes");
}

/* Returns the lowest node count in `points` above `previous_count`, or INT_MAX. */
static int find_next_node_count(const json_t *points, int previous_count)
{
    int next_count = INT_MAX;
    for (size_t i = 0; i < json_array_size(points); i++)
        if (get_node_count(json_array_get(points, i)) > previous_count)
            next_count = MIN(next_count, get_node_count(json_array_get(points, i)));
    return next_count;
}

static json_t *select_node_count(const json_t *document, int node_count)
{
    const json_t *all_points = json_object_get(document, "points");
    json_t *points = json_array(), *configs = json_array();
    for (size_t i = 0; i < json_array_size(all_points); i++)
        if (get_node_count(json_array_get(all_points, i)) == node_count) {
            json_array_append_new(points, json_deep_copy(json_array_get(all_points, i)));
            json_array_append(configs, json_object_get(json_array_get(all_points, i), "config"));
        }
    json_t *axes = label_find_axes(configs);
    json_decref(configs);
    for (size_t i = 0; i < json_array_size(points); i++) {
        json_t *point = json_array_get(points, i);
        g_autofree char *label = label_format(json_object_get(point, "config"), axes, nullptr);
        json_object_set_new(point, "label", json_string(label));
    }
    json_t *view = json_copy((json_t *)document);
    json_object_update_new(
        view, json_pack("{so so si}", "points", points, "axes", axes, "nodes", node_count));
    verdict_add_to_document(view);
    return view;
}

json_t *node_views_split_sweep(const json_t *document)
{
    json_t *views = json_array();
    const json_t *points = json_object_get(document, "points");
    if (result_is_sweep(document) && label_has_axis(json_object_get(document, "axes"), "nodes"))
        for (int node_count = find_next_node_count(points, 0); node_count < INT_MAX;
             node_count = find_next_node_count(points, node_count))
            json_array_append_new(views, select_node_count(document, node_count));
    return views;
}
