/* Follows the protocols of sim/mpi/pt2pt/message.c and the queues of sim/net. A test compares the
 * two. */
#include "sim/estimate/estimator.h"

#include <math.h>

#include "sim/engine/event_queue.h"
#include "sim/net/internode_transfer.h"

/* In a pattern with more steps, throughput hides the order in which messages share a NIC. */
static constexpr unsigned MAX_FRAGMENTED_STEPS = 1 << 14;

static constexpr int FIXED_TERM = COST_FACTOR_COUNT;

/* A time, and the parts of it that lie on its critical path by cost factor. */
typedef struct {
    double total_s;
    float parts_s[COST_FACTOR_COUNT + 1];
} PathTime;

typedef enum { PHASE_HEADER, PHASE_READ_REQUEST, PHASE_DATA } TransferPhase;
typedef enum {
    STAGE_CONTEXT,
    STAGE_SENDER_NIC,
    STAGE_RECEIVER_NIC,
    STAGE_COPY_QUEUE,
    STAGE_MEMORY,
    STAGE_ARRIVAL
} TransferStage;

/* The state of a send step's message. */
typedef struct {
    PathTime head, tail;
    TransferPhase phase : 8;
    TransferStage stage : 8;
    uint8_t fragment_count, remaining_fragment_count;
    bool is_rendezvous, is_posted, is_unexpected;
} EstimatedTransfer;

typedef struct {
    PathTime core, context_queue, copy_queue; /* when each is free */
    int next_step, pending_count;
} EstimatedRank;

typedef struct {
    const UniformCluster *cluster;
    const NodeParams *params;
    const Topology *topology;
    const RecordedPattern *pattern;
    const PatternStep *steps;
    const CostFactors *factors;
    CostCache *costs;
    Contention contention;
    int port_count;                   /* the NICs of a node that the communicator uses */
    double nic_sharing, link_sharing; /* multiply the time of a message in a port */
    EventQueue events;
    EstimatedTransfer *transfers; /* by step */
    EstimatedRank *ranks;
    PathTime *transmit_queues, *receive_queues, *numa_memories;
} Estimator;

static PathTime add_time(const Estimator *estimator, PathTime time, int term, double unscaled_s)
{
    if (term != FIXED_TERM)
        unscaled_s *= estimator->pattern->growth.values[term];
    time.total_s += unscaled_s * (term == FIXED_TERM ? 1 : estimator->factors->values[term]);
    time.parts_s[term] += (float)unscaled_s;
    return time;
}

static PathTime get_later(PathTime first, PathTime second)
{
    return first.total_s >= second.total_s ? first : second;
}

/* Occupies `*resource` from `time` or when it is free. Returns the start. */
static PathTime reserve_time(const Estimator *estimator, PathTime *resource, PathTime time,
                             int term, double unscaled_s)
{
    const PathTime start = get_later(time, *resource);
    *resource = add_time(estimator, start, term, unscaled_s);
    return start;
}

static void post_stage(Estimator *estimator, int index, TransferStage stage, PathTime time)
{
    EstimatedTransfer *transfer = &estimator->transfers[index];
    transfer->stage = stage;
    transfer->head = time;
    event_queue_push(&estimator->events,
                     MAX(seconds_to_ps(time.total_s), estimator->events.floor_ps),
                     (Event *)transfer);
}

static const MessageCosts *get_packet_costs(const Estimator *estimator, int index)
{
    const bool has_data = estimator->transfers[index].phase == PHASE_DATA;
    return cost_cache_lookup(estimator->costs, has_data ? estimator->steps[index].size_bytes : 0,
                             nullptr);
}

/* Returns the rank that sends or receives the current packet of the message of send step `index`.
 */
static int get_packet_rank(const Estimator *estimator, int index, bool is_source)
{
    const PatternStep *step = &estimator->steps[index];
    const bool is_reversed = estimator->transfers[index].phase == PHASE_READ_REQUEST;
    return is_source != is_reversed ? step->rank : estimator->steps[step->match_index].rank;
}

static int get_core(const Estimator *estimator, int rank)
{
    const int ppn = estimator->pattern->call.ppn;
    return rank % ppn * estimator->topology->core_count / ppn;
}

static Distance get_distance(const Estimator *estimator, int index)
{
    const PatternStep *step = &estimator->steps[index];
    return topology_get_distance(estimator->topology, get_core(estimator, step->rank),
                                 get_core(estimator, step->peer));
}

static double get_receiver_copy_time(const Estimator *estimator, int index)
{
    const bool is_remote = get_distance(estimator, index) == DISTANCE_NODE;
    return ps_to_seconds(get_packet_costs(estimator, index)->shm_copy_ps) *
           (is_remote ? estimator->params->shm.distance.package_slowdown : 1);
}

static void post_shm_arrival(Estimator *estimator, int index, PathTime time)
{
    const ShmParams *shm = &estimator->params->shm;
    const Picoseconds latency_ps =
        shm->latency_ps + distance_get_latency(&shm->distance, get_distance(estimator, index));
    post_stage(estimator, index, STAGE_ARRIVAL,
               add_time(estimator, time, COST_SHM, ps_to_seconds(latency_ps)));
}

static void start_packet(Estimator *estimator, int index, TransferPhase phase, PathTime time)
{
    EstimatedTransfer *transfer = &estimator->transfers[index];
    transfer->phase = phase;
    const MessageCosts *costs = get_packet_costs(estimator, index);
    transfer->fragment_count = transfer->remaining_fragment_count =
        estimator->pattern->steps->len > MAX_FRAGMENTED_STEPS
            ? 1
            : (uint8_t)internode_transfer_count_fragments(costs->size_bytes);
    if (estimator->steps[index].crosses_network)
        post_stage(estimator, index, STAGE_CONTEXT,
                   add_time(estimator, time, COST_OVERHEAD, ps_to_seconds(costs->delay_ps)));
    else if (phase == PHASE_DATA && transfer->is_rendezvous)
        post_stage(estimator, index, STAGE_COPY_QUEUE, time);
    else
        post_shm_arrival(estimator, index, time);
}

static void start_send(Estimator *estimator, int index)
{
    const PatternStep *step = &estimator->steps[index];
    EstimatedTransfer *transfer = &estimator->transfers[index];
    EstimatedRank *rank = &estimator->ranks[step->rank];
    transfer->is_rendezvous =
        step->size_bytes > (step->crosses_network ? estimator->params->mpi.eager_limit_bytes
                                                  : estimator->params->shm.eager_limit_bytes);
    transfer->phase = transfer->is_rendezvous ? PHASE_HEADER : PHASE_DATA;
    rank->pending_count += transfer->is_rendezvous;
    const MessageCosts *costs = get_packet_costs(estimator, index);
    if (step->crosses_network) {
        rank->core =
            add_time(estimator, rank->core, COST_OVERHEAD,
                     ps_to_seconds(nic_compute_send_overhead(&estimator->contention, costs)));
    } else {
        rank->core =
            add_time(estimator, rank->core, COST_SHM, ps_to_seconds(costs->shm_overhead_ps));
        rank->core = add_time(estimator, rank->core, COST_COPY, ps_to_seconds(costs->shm_copy_ps));
    }
    start_packet(estimator, index, transfer->phase, rank->core);
}

/* Charges the receiver for the packet that has arrived. Returns true if the message is complete. */
static bool receive_packet(Estimator *estimator, int index)
{
    const EstimatedTransfer *transfer = &estimator->transfers[index];
    PathTime *core = &estimator->ranks[get_packet_rank(estimator, index, false)].core;
    const MessageCosts *costs = get_packet_costs(estimator, index);
    if (estimator->steps[index].crosses_network) {
        reserve_time(estimator, core, transfer->head, COST_OVERHEAD,
                     ps_to_seconds(nic_compute_receive_overhead(&estimator->contention, costs)));
    } else {
        reserve_time(estimator, core, transfer->head, COST_SHM,
                     ps_to_seconds(costs->shm_overhead_ps));
        *core = add_time(estimator, *core, COST_COPY,
                         transfer->is_rendezvous ? 0 : get_receiver_copy_time(estimator, index));
    }
    if (transfer->phase == PHASE_DATA)
        return true;
    start_packet(estimator, index, PHASE_READ_REQUEST, *core);
    return false;
}

static void start_step(Estimator *estimator, int index)
{
    const PatternStep *step = &estimator->steps[index];
    EstimatedRank *rank = &estimator->ranks[step->rank];
    if (step->kind == STEP_SEND) {
        start_send(estimator, index);
    } else if (step->kind == STEP_RECV) {
        EstimatedTransfer *transfer = &estimator->transfers[step->match_index];
        transfer->is_posted = true;
        rank->pending_count +=
            !transfer->is_unexpected || !receive_packet(estimator, step->match_index);
    } else if (step->kind == STEP_REDUCE || step->size_bytes >= MIN_ACCOUNTED_BYTES) {
        const Curve *bandwidth = step->kind == STEP_REDUCE
                                     ? &estimator->params->mpi.reduce_bandwidth
                                     : &estimator->params->shm.bandwidth;
        if (bandwidth->point_count > 0)
            rank->core =
                add_time(estimator, rank->core, COST_COPY,
                         (double)step->size_bytes / curve_evaluate(bandwidth, step->size_bytes));
    }
}

static void run_rounds(Estimator *estimator, int rank_index)
{
    EstimatedRank *rank = &estimator->ranks[rank_index];
    while (rank->pending_count == 0 &&
           rank->next_step < estimator->pattern->first_steps[rank_index + 1])
        do
            start_step(estimator, rank->next_step);
        while (!estimator->steps[rank->next_step++].ends_round);
}

static void complete_step(Estimator *estimator, int rank_index, PathTime time)
{
    EstimatedRank *rank = &estimator->ranks[rank_index];
    rank->core = get_later(rank->core, time);
    rank->pending_count--;
    run_rounds(estimator, rank_index);
}

static void handle_arrival(Estimator *estimator, int index)
{
    EstimatedTransfer *transfer = &estimator->transfers[index];
    if (transfer->phase == PHASE_READ_REQUEST) {
        start_packet(estimator, index, PHASE_DATA, transfer->head);
        return;
    }
    transfer->is_unexpected = !transfer->is_posted;
    if (transfer->is_unexpected || !receive_packet(estimator, index))
        return;
    complete_step(estimator, get_packet_rank(estimator, index, false), transfer->head);
    if (transfer->is_rendezvous)
        complete_step(estimator, estimator->steps[index].rank, transfer->head);
}

/* A fragment's head advances when `queue` starts to serve it. Returns that time. */
static PathTime traverse_queue(Estimator *estimator, int index, PathTime *queue, double message_s)
{
    EstimatedTransfer *transfer = &estimator->transfers[index];
    const PathTime start = reserve_time(estimator, queue, transfer->head, COST_TRANSFER,
                                        message_s / transfer->fragment_count);
    transfer->tail = get_later(transfer->tail, *queue);
    return start;
}

/* Returns the index in a NetworkProfile of the route of send step `index`. */
static int get_distance_index(const Estimator *estimator, int index)
{
    const PatternStep *step = &estimator->steps[index];
    const CollectiveCall *call = &estimator->pattern->call;
    const int offset = abs(step->peer / call->ppn - step->rank / call->ppn);
    const double distance =
        estimator->cluster->node_stride * MIN(offset, call->node_count - offset);
    return MIN((int)g_bit_storage((gulong)distance), NETWORK_DISTANCE_COUNT) - 1;
}

static void traverse_nic(Estimator *estimator, int index, bool is_sender)
{
    EstimatedTransfer *transfer = &estimator->transfers[index];
    const MessageCosts *costs = get_packet_costs(estimator, index);
    const NetworkProfile *network = estimator->cluster->network;
    const int distance_index = get_distance_index(estimator, index);
    const int64_t port = (int64_t)get_packet_rank(estimator, index, is_sender) *
                         estimator->port_count / estimator->pattern->call.ppn;
    const PathTime start = traverse_queue(
        estimator, index,
        is_sender ? &estimator->transmit_queues[port] : &estimator->receive_queues[port],
        fmax(ps_to_seconds(nic_compute_occupancy(&estimator->contention, costs)) *
                 estimator->nic_sharing,
             (double)costs->size_bytes * network->s_per_byte[distance_index] *
                 estimator->link_sharing));
    if (is_sender)
        post_stage(estimator, index, STAGE_RECEIVER_NIC, start);
    else if (--transfer->remaining_fragment_count > 0)
        post_stage(estimator, index, STAGE_CONTEXT, start);
    else
        post_stage(
            estimator, index, STAGE_ARRIVAL,
            add_time(estimator, transfer->tail, FIXED_TERM, network->latency_s[distance_index]));
}

/* The bandwidth of the receiver's NUMA node limits the number of concurrent copies. */
static void copy_from_sender(Estimator *estimator, int index)
{
    const int receiver = get_packet_rank(estimator, index, false);
    const Topology *topology = estimator->topology;
    PathTime *memory =
        &estimator->numa_memories[receiver / estimator->pattern->call.ppn * topology->numa_count +
                                  topology->cores[get_core(estimator, receiver)].numa];
    const PathTime start = estimator->transfers[index].head;
    reserve_time(estimator, memory, start, COST_COPY,
                 ps_to_seconds(get_packet_costs(estimator, index)->shm_copy_ps) /
                     estimator->params->saturating_core_count);
    post_shm_arrival(estimator, index,
                     get_later(*memory, add_time(estimator, start, COST_COPY,
                                                 get_receiver_copy_time(estimator, index))));
}

static void handle_stage(Estimator *estimator, int index)
{
    const EstimatedTransfer *transfer = &estimator->transfers[index];
    EstimatedRank *rank =
        &estimator->ranks[get_packet_rank(estimator, index, transfer->stage == STAGE_CONTEXT)];
    switch (transfer->stage) {
    case STAGE_CONTEXT:
        post_stage(estimator, index, STAGE_SENDER_NIC,
                   traverse_queue(estimator, index, &rank->context_queue,
                                  ps_to_seconds(get_packet_costs(estimator, index)->context_ps)));
        break;
    case STAGE_COPY_QUEUE:
        post_stage(estimator, index, STAGE_MEMORY,
                   reserve_time(estimator, &rank->copy_queue, transfer->head, COST_COPY,
                                get_receiver_copy_time(estimator, index)));
        break;
    case STAGE_MEMORY:
        copy_from_sender(estimator, index);
        break;
    case STAGE_ARRIVAL:
        handle_arrival(estimator, index);
        break;
    default:
        traverse_nic(estimator, index, transfer->stage == STAGE_SENDER_NIC);
    }
}

static void clear_estimator(Estimator *estimator)
{
    for (size_t i = 0; i < G_N_ELEMENTS(estimator->events.buckets); i++)
        g_free(estimator->events.buckets[i].entries);
    g_free(estimator->costs);
    g_free(estimator->transfers);
    g_free(estimator->ranks);
    g_free(estimator->transmit_queues);
    g_free(estimator->receive_queues);
    g_free(estimator->numa_memories);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Estimator, clear_estimator)

static Estimator create_estimator(const UniformCluster *cluster, const RecordedPattern *pattern,
                                  const CostFactors *factors)
{
    const NodeParams *params = cluster->params;
    const int node_count = (pattern->recorded_rank_count - 1) / pattern->call.ppn + 1;
    const int nic_count = params->nic.count, sender_count = MAX(pattern->sender_count, 1);
    const int port_count = MIN(nic_count, sender_count);
    const double nic_sharing = fmax(1, cluster->communicator_count * port_count / nic_count);
    return (Estimator){
        .cluster = cluster,
        .params = params,
        .topology = cluster->topology,
        .pattern = pattern,
        .steps = (const PatternStep *)pattern->steps->data,
        .factors = factors,
        .costs = cost_cache_new(params, 1),
        .contention =
            nic_compute_contention(params, (int)ceil(MAX(pattern->active_count, 1) *
                                                     cluster->communicator_count / nic_count)),
        .port_count = port_count,
        .nic_sharing = nic_sharing,
        .link_sharing = params->nic.bandwidth.point_count ? cluster->communicator_count * port_count
                                                          : nic_sharing * nic_count,
        .transfers = g_new0(EstimatedTransfer, pattern->steps->len),
        .ranks = g_new0(EstimatedRank, pattern->recorded_rank_count),
        .transmit_queues = g_new0(PathTime, (size_t)node_count * port_count),
        .receive_queues = g_new0(PathTime, (size_t)node_count * port_count),
        .numa_memories = g_new0(PathTime, (size_t)node_count * cluster->topology->numa_count),
    };
}

/* Runs the pattern from `start_times_s`, by rank, or from 0 if that is nullptr. */
static void run_pattern(Estimator *estimator, const double *start_times_s)
{
    const RecordedPattern *pattern = estimator->pattern;
    for (int rank = 0; rank < pattern->recorded_rank_count; rank++) {
        const PathTime start = add_time(estimator, (PathTime){ 0 }, FIXED_TERM,
                                        start_times_s ? start_times_s[rank] : 0);
        estimator->ranks[rank].next_step = pattern->first_steps[rank];
        estimator->ranks[rank].core = add_time(estimator, start, COST_BLOCK, pattern->block_s);
        run_rounds(estimator, rank);
    }
    while (event_queue_get_min_time(&estimator->events) != NEVER)
        handle_stage(estimator,
                     (int)((EstimatedTransfer *)event_queue_pop(&estimator->events).event -
                           estimator->transfers));
}

NetworkProfile estimator_create_flat_network(double route_latency_s, double link_bytes_per_s)
{
    NetworkProfile network;
    for (int i = 0; i < NETWORK_DISTANCE_COUNT; i++) {
        network.latency_s[i] = route_latency_s;
        network.s_per_byte[i] = 1 / link_bytes_per_s;
    }
    return network;
}

double *estimator_compute_end_times(const UniformCluster *cluster, const RecordedPattern *pattern,
                                    const CostFactors *factors)
{
    g_auto(Estimator) estimator = create_estimator(cluster, pattern, factors);
    run_pattern(&estimator, nullptr);
    const int rank_count = collective_call_count_ranks(pattern->call);
    double *times_s = g_new(double, rank_count);
    for (int rank = 0; rank < rank_count; rank++)
        times_s[rank] = estimator.ranks[rank % pattern->recorded_rank_count].core.total_s;
    return times_s;
}

CostTerms estimator_compute_terms(const UniformCluster *cluster, const RecordedPattern *pattern,
                                  const CostFactors *factors, const double *start_times_s)
{
    g_auto(Estimator) estimator = create_estimator(cluster, pattern, factors);
    run_pattern(&estimator, start_times_s);
    const int rank_count = pattern->recorded_rank_count;
    CostTerms terms = { 0 };
    for (int i = 0; i < rank_count; i++) {
        const PathTime *end = &estimator.ranks[i].core;
        g_assert(estimator.ranks[i].pending_count == 0);
        for (CostFactorKind kind = 0; kind < COST_FACTOR_COUNT; kind++)
            terms.scaled_s[kind] += end->parts_s[kind] / (double)rank_count;
        terms.fixed_s +=
            (end->parts_s[FIXED_TERM] - (start_times_s ? start_times_s[i] : 0)) / rank_count;
    }
    return terms;
}
