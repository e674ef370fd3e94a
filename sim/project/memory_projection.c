#include "sim/project/memory_projection.h"

#include "sim/base/diag.h"
#include "sim/config/option_value.h"
#include "sim/placement/allocation.h"
#include "sim/project/baseline_runs.h"
#include "sim/project/growth/memory_growth.h"
#include "sim/results/format.h"
#include "sim/results/record.h"

static int resolve_ppn(const RunConfig *config, int core_count)
{
    if (config->ppn || !config->process_count)
        return MAX(1, config->ppn);
    if (config->node_count)
        return (config->process_count - 1) / config->node_count + 1;
    return MIN(config->process_count, MAX(1, core_count / MAX(1, config->thread_count)));
}

/* A projected job may have more than INT_MAX processes, so the allocation is resolved for a single
 * node. */
json_t *memory_projection_resolve_point([[maybe_unused]] const CommandLine *command_line,
                                        const GridPoint *point, GError **reason)
{
    const RunConfig *requested = &point->config.run;
    const int ppn = resolve_ppn(requested, grid_get_first_node_params(point)->core_count);
    const int64_t process_count = requested->process_count
                                      ? requested->process_count
                                      : (int64_t)MAX(1, requested->node_count) * ppn;
    const int node_count = (int)((process_count - 1) / ppn + 1);
    if (requested->node_count && requested->node_count != node_count) {
        diag_fail(reason, "-n %d at %d processes per node fills %d nodes, not %d",
                  requested->process_count, ppn, node_count, requested->node_count);
        return nullptr;
    }

    Config config = point->config;
    config.run.node_count = 1;
    config.run.process_count = config.run.ppn = (int)MIN(ppn, process_count);
    g_autoptr(Allocation) allocation = allocation_resolve(point->platform, &config.run, reason);
    if (!allocation)
        return nullptr;
    config.run.node_count = node_count;
    config.run.wiring = grid_get_first_node_params(point)->mpi.wiring;
    json_t *resolved_config = record_config(&config, COMMAND_MEMORY);
    json_object_set_new(resolved_config, "procs", json_integer(process_count));
    return resolved_config;
}

typedef struct {
    const CommandLine *command_line;
    json_t *runs; /* nullptr without --from */
    RunCatalog *catalog;
    json_t *fitting_ranges;                      /* by the configuration without its node count */
    bool has_constant_demand, has_fitted_demand; /* in the node count, at some point */
} MemoryProjector;

/* A negative field is not given. */
static MemoryDemand get_given_demand(const CommandLine *command_line)
{
    const ProjectionConfig *options = &command_line->config.projection;
    MemoryDemand demand = options->from_path ? FITTED_DEMAND : (MemoryDemand){ .peer_count = -1 };
    if (options_is_given(command_line, "process-bytes"))
        demand.process_bytes = (double)options->process_bytes;
    if (options_is_given(command_line, "thread-bytes"))
        demand.thread_bytes = (double)options->thread_bytes;
    if (options_is_given(command_line, "peers"))
        demand.peer_count = options->peer_count;
    return demand;
}

static json_t *get_fitting_range(MemoryProjector *projector, const json_t *config,
                                 const MemoryTarget *target)
{
    g_autofree char *settings = run_series_format_settings(config);
    g_autofree char *params = json_dumps(target->params, JSON_COMPACT);
    g_autofree char *key = g_strconcat(settings, params, nullptr);
    if (!json_object_get(projector->fitting_ranges, key))
        json_object_set_new(projector->fitting_ranges, key,
                            memory_growth_find_fitting_range(target));
    return json_object_get(projector->fitting_ranges, key);
}

static json_t *predict_from_runs(MemoryProjector *projector, json_t *config, MemoryTarget *target,
                                 GError **error)
{
    const json_t *nearest = baseline_runs_find_nearest(projector->runs, config);
    target->series =
        run_catalog_select_series(projector->catalog, json_object_get(nearest, "config"),
                                  (SeriesTarget){ 1, .params = target->params }, 2, error);
    if (!target->series)
        return nullptr;
    const bool is_fitted = run_series_count_node_counts(target->series) > 1;
    projector->has_fitted_demand |= is_fitted;
    projector->has_constant_demand |= !is_fitted;
    json_t *result = memory_growth_predict(target, config);
    json_object_update(json_object_get(result, "memory"),
                       get_fitting_range(projector, config, target));
    if (!is_fitted)
        memory_growth_remove_intervals(result);
    return result;
}

static json_t *predict_point(MemoryProjector *projector, const GridPoint *point, GError **error)
{
    json_t *config = point->resolved_config;
    MemoryTarget target = {
        .params = json_object_get(config, "params"),
        .node = grid_get_first_node_params(point),
        .scenario = { .process_count = json_integer_value(json_object_get(config, "procs")),
                      .processes_per_node = (int)result_get_number(config, "ppn"),
                      .thread_count = (int)result_get_number(config, "threads"),
                      .endpoint_count = point->config.run.endpoint_count,
                      .demand = get_given_demand(projector->command_line) },
    };
    json_t *result = projector->runs ? predict_from_runs(projector, config, &target, error)
                                     : record_prediction(config, target.node, &target.scenario);
    if (result)
        grid_add_point_identity(point, result);
    return result;
}

static json_t *describe_application_memory(const MemoryProjector *projector,
                                           const json_t *first_point)
{
    const char *from_path = projector->command_line->config.projection.from_path;
    g_autofree char *text = nullptr;
    if (projector->has_constant_demand)
        text = g_strdup_printf("Assumed: each process and thread keeps the application memory and "
                               "MPI objects of the most similar run in %s (weak scaling). To fit "
                               "their growth, sweep three or more node counts.",
                               from_path);
    else if (from_path)
        text =
            g_strdup_printf("Assumed: application memory, MPI objects, unexpected messages and "
                            "peers grow with the process count as in the most similar runs in %s.",
                            from_path);
    else if (result_get_memory_part_bytes(first_point, MEMORY_APPLICATION) > 0)
        text = g_strdup_printf(
            "Assumed: the application uses %s per process and %s per thread at every scale.",
            format_result_bytes(first_point, "memory.demand.process_bytes").text,
            format_result_bytes(first_point, "memory.demand.thread_bytes").text);
    else
        text = g_strdup("Assumed: the application uses no memory; see --process-bytes, "
                        "--thread-bytes and --from.");
    return json_create_string(text);
}

static json_t *list_assumptions(const MemoryProjector *projector, const json_t *points)
{
    json_t *notes = json_pack(
        "[o s]", describe_application_memory(projector, json_array_get(points, 0)),
        projector->runs
            ? "Assumed: all nodes equal the platform's first node, and each endpoint has a context."
            : "Assumed: all nodes equal the platform's first node, each endpoint has a "
              "context, and there are no unexpected messages.");
    for (size_t i = 0; i < json_array_size(points) && !projector->has_fitted_demand; i++) {
        const json_t *point = json_array_get(points, i);
        if (!g_str_equal(result_get_string(point, "memory.resolved_wiring"), "on-demand"))
            continue;
        json_array_append_new(notes,
                              json_string(result_get_number(point, "memory.demand.peers") < 0
                                              ? "Assumed: under on-demand wiring every context "
                                                "connects to all others; see --peers."
                                              : "Assumed: under on-demand wiring a context has the "
                                                "same peer count at every scale."));
        break;
    }
    return notes;
}

json_t *memory_projection_build_document(const CommandLine *command_line, const SweepGrid *grid,
                                         json_t *runs, GError **error)
{
    g_autoptr(RunCatalog) catalog = run_catalog_new(runs);
    g_autoptr(json_t) fitting_ranges = json_object();
    MemoryProjector projector = { command_line, runs, catalog, .fitting_ranges = fitting_ranges };
    g_autoptr(json_t) document = record_document(command_line, grid->axes);
    json_t *points = json_object_get(document, "points");
    for (guint i = 0; i < grid->points->len; i++) {
        const GridPoint *point = grid->points->pdata[i];
        json_t *entry = point->skip_reason ? grid_create_skipped_entry(point, point->skip_reason)
                                           : predict_point(&projector, point, error);
        if (!entry)
            return nullptr;
        json_array_append_new(point->skip_reason ? json_object_get(document, "skipped") : points,
                              entry);
    }
    json_object_set_new(document, "notes", list_assumptions(&projector, points));
    if (grid->points->len == 1)
        json_object_set(json_array_get(points, 0), "notes", json_object_get(document, "notes"));
    return g_steal_pointer(&document);
}
