#include "sim/project/time_parts.h"

#include <math.h>

#include "sim/base/diag.h"
#include "sim/project/cost/traffic_cost.h"
#include "sim/project/growth/compute_growth.h"

/* The least relative error of a run's time, without and with measured computation. */
static constexpr double EXACT_NOISE = 1e-3;
static constexpr double MEASURED_NOISE = 1e-2;

/* The known costs of communication are estimates, and they cover most of its growth. */
static constexpr double COMMUNICATION_NOISE = 0.007;
static constexpr double UNMODELLED_TERM_COST = 3;

/* The delay by connections depends on the order of events, which no term follows closely. */
static constexpr double CONNECTING_NOISE = 0.05;

/* Errors in a part below this fraction of the run's time count as absolute. */
static constexpr double FLOOR_FRACTION = 0.03;

/* The relative errors that the runs cannot show: at any unsampled size, and per square root of the
 * doublings beyond the runs, like a random walk. More nodes add to the error of communication,
 * since its known costs are estimates. */
static constexpr double BASE_MARGIN = 0.03;
static constexpr double DISTANCE_MARGIN = 0.022;
static constexpr double COMMUNICATION_MARGIN = 0.045;

/* Beyond this distance in a parameter, a cost is all repetition or all bandwidth, and so no less
 * certain. */
static constexpr double MAX_PARAM_DOUBLING_COUNT = 5;

typedef enum {
    PART_COMPUTE,
    PART_THREADS,
    PART_IMBALANCE,
    PART_CONNECTING,
    PART_COLLECTIVES,
    PART_MESSAGES,
    PART_WAITING,
    PART_COUNT,
} TimePart;

static const char *const part_names[PART_COUNT] = {
    "compute", "threads", "imbalance", "connecting", "collectives", "messages", "waiting",
};

typedef struct {
    RunSeries *series;
    TargetMachine *machine;
    SeriesTarget target;
    const json_t *run; /* at `target`, or nullptr */
    ScalingPrediction parts[PART_COUNT];
    const char *dominant_collective;
} TimePrediction;

static double compute_wireup_time(const TargetMachine *machine, int node_count)
{
    const MpiStackParams *mpi = &machine->node->mpi;
    const PeerCounts peers = target_machine_count_peers(machine, node_count);
    const ConnectionCounts counts = memory_count_connections(mpi->wiring, &peers);
    return (double)(counts.connection_count * ps_to_seconds(mpi->connect_time_ps) +
                    counts.address_count * ps_to_seconds(mpi->address_time_ps));
}

static bool connects_on_demand(const TargetMachine *machine, int node_count)
{
    const PeerCounts peers = target_machine_count_peers(machine, node_count);
    return memory_resolve_wiring(machine->node->mpi.wiring, &peers) == WIRING_ON_DEMAND;
}

/* Returns the delay of `run` by on-demand connections. Without a preconnected run, that is the time
 * that neither computation nor `known_s` explains, up to the duration of the set-ups. */
static double find_connecting_time(const json_t *run, double known_s)
{
    const double total_s = result_get_post_startup_s(run);
    if (json_object_get(run, "connected_s"))
        return fmax(0, total_s - result_get_number(run, "connected_s"));
    return fmax(0, fmin(total_s - compute_growth_get_busy_s(run) - known_s,
                        result_get_number(run, "scaling.connecting_s")));
}

/* The communication is what remains after the longest chain of computation and the set-up of
 * connections. An estimate of that set-up makes the remainder less certain. */
static json_t *split_run_time(const json_t *run, double known_s, bool is_on_demand)
{
    const double remaining_s =
        fmax(0, result_get_post_startup_s(run) - compute_growth_get_busy_s(run));
    const double connecting_s = fmin(find_connecting_time(run, known_s), remaining_s);
    const double floor_s = FLOOR_FRACTION * (result_get_post_startup_s(run) - connecting_s) +
                           (json_object_get(run, "connected_s") ? 0 : connecting_s);
    return json_pack("{so* sf sf}", "connecting", is_on_demand ? json_real(connecting_s) : nullptr,
                     "communication", remaining_s - connecting_s, "floor", floor_s);
}

/* Sets "connected_s", the time after start-up without connection set-up, from the preconnected run.
 * The host only ever adds to measured computation, so both times get the shorter computation. */
static void merge_preconnected_run(json_t *run)
{
    const json_t *preconnected = json_object_get(run, "preconnected");
    if (!json_is_object(json_object_get(preconnected, "scaling")) ||
        json_object_get(run, "connected_s"))
        return;
    const double excess_s = result_get_number(preconnected, "scaling.busy_s.path") -
                            result_get_number(run, "scaling.busy_s.path");
    const json_t *source = excess_s > 0 ? run : preconnected;
    json_t *scaling = json_copy(json_object_get(source, "scaling"));
    json_object_set(scaling, "messages", result_get_value(preconnected, "scaling.messages"));
    json_object_update_new(
        run, json_pack("{sf sf sO* so*}", "connected_s",
                       result_get_post_startup_s(preconnected) - fmax(0, excess_s), "time_s",
                       result_get_number(run, "time_s") + fmin(0, excess_s), "spent_s",
                       json_object_get(source, "spent_s"), "scaling", scaling));
}

bool time_parts_prepare_series(RunSeries *series, TargetMachine *machine, GError **error)
{
    for (size_t i = 0; i < json_array_size(series->runs); i++)
        merge_preconnected_run(json_array_get(series->runs, i));
    compute_growth_prepare_series(series);
    for (size_t i = 0; i < json_array_size(series->runs); i++) {
        json_t *run = json_array_get(series->runs, i);
        const SeriesTarget size = run_series_get_size(run);
        const int node_count = (int)fmin(ceil(size.node_count), G_MAXINT);
        ExchangeMachine exchange;
        if (json_object_get(run, "known_s"))
            continue;
        if (!target_machine_resize(machine, node_count, &exchange, error))
            return false;
        const TrafficCost cost = traffic_cost_estimate(series, run, size, machine, &exchange);
        json_object_set_new(
            run, "parts_s",
            split_run_time(run,
                           cost.collectives_s.value + cost.messages_s.value + cost.root_s.value,
                           connects_on_demand(machine, node_count)));
        json_object_set_new(run, "known_s",
                            json_pack("{sf sf sf sf sf}", "collectives", cost.collectives_s.value,
                                      "messages", cost.messages_s.value, "root", cost.root_s.value,
                                      "init", ps_to_seconds(machine->node->mpi.init_time_ps),
                                      "wireup", compute_wireup_time(machine, node_count)));
    }
    return true;
}

/* Completes `quantity`, which needs only its paths. */
static ScalingPrediction predict_time(const TimePrediction *prediction, SeriesQuantity quantity,
                                      const Estimate *known_s)
{
    if (prediction->run)
        return (ScalingPrediction){ .estimate = estimate_make_exact(
                                        result_get_number(prediction->run, quantity.path)) };
    quantity.known_factor = 1;
    quantity.floor_path = "parts_s.floor";
    quantity.skips_missing = true;
    quantity.noise = fmax(quantity.noise, prediction->machine->config.run.compute == COMPUTE_NONE
                                              ? EXACT_NOISE
                                              : MEASURED_NOISE);
    quantity.max_term_count = LEAST_SQUARES_MAX_COLUMNS;
    return run_series_predict(prediction->series, &quantity, prediction->target, known_s);
}

/* The fit corrects the known costs by what the runs show. Its excess over them is waiting. */
static void predict_communication(TimePrediction *prediction, const ExchangeMachine *exchange)
{
    const TrafficCost cost = traffic_cost_estimate(
        prediction->series, prediction->run, prediction->target, prediction->machine, exchange);
    const Estimate collectives = cost.collectives_s;
    const Estimate messages = estimate_add(cost.messages_s, cost.root_s);
    const ScalingPrediction fit = predict_time(
        prediction,
        (SeriesQuantity){
            "parts_s.communication",
            .known_paths = { "known_s.collectives", "known_s.messages", "known_s.root" },
            .noise = COMMUNICATION_NOISE, .max_node_exponent = 2, .term_cost = UNMODELLED_TERM_COST,
            .size_exponent = SERIES_SIZE_EXPONENT },
        (Estimate[]){ collectives, cost.messages_s, cost.root_s });
    const double total_s = fit.estimate.value;
    const SeriesTarget largest =
        run_series_get_size(run_series_get_largest_run(prediction->series));
    const double doubling_count =
        fmax(log2(prediction->target.node_count / largest.node_count),
             fmin(run_series_get_distance(prediction->series, prediction->target),
                  MAX_PARAM_DOUBLING_COUNT));
    const Estimate total =
        estimate_widen(fit.estimate, COMMUNICATION_MARGIN * sqrt(doubling_count));
    const double known_s = collectives.value + messages.value;
    const double amounts_s[] = { collectives.value, messages.value, fmax(0, total_s - known_s) };
    for (TimePart part = PART_COLLECTIVES; part <= PART_WAITING; part++) {
        const double share = total_s > 0
                                 ? amounts_s[part - PART_COLLECTIVES] / fmax(known_s, total_s)
                                 : part == PART_WAITING;
        prediction->parts[part].estimate = estimate_multiply(total, estimate_make_exact(share));
    }
    prediction->parts[PART_WAITING].dominant_term = fit.dominant_term;
    prediction->dominant_collective = cost.dominant_collective;
}

static json_t *describe_dominant_part(const TimePrediction *prediction, double total_s)
{
    TimePart dominant = 0;
    for (TimePart part = 1; part < PART_COUNT; part++)
        if (prediction->parts[part].estimate.value > prediction->parts[dominant].estimate.value)
            dominant = part;
    const ScalingPrediction *part = &prediction->parts[dominant];
    g_autofree char *term =
        part->dominant_term
            ? scaling_format_term(part->dominant_term, prediction->series->variable_names)
            : g_strdup(dominant == PART_COLLECTIVES ? prediction->dominant_collective : nullptr);
    return json_pack("{ss ss* sf}", "part", part_names[dominant], "term", term, "share",
                     total_s > 0 ? part->estimate.value / total_s : 0);
}

static json_t *encode_interval(Estimate estimate)
{
    return json_pack("[ff]", estimate.low, estimate.high);
}

static json_t *encode_prediction(const TimePrediction *prediction, Estimate startup_s)
{
    const double margin =
        prediction->run
            ? 0
            : BASE_MARGIN + DISTANCE_MARGIN * sqrt(run_series_get_distance(prediction->series,
                                                                           prediction->target));
    json_t *values = json_object(), *intervals = json_object();
    Estimate sum_s = { 0 };
    for (TimePart part = 0; part < PART_COUNT; part++) {
        const Estimate part_s = estimate_widen(prediction->parts[part].estimate, margin);
        json_object_set_new(values, part_names[part], json_real(part_s.value));
        json_object_set_new(intervals, part_names[part], encode_interval(part_s));
        sum_s = estimate_add(sum_s, part_s);
    }
    const Estimate time_s = estimate_add(sum_s, startup_s);
    return json_pack("{sf so sf so so so so so}", "time_s", time_s.value, "time_interval_s",
                     encode_interval(time_s), "startup_s", startup_s.value, "startup_interval_s",
                     encode_interval(startup_s), "post_startup_interval_s", encode_interval(sum_s),
                     "parts_s", values, "part_intervals_s", intervals, "dominant",
                     describe_dominant_part(prediction, sum_s.value));
}

json_t *time_parts_predict(RunSeries *series, TargetMachine *machine, SeriesTarget target,
                           const json_t *run, GError **error)
{
    const int node_count = (int)ceil(target.node_count);
    ExchangeMachine exchange;
    if (!target_machine_resize(machine, node_count, &exchange, error))
        return nullptr;
    const ComputeParts compute = compute_growth_predict(series, run, target, machine);
    TimePrediction prediction = { series, machine, target, run,
                                  .parts = { compute.compute, compute.threads,
                                             compute.imbalance } };
    predict_communication(&prediction, &exchange);
    if (connects_on_demand(machine, node_count))
        prediction.parts[PART_CONNECTING] =
            predict_time(&prediction,
                         (SeriesQuantity){ "parts_s.connecting", .noise = CONNECTING_NOISE,
                                           .size_exponent = SERIES_SIZE_EXPONENT },
                         nullptr);
    const double wireup_s = compute_wireup_time(machine, node_count);
    const ScalingPrediction startup = predict_time(
        &prediction,
        (SeriesQuantity){ "startup_s", .known_paths = { "known_s.init", "known_s.wireup" } },
        (Estimate[SCALING_KNOWN_COUNT]){
            estimate_make_exact(ps_to_seconds(machine->node->mpi.init_time_ps)),
            estimate_make_exact(wireup_s) });
    json_t *times = encode_prediction(&prediction, startup.estimate);
    if (!times)
        diag_fail(error, "the projected time is not a finite number");
    json_object_update_new(times, json_pack("{sf s{s{sf sf}}}", "wireup_s", wireup_s, "scaling",
                                            "work", "total", compute.work_count, "max",
                                            compute.max_main_work_count));
    return times;
}
