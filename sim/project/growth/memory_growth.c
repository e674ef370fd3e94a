#include "sim/project/growth/memory_growth.h"

#include <math.h>

#include "sim/results/record.h"

static constexpr double MEMORY_NOISE = 1e-6;

/* The relative error, per doubling beyond the runs, of growth that they cannot show. */
static constexpr double MARGIN_PER_DOUBLING = 0.004;

static bool is_valid_run(const json_t *run)
{
    return result_is_ok(run) && result_get_number(run, "config.ppn") >= 1 &&
           result_get_number(run, "config.threads") >= 1 &&
           result_get_number(run, "config.procs") >= 1 &&
           json_is_number(result_get_value(run, "memory.demand.process_bytes")) &&
           result_get_number(run, "memory.demand.process_bytes") >= 0 &&
           result_get_number(run, "memory.demand.thread_bytes") >= 0 &&
           result_get_number(run, "memory.demand.object_bytes") >= 0;
}

/* Amounts are per process. "floor" keeps a negligible part from deciding its own model. */
static json_t *derive_memory(const json_t *run)
{
    const double ppn = result_get_number(run, "config.ppn");
    const double application_bytes = result_get_number(run, "memory.demand.process_bytes") +
                                     result_get_number(run, "memory.demand.thread_bytes") *
                                         result_get_number(run, "config.threads");
    const double untouched_fraction =
        CLAMP(result_get_number(run, "memory.demand.untouched_fraction"), 0, 1);
    return json_pack("{sf sf sf sf}", "application", application_bytes, "resident",
                     application_bytes * (1 - untouched_fraction), "unexpected",
                     result_get_memory_part_bytes(run, MEMORY_UNEXPECTED) / ppn, "floor",
                     1e-3 * result_get_peak_bytes(run) / ppn);
}

json_t *memory_growth_prepare_runs(const json_t *runs)
{
    json_t *prepared = json_array();
    for (size_t i = 0; i < json_array_size(runs); i++) {
        if (!is_valid_run(json_array_get(runs, i)))
            continue;
        json_t *run = json_copy(json_array_get(runs, i));
        /* On-demand connections can hide the node with the most application memory. */
        json_t *memory = result_get_value(run, "preconnected.memory");
        if (result_get_number(memory, "demand.process_bytes") >
            result_get_number(run, "memory.demand.process_bytes"))
            json_object_set(run, "memory", memory);
        json_object_set_new(run, "process_bytes", derive_memory(run));
        json_array_append_new(prepared, run);
    }
    return prepared;
}

/* Growth is a function of the process count, which matters if the runs have another split. */
static SeriesTarget get_series_target(const MemoryTarget *target)
{
    const double ppn = result_get_number(json_array_get(target->series->runs, 0), "config.ppn");
    return (SeriesTarget){ (double)target->scenario.process_count / ppn, target->params,
                           target->has_smooth_grid };
}

static ScalingPrediction predict_quantity(const MemoryTarget *target, SeriesQuantity quantity,
                                          const Estimate *known_bytes)
{
    const SeriesTarget size = get_series_target(target);
    const json_t *run = run_series_find_run(target->series, size);
    quantity.noise = MEMORY_NOISE;
    quantity.max_term_count = LEAST_SQUARES_MAX_COLUMNS;
    return run ? (ScalingPrediction){ .estimate = estimate_make_exact(
                                          result_get_number(run, quantity.path)) }
               : run_series_predict(target->series, &quantity, size, known_bytes);
}

/* Globals and the stack are fitted apart from the heap, which saves the heap's fit a term. */
static ScalingPrediction predict_amount(const MemoryTarget *target, const char *path,
                                        const char *floor_path)
{
    static const char static_path[] = "scaling.static_bytes";
    SeriesQuantity quantity = { path, .known_factor = 1, .floor_path = floor_path };
    const bool is_all_resident = result_get_number(run_series_get_largest_run(target->series),
                                                   "memory.demand.untouched_fraction") == 0;
    if (is_all_resident && g_str_equal(path, "process_bytes.resident"))
        quantity = (SeriesQuantity){ "process_bytes.application", .known_factor = 1 };
    if (!g_str_equal(quantity.path, "process_bytes.application"))
        return predict_quantity(target, quantity, nullptr);
    quantity.known_paths[SCALING_KNOWN_EXACT] = static_path;
    const Estimate known_bytes[SCALING_KNOWN_COUNT] = {
        [SCALING_KNOWN_EXACT] =
            predict_quantity(target, (SeriesQuantity){ .path = static_path }, nullptr).estimate
    };
    return predict_quantity(target, quantity, known_bytes);
}

/* `side` is as for estimate_get_side(). */
static double predict_side(const MemoryTarget *target, const char *path, const char *floor_path,
                           int side)
{
    const Estimate estimate = predict_amount(target, path, floor_path).estimate;
    const double margin =
        MARGIN_PER_DOUBLING * run_series_get_distance(target->series, get_series_target(target));
    return fmin(estimate_get_side(estimate_widen(estimate, margin), side), 1e30);
}

static MemoryScenario predict_scenario(const MemoryTarget *target, int side)
{
    static const char floor_path[] = "process_bytes.floor";
    const json_t *run = run_series_get_largest_run(target->series);
    const double thread_count = result_get_number(run, "config.threads");
    const double total_bytes = predict_side(target, "process_bytes.application", nullptr, side);
    const double thread_bytes =
        fmin(predict_side(target, "memory.demand.thread_bytes", floor_path, side),
             total_bytes / thread_count);
    const double resident_bytes = predict_side(target, "process_bytes.resident", floor_path, side);

    MemoryScenario scenario = target->scenario;
    MemoryDemand *demand = &scenario.demand;
    if (demand->process_bytes < 0 && demand->thread_bytes < 0 && total_bytes > resident_bytes)
        demand->untouched_fraction = 1 - resident_bytes / total_bytes;
    if (demand->process_bytes < 0)
        demand->process_bytes = round(fmax(0, total_bytes - thread_count * thread_bytes));
    if (demand->thread_bytes < 0)
        demand->thread_bytes = round(thread_bytes);
    if (demand->peer_count < 0 && result_get_number(run, "memory.demand.peers") >= 0)
        demand->peer_count = predict_side(target, "memory.demand.peers", nullptr, side);
    demand->object_bytes = predict_side(target, "memory.demand.object_bytes", floor_path, side);
    demand->unexpected_bytes = predict_side(target, "process_bytes.unexpected", floor_path, side);
    return scenario;
}

double memory_growth_predict_resident_bytes(RunSeries *series, SeriesTarget size)
{
    const double ppn = result_get_number(json_array_get(series->runs, 0), "config.ppn");
    const MemoryTarget target = { series, size.params,
                                  .scenario.process_count = llround(size.node_count * ppn) };
    return predict_side(&target, "process_bytes.resident", "process_bytes.floor", 0);
}

static MemoryUsage predict_usage(const MemoryTarget *target, int side)
{
    const MemoryScenario scenario = predict_scenario(target, side);
    return memory_predict_usage(target->node, &scenario);
}

json_t *memory_growth_predict(const MemoryTarget *target, json_t *config)
{
    const MemoryScenario scenario = predict_scenario(target, 0);
    json_t *result = record_prediction(config, target->node, &scenario);
    const MemoryUsage low = predict_usage(target, -1), high = predict_usage(target, 1);
    json_t *intervals = json_object();
    for (MemoryCategory part = 0; part < MEMORY_CATEGORY_COUNT; part++)
        json_object_set_new(intervals, memory_category_get_name(part),
                            json_pack("[ff]", (double)low.bytes[part], (double)high.bytes[part]));
    const ScalingTerm *term =
        predict_amount(target, "process_bytes.application", nullptr).dominant_term;
    g_autofree char *term_text =
        term ? scaling_format_term(term, target->series->variable_names) : nullptr;
    json_object_update_new(json_object_get(result, "memory"),
                           json_pack("{s[ff] so sb ss*}", "node_peak_interval_bytes",
                                     (double)low.peak_bytes, (double)high.peak_bytes,
                                     "intervals_bytes", intervals, "fit_is_uncertain",
                                     low.fits != high.fits, "application_term", term_text));
    return result;
}

void memory_growth_remove_intervals(json_t *result)
{
    static const char *const keys[] = { "node_peak_interval_bytes", "intervals_bytes",
                                        "fit_is_uncertain", "application_term" };
    for (size_t i = 0; i < G_N_ELEMENTS(keys); i++)
        json_object_del(json_object_get(result, "memory"), keys[i]);
}

static bool fits_on_nodes(MemoryTarget target, int64_t node_count)
{
    target.has_smooth_grid = true;
    target.scenario.process_count = node_count * target.scenario.processes_per_node;
    return predict_usage(&target, 0).fits;
}

/* Returns the fitting node count that is adjacent to a count that does not fit. */
static int64_t bisect_node_count(const MemoryTarget *target, int64_t fitting, int64_t exceeding)
{
    while (llabs(exceeding - fitting) > 1) {
        const int64_t middle = (fitting + exceeding) / 2;
        *(fits_on_nodes(*target, middle) ? &fitting : &exceeding) = middle;
    }
    return fitting;
}

/* Under strong scaling, memory first falls and then rises with the node count. */
json_t *memory_growth_find_fitting_range(const MemoryTarget *target)
{
    int64_t least = 0, most = 0;
    for (int64_t node_count = 1; node_count <= MEMORY_MAX_NODE_COUNT; node_count *= 2) {
        if (fits_on_nodes(*target, node_count)) {
            least = least ? least : node_count;
            most = node_count;
        }
    }
    if (least) {
        least = bisect_node_count(target, least, least / 2);
        most = bisect_node_count(target, most, MIN(2 * most, MEMORY_MAX_NODE_COUNT + 1));
    }
    return json_pack("{sI sI}", "least_nodes", (json_int_t)least, "most_nodes", (json_int_t)most);
}
