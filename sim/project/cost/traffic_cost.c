#include "sim/project/cost/traffic_cost.h"

#include <gsl/gsl_fit.h>
#include <math.h>
#include <string.h>

#include "sim/net/net_node.h"
#include "sim/project/cost/collective_cost.h"

static constexpr double COUNT_NOISE = 1e-4;
static constexpr double MATCHING_NOISE = 0.02;
static constexpr int COUNT_TERM_COUNT = 2;
static constexpr int CHAIN_TERM_COUNT = 3; /* a wavefront crosses both the rows and the columns */

/* Narrower intervals of a size are not worth planning a collective again. */
static constexpr double MIN_REPLANNED_RATIO = 1.02;

typedef struct {
    RunSeries *series;
    const json_t *run;
    SeriesTarget target;
    const TargetMachine *machine;
    const ExchangeMachine *exchange;
} TrafficSource;

/* Rank 0 is in a corner of a process grid that is not periodic, and has fewer neighbours. */
static bool has_boundary(const RunSeries *series)
{
    const json_t *messages =
        result_get_value(run_series_get_largest_run(series), "scaling.messages");
    return json_object_get(messages, "root_sent") &&
           result_get_number(messages, "root_sent") < result_get_number(messages, "sent");
}

/* Reads or predicts "scaling.`group`.`key`". An average is undefined in a run without the group. */
static Estimate get_amount(const TrafficSource *source, const char *group, const char *key,
                           bool is_average)
{
    g_autofree char *path = g_strdup_printf("scaling.%s.%s", group, key);
    const double value = CLAMP(result_get_number(source->run, path), 0, 1e18);
    if (source->run)
        return (Estimate){ value, value, value };
    const SeriesQuantity quantity = { path,
                                      .skips_missing = is_average,
                                      .noise = COUNT_NOISE,
                                      .max_term_count = g_str_equal(key, "chain")
                                                            ? CHAIN_TERM_COUNT
                                                            : COUNT_TERM_COUNT,
                                      .growth_cost = SERIES_GROWTH_COST,
                                      .size_exponent = SERIES_SIZE_EXPONENT,
                                      .has_boundary = !is_average && has_boundary(source->series) };
    return run_series_predict(source->series, &quantity, source->target, nullptr).estimate;
}

static ProjectedCall describe_call(const TrafficSource *source, const char *name, const char *group)
{
    const TargetMachine *machine = source->machine;
    const double ppn = machine->config.run.ppn;
    const double max_rank_count = source->target.node_count * ppn * machine->ranks_per_process;
    const double rank_count = fmin(get_amount(source, group, "ranks", true).value, max_rank_count);
    const double stride =
        fmax(get_amount(source, group, "stride", true).value, 1.0 / machine->ranks_per_process);
    const double ranks_per_node = fmax(1, fmin(ppn / stride, rank_count));
    return (ProjectedCall){
        .name = name,
        .policy = machine->policy,
        .topology = machine->topology,
        .rank_count = (int)round(rank_count),
        .ranks_per_node = (int)round(ranks_per_node),
        .ranks_per_process = (int)round(fmax(1, fmin(1 / stride, ranks_per_node))),
        .node_stride = fmax(1, stride / ppn),
    };
}

static double price_block_size(const TrafficSource *source, ProjectedCall call, double block_bytes)
{
    call.block_bytes = fmin(block_bytes, 0x1p36);
    return collective_cost_estimate(&call, source->exchange);
}

/* A program may fix either a rank's block or the total that it divides into blocks. Uses the one
 * whose fit is more certain or, in a tie, the total if the blocks shrink as the job grows. */
static Estimate get_block_bytes(const TrafficSource *source, const char *group, int rank_count)
{
    const Estimate block = get_amount(source, group, "block_bytes", true);
    const Estimate total = get_amount(source, group, "total_bytes", true);
    TrafficSource largest = *source;
    largest.run = run_series_get_largest_run(source->series);
    const bool is_shrinking =
        !source->run &&
        block.value * MIN_REPLANNED_RATIO < get_amount(&largest, group, "block_bytes", true).value;
    const double bias = is_shrinking ? 1 / MIN_REPLANNED_RATIO : MIN_REPLANNED_RATIO;
    return total.high * block.low * bias < block.high * total.low
               ? estimate_multiply(total, estimate_make_exact(1.0 / MAX(1, rank_count)))
               : block;
}

static Estimate price_site(const TrafficSource *source, const char *name, const char *site_key)
{
    g_autofree char *group = g_strconcat("collectives.", site_key, nullptr);
    const ProjectedCall call = describe_call(source, name, group);
    const Estimate block_bytes = get_block_bytes(source, group, call.rank_count);
    const double call_s = price_block_size(source, call, block_bytes.value);
    Estimate time_s = { call_s, call_s, call_s };
    if (block_bytes.high > MIN_REPLANNED_RATIO * block_bytes.low + 1) {
        time_s.low = fmin(call_s, price_block_size(source, call, block_bytes.low));
        time_s.high = fmax(call_s, price_block_size(source, call, block_bytes.high));
    }
    return estimate_multiply(time_s, get_amount(source, group, "calls", false));
}

static void price_collectives(const TrafficSource *source, TrafficCost *cost)
{
    const json_t *run = source->run ? source->run : run_series_get_largest_run(source->series);
    json_t *sites = result_get_value(run, "scaling.collectives");
    double max_s = 0;
    for (void *site = json_object_iter(sites); site; site = json_object_iter_next(sites, site)) {
        const char *key = json_object_iter_key(site);
        g_autofree char *name = g_strndup(key, strcspn(key, " "));
        const Estimate time_s = price_site(source, name, key);
        cost->collectives_s = estimate_add(cost->collectives_s, time_s);
        if (time_s.value > max_s)
            cost->dominant_collective = g_intern_string(name);
        max_s = fmax(max_s, time_s.value);
    }
}

static double get_distance_quantile(const json_t *run, size_t index)
{
    return json_number_value(
        json_array_get(result_get_value(run, "scaling.messages.distances"), index));
}

/* In a d-dimensional grid, the rank distance to a neighbour grows as P^(i/d). */
static double predict_distance(const TrafficSource *source, size_t quantile_index)
{
    if (source->run)
        return get_distance_quantile(source->run, quantile_index);
    const json_t *runs = source->series->runs;
    g_autofree double *log_nodes = g_new(double, json_array_size(runs));
    g_autofree double *log_distances = g_new(double, json_array_size(runs));
    size_t count = 0;
    for (size_t i = 0; i < json_array_size(runs); i++) {
        log_nodes[count] = log(run_series_get_size(json_array_get(runs, i)).node_count);
        log_distances[count] = log(get_distance_quantile(json_array_get(runs, i), quantile_index));
        count += isfinite(log_distances[count]);
    }
    double exponent = 0, unused;
    if (count > 1)
        gsl_fit_linear(log_nodes, 1, log_distances, 1, count, &unused, &exponent, &unused, &unused,
                       &unused, &unused);
    const json_t *largest = run_series_get_largest_run(source->series);
    return get_distance_quantile(largest, quantile_index) *
           pow(source->target.node_count / run_series_get_size(largest).node_count,
               fmin(fmax(exponent, 0), 1));
}

/* Returns the mean latency that the node's topology adds between local ranks `rank_distance` apart.
 */
static double get_local_latency_s(const TargetMachine *machine, double rank_distance)
{
    const int ppn = machine->config.run.ppn, core_count = machine->topology->core_count;
    const int distance = (int)fmax(1, fmin(round(rank_distance), ppn - 1));
    double sum_s = 0;
    for (int rank = 0; rank + distance < ppn; rank++)
        sum_s += ps_to_seconds(
            distance_get_latency(&machine->node->shm.distance,
                                 topology_get_distance(machine->topology, rank * core_count / ppn,
                                                       (rank + distance) * core_count / ppn)));
    return sum_s / MAX(1, ppn - distance);
}

/* Adds `messages` between ranks `rank_distance` apart to `round`, divided between those that leave
 * the node and those that do not. Returns the mean time of one of them on an idle network. */
static double add_messages(const TrafficSource *source, MessageBatch messages, double rank_distance,
                           ExchangeRound *round)
{
    const RunConfig *config = &source->machine->config.run;
    const double mean_node_distance = source->target.node_count <= 1 ? 0
                                      : config->map_by == MAP_BY_CYCLIC
                                          ? fmin(rank_distance, 1)
                                          : rank_distance / config->ppn;
    const double remote_share = fmin(1, mean_node_distance);
    double flight_s = (1 - remote_share) * get_local_latency_s(source->machine, rank_distance);
    for (int is_remote = 0; is_remote <= 1; is_remote++) {
        const double share = is_remote ? remote_share : 1 - remote_share;
        const double node_distance = is_remote ? fmax(1, mean_node_distance) : 0;
        exchange_add_batch(round, source->exchange,
                           &(MessageBatch){ messages.sent_count * share,
                                            messages.received_count * share, messages.size_bytes,
                                            node_distance });
        ExchangeRound single = { 0 };
        exchange_add_batch(&single, source->exchange,
                           &(MessageBatch){ 1, 1, messages.size_bytes, node_distance });
        flight_s += share * exchange_compute_time(&single, 1, 1);
    }
    return flight_s;
}

/* As add_messages(), at the distances of the program's messages. */
static double add_typical_messages(const TrafficSource *source, MessageBatch messages,
                                   ExchangeRound *round)
{
    const json_t *run = source->run ? source->run : run_series_get_largest_run(source->series);
    const size_t count = json_array_size(result_get_value(run, "scaling.messages.distances"));
    messages.sent_count /= (double)count;
    messages.received_count /= (double)count;
    double flight_s = 0;
    for (size_t i = 0; i < count; i++)
        flight_s +=
            add_messages(source, messages, predict_distance(source, i), round) / (double)count;
    return flight_s;
}

static double get_message_amount(const TrafficSource *source, const char *key, int side)
{
    return estimate_get_side(get_amount(source, "messages", key, false), side);
}

/* Prices the messages of the busiest process other than rank 0, spread evenly over its contexts and
 * rounds. In a pipeline, fewer rounds than all wait for a flight, and filling it adds flights. */
static double price_typical_messages(const TrafficSource *source, int side)
{
    const double round_count = fmax(1, get_message_amount(source, "rounds", side));
    const double context_count = source->machine->contexts_per_process;
    const MessageBatch messages = {
        .sent_count = get_message_amount(source, "sent", side) / round_count / context_count,
        .received_count =
            get_message_amount(source, "received", side) / round_count / context_count,
        .size_bytes = get_message_amount(source, "size_bytes", side),
    };
    ExchangeRound round = { 0 };
    const double flight_s = add_typical_messages(source, messages, &round);
    const double sharing =
        context_count * fmin(fmax(1, get_message_amount(source, "node_sharing", side)),
                             source->machine->config.run.ppn);
    const double chain_length = get_message_amount(source, "chain", side);
    const double lockstep_s = exchange_compute_time(&round, sharing, 1);
    const bool is_pipelined =
        chain_length > 0 &&
        messages.size_bytes <= (double)source->machine->node->mpi.eager_limit_bytes;
    const double waiting_count = is_pipelined ? fmin(chain_length, round_count) : round_count;
    return waiting_count * lockstep_s +
           (round_count - waiting_count) * exchange_compute_time(&round, sharing, 0) +
           fmax(0, chain_length - waiting_count) * flight_s;
}

/* Returns how many more messages rank 0 certainly has than the busiest other process. */
static double get_root_excess(const TrafficSource *source, const char *root_key, const char *key,
                              int side)
{
    const double count = get_message_amount(source, key, 0);
    return get_message_amount(source, root_key, -1) > get_message_amount(source, key, 1)
               ? get_message_amount(source, root_key, side) - count
               : 0;
}

/* The further messages of rank 0 are taken to be exchanged with all ranks alike, while the others
 * wait. */
static double price_root_messages(const TrafficSource *source, int side)
{
    const double sent_count = get_root_excess(source, "root_sent", "sent", side);
    const double received_count = get_root_excess(source, "root_received", "received", side);
    if (sent_count + received_count <= 0)
        return 0;
    const double typical_bytes =
        get_message_amount(source, "size_bytes", 0) *
        (get_message_amount(source, "sent", 0) + get_message_amount(source, "received", 0));
    const double size_bytes =
        fmax(0, get_message_amount(source, "root_bytes", side) - typical_bytes);
    const MessageBatch messages = { sent_count, received_count,
                                    size_bytes / (sent_count + received_count), 0 };
    const double rank_distance = source->target.node_count * source->machine->config.run.ppn / 4;
    ExchangeRound round = { 0 };
    ExchangeMachine uncrowded = *source->exchange;
    uncrowded.context_count = 1;
    TrafficSource root_source = *source;
    root_source.exchange = &uncrowded;
    add_messages(&root_source, messages, rank_distance, &round);
    return exchange_compute_time(&round, 1, 0);
}

/* Queue searches depend on the order of arrival. They are quadratic if all ranks send to one. */
static Estimate predict_matching_time(const TrafficSource *source)
{
    const SeriesQuantity quantity = { "scaling.messages.matching_s", .noise = MATCHING_NOISE,
                                      .max_term_count = COUNT_TERM_COUNT,
                                      .size_exponent = SERIES_SIZE_EXPONENT,
                                      .max_node_exponent = 2 };
    return source->run
               ? estimate_make_exact(fmax(0, result_get_number(source->run, quantity.path)))
               : run_series_predict(source->series, &quantity, source->target, nullptr).estimate;
}

static Estimate price_sides(const TrafficSource *source,
                            double (*price)(const TrafficSource *, int side))
{
    const double time_s = price(source, 0);
    return (Estimate){ time_s, fmin(time_s, price(source, -1)), fmax(time_s, price(source, 1)) };
}

TrafficCost traffic_cost_estimate(RunSeries *series, const json_t *run, SeriesTarget target,
                                  const TargetMachine *machine, const ExchangeMachine *exchange)
{
    const TrafficSource source = { series, run, target, machine, exchange };
    TrafficCost cost = { .messages_s = price_sides(&source, price_typical_messages),
                         .root_s = price_sides(&source, price_root_messages) };
    cost.messages_s = estimate_add(cost.messages_s, predict_matching_time(&source));
    price_collectives(&source, &cost);
    return cost;
}
