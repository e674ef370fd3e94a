#include "sim/mpi/coll/executor.h"

#include <errno.h>
#include <string.h>

#include "sim/base/pool.h"
#include "sim/mpi/coll/collectives.h"
#include "sim/mpi/coll/hierarchy.h"
#include "sim/mpi/coll/selection/policy.h"
#include "sim/mpi/core/traffic.h"
#include "sim/mpi/datatype/pack_cost.h"
#include "sim/mpi/pt2pt/p2p.h"
#include "sim/runtime/memory/memory_tracker.h"
#include "sim/runtime/profile/profiler.h"

DECLARE_ATTACHMENT(Simulation, CollPolicy, simulation_find_policy, simulation_attach_policy)
DEFINE_ATTACHMENT(Simulation, simulation_find_policy)

typedef struct {
    Request request;
    const Collective *collective;
    const CostFactors *factors; /* nullptr if all are 1 */
    Picoseconds block_ps;       /* charged at each start */
    Op *op;
    int64_t tag;
    int root;
    double block_bytes;   /* the mean size of one rank's block */
    Picoseconds clock_ps; /* the later of when the core is free and the last transfer completed */
    ScheduleStep *round;
    int round_step_count;
    int pending_count; /* the round's incomplete requests, plus 1 while the round is starting */
    CollSchedule schedule;
} CollRequest;

static Pool request_pool = POOL_INIT(CollRequest);

static const NodeParams *get_node_params(const CollRequest *coll)
{
    return coll->request.owner->process->slot.node->params;
}

static void charge_bandwidth_time(CollRequest *coll, const Curve *bandwidth, size_t size_bytes)
{
    const double bytes_per_s = curve_evaluate(bandwidth, size_bytes);
    if (bytes_per_s > 0)
        coll->clock_ps += seconds_to_ps((double)size_bytes / bytes_per_s *
                                        cost_factors_get(coll->factors, COST_COPY));
}

static void check_received_size(CollRequest *coll, size_t size_bytes, Buffer destination)
{
    int *error = &coll->request.status.error;
    if (size_bytes > buffer_get_packed_bytes(destination))
        *error = MPI_ERR_TRUNCATE;
    else if (size_bytes < buffer_get_packed_bytes(destination) &&
             !coll->collective->allows_short_blocks && !*error)
        *error = MPI_ERR_OTHER;
}

static void execute_copy(CollRequest *coll, const ScheduleStep *step)
{
    const size_t size_bytes = buffer_get_packed_bytes(step->source);
    check_received_size(coll, size_bytes, step->data);
    const size_t copied_bytes = MIN(size_bytes, buffer_get_packed_bytes(step->data));
    buffer_copy(step->data, step->source, copied_bytes);
    const Process *process = coll->request.owner->process;
    const Picoseconds pack_ps =
        pack_cost_compute_transfer_time(process, step->source, copied_bytes) +
        pack_cost_compute_transfer_time(process, step->data, copied_bytes);
    coll->clock_ps += pack_ps;
    if (!pack_ps && size_bytes >= MIN_ACCOUNTED_BYTES)
        charge_bandwidth_time(coll, &get_node_params(coll)->shm.bandwidth, size_bytes);
}

/* A user-defined operation sees the request's owner as the current thread, with the C library state
 * of the owner's process. It counts as inside MPI, so that it is neither timed nor preempted. */
static void apply_user_op(const CollRequest *coll, const ScheduleStep *step)
{
    Thread *running = thread_current, *owner = coll->request.owner;
    LibcContext *running_context = libc_context_current;
    const char *call_name = owner->call_name;
    const int saved_errno = errno;
    thread_current = owner;
    process_restore_libc_context(owner->process);
    owner->call_depth++;
    op_apply(coll->op, step->source, step->data);
    owner->call_depth--;
    owner->call_name = call_name;
    libc_context_switch(running_context);
    thread_current = running;
    errno = saved_errno;
}

/* May run in an event, on any thread's stack. */
static void execute_reduce(CollRequest *coll, const ScheduleStep *step)
{
    Actor *actor = coll->request.owner->actor;
    const FloatState outer_state = actor_load_float_state(actor);
    if (coll->op->kind == OP_USER)
        apply_user_op(coll, step);
    else
        op_apply(coll->op, step->source, step->data);
    actor_store_float_state(actor, outer_state);
    charge_bandwidth_time(coll, &get_node_params(coll)->mpi.reduce_bandwidth,
                          buffer_get_packed_bytes(step->source));
}

static void handle_transfer_completion(Request *transfer, Picoseconds time_ps);

static void start_transfer(CollRequest *coll, ScheduleStep *step)
{
    Comm *comm = coll->request.comm;
    const Envelope peer = { .rank = step->peer,
                            .tag = coll->tag,
                            .context_offset =
                                step->is_remote ? CONTEXT_OFFSET_COLL : CONTEXT_OFFSET_COLL_LOCAL };
    Request *transfer = step->request = step->kind == STEP_SEND
                                            ? p2p_create_send(comm, peer, step->data, SEND_STANDARD)
                                            : p2p_create_receive(comm, peer, step->data);
    p2p_set_cost_factors(transfer, coll->factors);
    transfer->on_done = handle_transfer_completion;
    transfer->parent = coll;
    coll->pending_count++;
    if (G_UNLIKELY(coll->request.dependence)) {
        transfer->dependence = dependence_copy(coll->request.dependence);
        transfer->dependence->ready_ps = coll->clock_ps;
    }
    const Picoseconds core_free_ps = request_start(transfer, coll->request.owner, coll->clock_ps);
    coll->clock_ps = MAX(coll->clock_ps, core_free_ps);
}

static bool is_transfer(const ScheduleStep *step)
{
    return step->kind == STEP_SEND || step->kind == STEP_RECV;
}

/* Returns true if the round has already completed. */
static bool start_round(CollRequest *coll)
{
    coll->pending_count = 1;
    for (ScheduleStep *step = coll->round; step < coll->round + coll->round_step_count; step++) {
        if (is_transfer(step))
            start_transfer(coll, step);
        else if (step->kind == STEP_COPY)
            execute_copy(coll, step);
        else
            execute_reduce(coll, step);
    }
    return --coll->pending_count == 0;
}

/* Send requests are freed only at the end of the round, when most have been received and their data
 * needs no copy. */
static void end_round(CollRequest *coll)
{
    for (ScheduleStep *step = coll->round; step < coll->round + coll->round_step_count; step++) {
        if (!is_transfer(step))
            continue;
        if (step->request->status.error != MPI_SUCCESS)
            coll->request.status.error = step->request->status.error;
        else if (step->kind == STEP_RECV)
            check_received_size(coll, step->request->status.size_bytes, step->data);
        request_free(step->request);
    }
}

static void account_scratch_memory(const CollRequest *coll, int sign)
{
    if (coll->schedule.scratch_bytes >= MIN_ACCOUNTED_BYTES)
        memory_tracker_add_bytes(coll->request.owner->process, MEMORY_MPI_OBJECTS,
                                 sign * (int64_t)coll->schedule.scratch_bytes, coll->clock_ps);
}

/* Runs rounds until a round blocks. Returns the time at which the core is free. `coll` may have
 * been freed on return. */
static Picoseconds run_rounds(CollRequest *coll)
{
    while ((coll->round_step_count = schedule_get_next_round(&coll->schedule, &coll->round))) {
        if (!start_round(coll))
            return coll->clock_ps;
        end_round(coll);
    }
    const Picoseconds end_ps = coll->clock_ps;
    account_scratch_memory(coll, -1);
    request_complete(&coll->request, end_ps);
    return end_ps;
}

static void handle_transfer_completion(Request *transfer, Picoseconds time_ps)
{
    CollRequest *coll = transfer->parent;
    if (G_UNLIKELY(transfer->dependence)) {
        transfer->dependence->kind = WAIT_COLLECTIVE;
        dependence_merge(&coll->request.dependence, transfer->dependence);
    }
    coll->clock_ps = MAX(coll->clock_ps, time_ps);
    if (--coll->pending_count == 0) {
        end_round(coll);
        run_rounds(coll);
    }
}

static Picoseconds start_request(Request *request, Picoseconds time_ps)
{
    CollRequest *coll = (CollRequest *)request;
    coll->clock_ps = time_ps + coll->block_ps;
    traffic_count_collective(request->owner, request->comm, coll->collective->name,
                             coll->block_bytes);
    if (profile_is_on()) {
        Dependence position = profile_get_position(request->owner, time_ps);
        position.kind = WAIT_COLLECTIVE;
        dependence_merge(&request->dependence, &position);
    }
    account_scratch_memory(coll, 1);
    schedule_rewind(&coll->schedule);
    return run_rounds(coll);
}

static void destroy_request(Request *request)
{
    CollRequest *coll = (CollRequest *)request;
    if (coll->op)
        op_unref(coll->op);
    schedule_clear(&coll->schedule);
    pool_put(&request_pool, coll);
}

static void describe_request(const Request *request, GString *text)
{
    const CollRequest *coll = (const CollRequest *)request;
    g_string_append(text, coll->collective->name);
    if (coll->root >= 0)
        g_string_append_printf(text, " with root %d", coll->root);
    g_string_append(text, " on ");
    comm_describe(request->comm, text);
    if (request->status.error == MPI_ERR_OTHER)
        g_string_append(text, ", which received less data than its counts and datatypes specify");
    for (int i = 0; request->active && i < coll->round_step_count; i++) {
        const ScheduleStep *step = &coll->round[i];
        if (is_transfer(step) && !step->request->done) {
            g_string_append_printf(text, ", waiting for rank %d", step->peer);
            break;
        }
    }
}

static const RequestOps coll_request_ops = { .start = start_request,
                                             .destroy = destroy_request,
                                             .describe = describe_request,
                                             .collective = true };

static const CollHierarchy *get_hierarchy(RankMap *map)
{
    if (!map->layout) {
        g_autofree RankLocation *locations = g_new(RankLocation, map->size);
        for (int rank = 0; rank < map->size; rank++) {
            const Process *process = map->members[rank]->process;
            locations[rank] = (RankLocation){ rank, process->slot.node->index, process->id };
        }
        map->layout = coll_hierarchy_new(locations, map->size);
    }
    return map->layout;
}

/* All ranks must select the same algorithm, so the first node's rules apply to every node. */
static CollPolicy *get_policy(const Comm *comm)
{
    Simulation *simulation = comm->endpoint->process->simulation;
    if (G_UNLIKELY(!simulation_find_policy(simulation)))
        simulation_attach_policy(simulation,
                                 coll_policy_new(&simulation->machine->nodes[0].params->mpi,
                                                 simulation->config->algorithms, nullptr));
    return simulation_find_policy(simulation);
}

bool coll_check_rules(const Machine *machine, GError **error)
{
    g_autoptr(CollPolicy) policy = coll_policy_new(&machine->nodes[0].params->mpi, nullptr, error);
    return policy != nullptr;
}

CollArgs coll_create_args(Comm *comm)
{
    RankMap *map = comm->local;
    const CollHierarchy *hierarchy = map->size > 2 ? get_hierarchy(map) : nullptr;
    const bool is_one_node =
        map->members[0]->process->slot.node == map->members[map->size - 1]->process->slot.node;
    return (CollArgs){ .team = { .rank = comm->rank, .size = map->size },
                       .remote_size = comm_is_inter(comm) ? comm->remote->size : 0,
                       .node_count = hierarchy ? hierarchy->node_count : 2 - is_one_node,
                       .root = MPI_UNDEFINED,
                       .send.data = buffer_wrap_bytes(nullptr, 0),
                       .recv.data = buffer_wrap_bytes(nullptr, 0),
                       .hierarchy = hierarchy && hierarchy->level_count > 1 ? hierarchy : nullptr,
                       .topology = comm->topology,
                       .rules = get_policy(comm)->library_rules };
}

static void *duplicate_memory(CollSchedule *schedule, const void *memory, size_t size_bytes)
{
    return memory ? memcpy(schedule_alloc_memory(schedule, size_bytes), memory, size_bytes)
                  : nullptr;
}

static void duplicate_count_array(CollSchedule *schedule, CountArray *array, int length)
{
    array->values = duplicate_memory(schedule, array->values,
                                     length * (array->is_large ? sizeof(MPI_Count) : sizeof(int)));
}

static void retain_blocks(CollSchedule *schedule, BlockBuffer *blocks, bool outlives_call)
{
    schedule_retain_type(schedule, blocks->data.type);
    const IrregularLayout *irregular = blocks->irregular;
    for (int i = 0; irregular && irregular->types && i < irregular->block_count; i++)
        schedule_retain_type(schedule, irregular->types[i]);
    if (!irregular || !outlives_call)
        return;
    IrregularLayout *copy = duplicate_memory(schedule, irregular, sizeof *copy);
    duplicate_count_array(schedule, &copy->counts, copy->block_count);
    duplicate_count_array(schedule, &copy->displacements, copy->block_count);
    copy->types = duplicate_memory(schedule, copy->types, copy->block_count * sizeof *copy->types);
    blocks->irregular = copy;
}

/* No two collectives on `comm` have the same tag. The tag includes the type of `collective`, so
 * ranks that call different collectives deadlock and are reported instead of mixing their data. */
static int64_t allocate_tag(Comm *comm, const Collective *collective)
{
    constexpr int MAX_TYPE_COUNT = 64;
    static const Collective *types[MAX_TYPE_COUNT]; /* in order of first use */
    int type_index = 0;
    while (types[type_index] && types[type_index] != collective)
        type_index++;
    g_assert(type_index < MAX_TYPE_COUNT - 1);
    types[type_index] = collective;
    return comm->collective_count++ * MAX_TYPE_COUNT + type_index;
}

static double get_mean_block_bytes(const BlockBuffer *blocks)
{
    const IrregularLayout *irregular = blocks->irregular;
    if (!irregular)
        return (double)buffer_get_packed_bytes(blocks->data);
    return (double)irregular->total_count * (double)blocks->data.type->size_bytes /
           MAX(1, irregular->block_count);
}

Request *coll_create_request(Comm *comm, const Collective *collective, const CollArgs *args,
                             bool outlives_call)
{
    CollRequest *coll = pool_get(&request_pool);
    request_init(&coll->request, &coll_request_ops, comm);
    coll->collective = collective;
    coll->op = args->op ? op_ref((Op *)args->op) : nullptr;
    coll->tag = allocate_tag(comm, collective);
    coll->root = args->root;
    coll->block_bytes = MAX(get_mean_block_bytes(&args->send), get_mean_block_bytes(&args->recv));

    CollSchedule *schedule = &coll->schedule;
    CollArgs retained_args = *args;
    schedule_init(schedule);
    retain_blocks(schedule, &retained_args.send, outlives_call);
    retain_blocks(schedule, &retained_args.recv, outlives_call);
    const CollChoice choice = coll_policy_choose(get_policy(comm), collective, args);
    coll->factors = choice.factors;
    coll->block_ps = choice.block_ps;
    collective_plan_call(collective, choice.algorithm, schedule, &retained_args);
    return &coll->request;
}

Request *coll_create_dummy_allgather(Comm *comm, size_t bytes_per_rank)
{
    CollArgs args = coll_create_args(comm);
    args.sends_empty_messages = true;
    args.recv.data = buffer_wrap_bytes(nullptr, bytes_per_rank);
    return coll_create_request(comm, &coll_barrier, &args, true);
}
