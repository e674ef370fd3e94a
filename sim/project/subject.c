#include "sim/project/subject.h"

#include <math.h>

#include "sim/project/time_parts.h"
#include "sim/results/interval.h"
#include "sim/results/ranking.h"

/* A projection whose interval is wider does not support a decision. */
static constexpr double MAX_INTERVAL_RATIO = 2;

struct ProjectionSubject {
    RunSeries *series;
    TargetMachine *machine;
    const json_t *largest_run;
    json_t *params;
    json_t *fitting_range;
};

static MemoryTarget get_memory_target(const ProjectionSubject *subject, int node_count)
{
    const RunConfig *config = &subject->machine->config.run;
    return (MemoryTarget){
        subject->series,
        subject->params,
        subject->machine->node,
        .scenario = { .process_count = (int64_t)node_count * config->ppn,
                      .processes_per_node = config->ppn,
                      .thread_count = config->thread_count,
                      .endpoint_count = subject->machine->contexts_per_process,
                      .demand = FITTED_DEMAND },
    };
}

ProjectionSubject *subject_new(RunCatalog *catalog, const json_t *run, json_t *params,
                               GError **error)
{
    RunSeries *series = run_catalog_select_series(catalog, json_object_get(run, "config"),
                                                  (SeriesTarget){ 1, .params = params },
                                                  SCALING_MIN_VALUE_COUNT, error);
    if (!series)
        return nullptr;
    const json_t *largest_run = run_series_get_largest_run(series);
    g_autoptr(TargetMachine) machine = target_machine_open(largest_run, error);
    if (!machine || !time_parts_prepare_series(series, machine, error))
        return nullptr;
    ProjectionSubject *subject = g_new(ProjectionSubject, 1);
    *subject = (ProjectionSubject){ series, g_steal_pointer(&machine), largest_run,
                                    .params = json_incref(params) };
    const MemoryTarget target = get_memory_target(subject, 1);
    subject->fitting_range = memory_growth_find_fitting_range(&target);
    return subject;
}

void subject_free(ProjectionSubject *subject)
{
    target_machine_free(subject->machine);
    json_decref(subject->params);
    json_decref(subject->fitting_range);
    g_free(subject);
}

json_t *subject_create_config(const json_t *run, json_t *params, int node_count)
{
    json_t *config = json_copy(json_object_get(run, "config"));
    const double process_count = node_count * MIN(result_get_number(run, "config.ppn"), G_MAXINT);
    json_object_update_new(config, json_pack("{si sI sO}", "nodes", node_count, "procs",
                                             (json_int_t)process_count, "params", params));
    return config;
}

static bool is_interval_narrow(const json_t *point, const char *path)
{
    const ResultInterval interval = interval_read(point, path);
    return interval.high <= MAX_INTERVAL_RATIO * interval.low;
}

/* Adds what the ranking of a sweep reads. */
static void add_ranking_inputs(const ProjectionSubject *subject, json_t *point)
{
    const double score_s = result_get_post_init_s(point);
    const double threads_per_process = result_get_number(subject->largest_run, "ranks.threads") /
                                       result_get_number(subject->largest_run, "config.procs");
    json_object_set_new(
        json_object_get(point, "ranks"), "threads",
        json_real(round(threads_per_process * result_get_number(point, "config.procs"))));
    json_object_del(point, "messages");
    json_object_update_new(point,
                           json_pack("{s{sf sf sf} sO*}", "rank", "score", score_s, "low", score_s,
                                     "high", score_s, "endpoints_use",
                                     json_object_get(subject->largest_run, "endpoints_use")));
}

static bool check_node_counts(const ProjectionSubject *subject, SeriesTarget target, GError **error)
{
    const int count = run_series_count_node_counts(subject->series);
    const bool is_sampled =
        count == 1 && run_series_get_size(subject->largest_run).node_count == target.node_count;
    if (count >= SCALING_MIN_VALUE_COUNT || is_sampled ||
        run_series_find_run(subject->series, target))
        return true;
    g_set_error(error, run_series_error_quark(), 0,
                "its runs have %d node count%s, and a fit needs %d", count, count == 1 ? "" : "s",
                SCALING_MIN_VALUE_COUNT);
    return false;
}

json_t *subject_predict_point(ProjectionSubject *subject, int node_count, GError **error)
{
    const SeriesTarget target = { node_count, .params = subject->params };
    json_t *times = check_node_counts(subject, target, error)
                        ? time_parts_predict(subject->series, subject->machine, target,
                                             run_series_find_run(subject->series, target), error)
                        : nullptr;
    if (!times)
        return nullptr;
    g_autoptr(json_t) config =
        subject_create_config(subject->largest_run, subject->params, node_count);
    const MemoryTarget memory_target = get_memory_target(subject, node_count);
    json_t *point = memory_growth_predict(&memory_target, config);
    json_object_update(json_object_get(point, "memory"), subject->fitting_range);
    json_object_update_new(point, times);
    json_object_set_new(point, "supported",
                        json_boolean(is_interval_narrow(point, "post_startup_interval_s") &&
                                     is_interval_narrow(point, "memory.node_peak_interval_bytes")));
    add_ranking_inputs(subject, point);
    return point;
}

static json_t *summarise_point(const json_t *point)
{
    return json_pack("{sO sf sO sf sf sO sO}", "nodes", result_get_value(point, "config.nodes"),
                     "post_startup_s", result_get_post_startup_s(point), "post_startup_interval_s",
                     json_object_get(point, "post_startup_interval_s"), "score",
                     result_get_number(point, "rank.score"), "node_peak_bytes",
                     result_get_peak_bytes(point), "node_peak_interval_bytes",
                     result_get_value(point, "memory.node_peak_interval_bytes"), "fits",
                     result_get_value(point, "memory.fits"));
}

static json_t *summarise_run(const ProjectionSubject *subject, const json_t *run)
{
    const SeriesTarget size = run_series_get_size(run);
    g_autoptr(json_t) fit =
        time_parts_predict(subject->series, subject->machine, size, nullptr, nullptr);
    g_autofree char *label = ranking_format_group_key(run);
    return json_pack("{so sf sf sf sf}", "label", json_create_string(label), "nodes",
                     size.node_count, "post_startup_s", result_get_post_startup_s(run), "fitted_s",
                     result_get_post_startup_s(fit), "node_peak_bytes", result_get_peak_bytes(run));
}

json_t *subject_predict_curve(ProjectionSubject *subject, const GArray *node_counts)
{
    json_t *projections = json_array(), *runs = json_array();
    for (guint i = 0; i < node_counts->len; i++) {
        g_autoptr(json_t) point =
            subject_predict_point(subject, g_array_index(node_counts, int, i), nullptr);
        if (point)
            json_array_append_new(projections, summarise_point(point));
    }
    for (size_t i = 0; i < json_array_size(subject->series->runs); i++)
        json_array_append_new(runs,
                              summarise_run(subject, json_array_get(subject->series->runs, i)));
    json_t *curve = json_pack("{so so so}", "config",
                              subject_create_config(subject->largest_run, subject->params, 1),
                              "runs", runs, "projections", projections);
    json_object_update(curve, subject->fitting_range);
    return curve;
}
