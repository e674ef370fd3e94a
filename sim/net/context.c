#include "sim/net/context.h"

#include "sim/base/diag.h"
#include "sim/net/wireup/wireup.h"

struct ProcessNet {
    GPtrArray *contexts; /* by index; closed contexts are kept, since packets may refer to them */
    int open_count;
    bool is_locking;
    int min_closed_index; /* a lower bound on the indexes of closed contexts */
};

DECLARE_ATTACHMENT(Process, struct ProcessNet, process_find_net, process_attach_net)
DEFINE_ATTACHMENT(Process, process_find_net)

static struct ProcessNet *get_process_net(Process *process)
{
    if (!process_find_net(process)) {
        process_attach_net(process, g_new0(struct ProcessNet, 1));
        process_find_net(process)->contexts = g_ptr_array_sized_new(1);
    }
    return process_find_net(process);
}

static int get_reference_count(const struct ProcessNet *net, int index)
{
    const Context *context =
        index < (int)net->contexts->len ? net->contexts->pdata[index] : nullptr;
    return context ? context->reference_count : 0;
}

/* Divides a node's hardware contexts evenly among a job's processes, so that the first process
 * cannot exhaust them. */
static int get_context_quota(const Process *process)
{
    const NicParams *nic = &process->slot.node->params->nic;
    if (nic->context_count == 0)
        return G_MAXINT;
    const int nic_count = process->simulation->config->nic_choice == NIC_STRIPED ? 1 : nic->count;
    return (int)CLAMP((int64_t)nic->context_count * nic_count / process->slot.local_size, 1,
                      G_MAXINT);
}

static Context *context_new(Process *process, int index)
{
    Simulation *simulation = process->simulation;
    NetNode *net_node = net_get_node(simulation, process->slot.node);
    const ProcessBinding *binding = &process->slot;
    const int core = binding->first_core +
                     (binding->home_core - binding->first_core + index) % binding->core_count;
    NicPort *port = net_node_choose_port(net_node, binding, index, core);
    const Distance distance = net_node_get_port_distance(net_node, port, core);
    const DistanceParams *distance_params = &binding->node->params->nic.distance;

    Context *context = g_new(Context, 1);
    *context = (Context){
        .process = process,
        .index = index,
        .net_node = net_node,
        .port = port,
        .costs = net_node->costs,
        .core = core,
        .is_multipath = simulation->config->endpoint_count > 1,
        .has_thread_costs = get_process_net(process)->is_locking,
        .nic_latency_ps = distance_get_latency(distance_params, distance),
        .queue_slowdown = distance == DISTANCE_NODE ? distance_params->package_slowdown : 1,
    };
    return context;
}

static void assign_queue(Context *context)
{
    const Node *node = context->net_node->node;
    const NicParams *nic = &node->params->nic;
    GPtrArray *open_contexts = context->port->contexts;
    context->queue = &context->own_queue;
    if (nic->context_count > 0 && (int)open_contexts->len >= nic->context_count) {
        if (!nic->share_contexts) {
            diag_print("a NIC of node %s has run out of hardware contexts (nic/contexts is %d, and "
                       "nic/share-contexts is off); use fewer processes per node, or change either "
                       "property",
                       node->name, nic->context_count);
            simulation_abort(context->process->simulation, RUN_FAILED, EXIT_BAD_INPUT);
        }
        context->queue =
            ((Context *)open_contexts->pdata[open_contexts->len % nic->context_count])->queue;
    }
    g_ptr_array_add(open_contexts, context);
}

static void open_context(Context *context, Picoseconds time_ps)
{
    Process *process = context->process;
    Simulation *simulation = process->simulation;
    context->id = net_node_allocate_context_id(context->net_node);
    context->lock.holder = nullptr;
    assign_queue(context);
    process_find_net(process)->open_count++;
    gauge_add(&simulation->stats.contexts, 1);
    simulation->stats.max_process_context_count =
        MAX(simulation->stats.max_process_context_count, context_count_open(process));
    if (simulation->tracer) {
        g_autofree char *name = g_strdup_printf("context %d", context->index);
        context->trace = trace_create_container(simulation->tracer, TRACE_CONTEXT, process->trace,
                                                name, process->rank, time_ps);
    }
    wireup_add_context(context, time_ps);
}

Context *context_acquire(Process *process, int index, Picoseconds time_ps)
{
    GPtrArray *contexts = get_process_net(process)->contexts;
    index %= get_context_quota(process);
    if (index >= (int)contexts->len)
        g_ptr_array_set_size(contexts, index + 1);
    if (!contexts->pdata[index])
        contexts->pdata[index] = context_new(process, index);

    Context *context = contexts->pdata[index];
    if (context->reference_count++ == 0)
        open_context(context, time_ps);
    return context;
}

void context_release(Context *context, Picoseconds time_ps)
{
    if (--context->reference_count > 0)
        return;
    Process *process = context->process;
    wireup_remove_context(context, time_ps);
    g_ptr_array_remove_fast(context->port->contexts, context);
    process_find_net(process)->open_count--;
    process_find_net(process)->min_closed_index =
        MIN(process_find_net(process)->min_closed_index, context->index);
    gauge_add(&process->simulation->stats.contexts, -1);
    if (context->trace)
        trace_destroy_container(process->simulation->tracer, context->trace,
                                MAX(time_ps, context->lock.busy_until_ps));
    context->trace = 0;
}

int context_choose_index(Process *process)
{
    struct ProcessNet *net = get_process_net(process);
    const int quota = get_context_quota(process);
    while (net->min_closed_index < quota && get_reference_count(net, net->min_closed_index) > 0)
        net->min_closed_index++;
    if (net->min_closed_index < quota)
        return net->min_closed_index;

    int least_used_index = 0;
    for (int index = 1; index < quota; index++)
        if (get_reference_count(net, index) < get_reference_count(net, least_used_index))
            least_used_index = index;
    return least_used_index;
}

void context_enable_locking(Process *process)
{
    struct ProcessNet *net = get_process_net(process);
    net->is_locking = true;
    for (unsigned i = 0; i < net->contexts->len; i++)
        if (net->contexts->pdata[i])
            ((Context *)net->contexts->pdata[i])->has_thread_costs = true;
}

int context_count_open(const Process *process)
{
    return process_find_net(process) ? process_find_net(process)->open_count : 0;
}

bool context_can_open(Process *process, int count)
{
    return process->slot.node->params->nic.share_contexts ||
           count <= get_context_quota(process) - context_count_open(process);
}

/* Returns true if work at `time_ps` consumes the time of `thread`, which is the case if the thread
 * is blocked, or is running with its clock at `time_ps`. */
static bool is_thread_active_at(const Thread *thread, Picoseconds time_ps)
{
    return thread->wait || (thread == thread_current && time_ps == thread->clock_ps);
}

/* Moves `duration_ps` to `category` from the category that the caller accounts the interval to:
 * overhead for a running thread, and the wait's category for a blocked thread. */
static void reclassify_time(Thread *thread, TimeCategory category, Picoseconds duration_ps)
{
    thread->category_time_ps[thread->wait ? thread->wait->category : TIME_OVERHEAD] -= duration_ps;
    thread->category_time_ps[category] += duration_ps;
}

/* Accounts the time that `thread` waits for another lock holder, and returns the hand-off cost. */
[[gnu::noinline]] static Picoseconds account_lock_contention(Context *context, Thread *thread,
                                                             Picoseconds time_ps)
{
    const Picoseconds handoff_ps = lock_compute_handoff_time(
        &context->lock, &context->costs->params->mpi, time_ps, context->process->thread_count);
    const Picoseconds acquired_ps = MAX(time_ps, context->lock.busy_until_ps) + handoff_ps;
    if (is_thread_active_at(thread, time_ps)) {
        reclassify_time(thread, TIME_CONTEXT_LOCK, acquired_ps - time_ps);
        trace_record_interval(context->net_node->simulation->tracer, thread->trace,
                              TRACE_CONTEXT_WAIT, time_ps, acquired_ps);
    }
    return handoff_ps;
}

/* Threads on different contexts still share some of their library's state. */
static Picoseconds add_thread_costs(const Context *context, Picoseconds cost_ps)
{
    const MpiStackParams *stack = &context->costs->params->mpi;
    cost_ps += stack->thread_multiple_ps;
    return stack->multi_context_slowdown > 1 && context->process->thread_count > 1 &&
                   context_count_open(context->process) > 1
               ? scale_duration(cost_ps, stack->multi_context_slowdown)
               : cost_ps;
}

Picoseconds context_charge_time(Context *context, Thread *thread, Picoseconds time_ps,
                                Picoseconds cost_ps)
{
    /* Events may queue several work items for one thread, whose core executes them serially. */
    time_ps = MAX(time_ps, thread->net_busy_end_ps);
    if (context->has_thread_costs)
        cost_ps = add_thread_costs(context, cost_ps);
    if (thread->wait)
        reclassify_time(thread, TIME_OVERHEAD, cost_ps);
    if (G_UNLIKELY(context->lock.holder != thread && context->lock.holder))
        cost_ps += account_lock_contention(context, thread, time_ps);
    const Picoseconds start_ps = lock_reserve_time(&context->lock, thread, time_ps, cost_ps);
    if (G_UNLIKELY(context->trace))
        trace_record_interval(context->net_node->simulation->tracer, context->trace,
                              TRACE_CONTEXT_HELD, start_ps, start_ps + cost_ps);
    return thread->net_busy_end_ps = start_ps + cost_ps;
}
