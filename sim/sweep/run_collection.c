#include "sim/sweep/run_collection.h"

#include "sim/config/option_value.h"
#include "sim/results/label.h"
#include "sim/results/ranking.h"
#include "sim/results/record.h"

/* Returns an object that maps each serialized configuration to the array of its runs. */
static json_t *group_by_config(const json_t *runs)
{
    json_t *groups = json_object();
    for (size_t i = 0; i < json_array_size(runs); i++) {
        json_t *run = json_array_get(runs, i);
        g_autofree char *key =
            json_dumps(json_object_get(run, "config"), JSON_SORT_KEYS | JSON_ENCODE_ANY);
        if (!json_object_get(groups, key ? key : ""))
            json_object_set_new(groups, key ? key : "", json_array());
        json_array_append(json_object_get(groups, key ? key : ""), run);
    }
    return groups;
}

/* As in a sweep, one failed run fails the point. */
static json_t *summarise_repetitions(const json_t *runs)
{
    for (size_t i = 0; i < json_array_size(runs); i++) {
        json_t *run = json_array_get(runs, i);
        json_object_del(run, "rank");
        if (!result_is_ok(run))
            return json_incref(run);
        json_object_set_new(run, "rank", json_pack("{sf}", "score", result_get_post_init_s(run)));
    }
    return ranking_summarise_runs(runs);
}

static json_t *label_points(const json_t *points)
{
    g_autoptr(json_t) configs = json_array();
    for (size_t i = 0; i < json_array_size(points); i++)
        json_array_append(configs, json_object_get(json_array_get(points, i), "config"));
    json_t *axes = label_find_axes(configs);
    for (size_t i = 0; i < json_array_size(points); i++) {
        json_t *point = json_array_get(points, i);
        g_autofree char *label = label_format(json_object_get(point, "config"), axes, nullptr);
        json_object_update_new(
            point, json_pack("{si so}", "index", (int)i, "label", json_create_string(label)));
    }
    return axes;
}

json_t *run_collection_build_document(const CommandLine *command_line, const json_t *runs)
{
    g_autoptr(json_t) groups = group_by_config(runs);
    g_autoptr(json_t) points = json_array();
    bool is_noisy = false;
    for (void *group = json_object_iter(groups); group;
         group = json_object_iter_next(groups, group)) {
        json_t *point = summarise_repetitions(json_object_iter_value(group));
        is_noisy |= !result_has_string(point, "config.compute", "none");
        json_array_append_new(points, point);
    }
    g_autoptr(json_t) axes = label_points(points);
    json_t *document = record_document(command_line, axes);
    json_object_update_new(
        document,
        json_pack("{ss sO si sb s{ss ss ss sb sb} s[s]}", "kind", "sweep", "points", points,
                  "planned", (int)json_array_size(points), "complete", true, "ranking", "by",
                  "time less MPI initialization", "unit", "s", "better", "lower", "noisy", is_noisy,
                  "equal_work", !command_line->config.sweep.allows_unequal_work, "notes",
                  "Ranked by time less MPI initialization. Assumed: the separate runs are of one "
                  "program and problem."));
    return document;
}
