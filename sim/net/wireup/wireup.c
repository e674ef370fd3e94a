#include "sim/net/wireup/wireup.h"

#include <stdckdint.h>

#include "sim/net/wireup/peer_set.h"
#include "sim/runtime/memory/memory_tracker.h"

/* Opening or closing a context changes the resources of every other process, so all processes are
 * updated in one batch, and only when the result is needed. Each trigger has a budget of process
 * updates, which grows with every change and join, so that the amortized cost per context is
 * constant. */
typedef enum { ON_JOIN, ON_USE, ON_CLOSE, ON_ALLOCATION, TRIGGER_COUNT } WireupTrigger;
static constexpr int64_t INITIAL_UPDATE_BUDGET = 1 << 18;

typedef struct WireupState {
    List active_processes;        /* the processes that have the library's memory allocated */
    ContextCounts context_counts; /* as of the latest update */
    bool has_changed, has_grown;
    Picoseconds change_time_ps;
    Picoseconds max_setup_ps;                     /* over all processes */
    Picoseconds connecting_ps, connecting_end_ps; /* the union of the on-demand set-ups */
    int64_t update_budget, update_counts[TRIGGER_COUNT];
} WireupState;

/* The peers of one context index of a process. This state outlives the context. */
typedef struct {
    PeerSet contacted;       /* all off-node contexts ever contacted */
    PeerSet contacted_nodes; /* all nodes ever contacted, under per-node wiring */
    PeerSet connected;       /* currently connected, under on-demand wiring */
} ContextPeers;

typedef struct ProcessWireup {
    ContextPeers *context_peers; /* by context index */
    int context_count, open_context_count;
    Process *process;
    ListLink link;
    bool is_active, was_initialized;
    Wiring wiring;        /* resolved for `reachable` */
    Picoseconds setup_ps; /* start-up time charged for connections and addresses */
    ProcessSet *reachable;
    PeerSet addresses; /* resolved on demand */
    Picoseconds accounted_ps;
    struct {
        int64_t contexts, connections, addresses, shm_pairs, table_entries, full_connections;
    } accounted;
    struct {
        int64_t connections, addresses;
    } established; /* resources whose setup time has been charged */
} ProcessWireup;

DECLARE_ATTACHMENT(Process, ProcessWireup, process_find_wireup, process_attach_wireup)
DEFINE_ATTACHMENT(Process, process_find_wireup)

DECLARE_ATTACHMENT(Simulation, WireupState, simulation_find_wireup, simulation_attach_wireup)
DEFINE_ATTACHMENT(Simulation, simulation_find_wireup)

static WireupState *get_wireup_state(Simulation *simulation)
{
    if (!simulation_find_wireup(simulation)) {
        simulation_attach_wireup(simulation, g_new0(WireupState, 1));
        simulation_find_wireup(simulation)->context_counts.counts =
            g_array_new(false, false, sizeof(int));
        simulation_find_wireup(simulation)->update_budget = INITIAL_UPDATE_BUDGET;
    }
    return simulation_find_wireup(simulation);
}

static ProcessWireup *get_process_wireup(Process *process)
{
    if (!process_find_wireup(process)) {
        process_attach_wireup(process, g_new0(ProcessWireup, 1));
        process_find_wireup(process)->process = process;
        process_find_wireup(process)->wiring =
            memory_resolve_wiring(process->slot.node->params->mpi.wiring, &(PeerCounts){ 0 });
    }
    return process_find_wireup(process);
}

static const NodeParams *get_node_params(const Process *process)
{
    return process->slot.node->params;
}

static int64_t update_count(int64_t *count, int64_t new_count)
{
    const int64_t delta = new_count - *count;
    *count = new_count;
    return delta;
}

/* Updates the memory accounted to the process to match its set of reachable processes. */
static void account_memory(ProcessWireup *state, Picoseconds time_ps)
{
    Process *process = state->process;
    const MemoryParams *unit_costs = &get_node_params(process)->memory;
    const PeerCounts peer_counts =
        state->reachable
            ? process_set_count_peers(state->reachable, process,
                                      &simulation_find_wireup(process->simulation)->context_counts)
            : (PeerCounts){ .node_count = 1 };
    state->wiring = memory_resolve_wiring(get_node_params(process)->mpi.wiring, &peer_counts);
    memory_tracker_get_traffic(process)->is_connectionless |=
        state->wiring == WIRING_CONNECTIONLESS;
    const ConnectionCounts connection_counts =
        memory_count_connections(state->wiring, &peer_counts);
    const int64_t context_count = state->is_active ? MAX(1, state->open_context_count) : 0;

    time_ps = state->accounted_ps = MAX(time_ps, state->accounted_ps);
    memory_tracker_add_bytes(process, MEMORY_CONTEXTS,
                             update_count(&state->accounted.contexts, context_count) *
                                 unit_costs->context_bytes,
                             time_ps);
    memory_tracker_add_bytes(
        process, MEMORY_ADDRESSES,
        update_count(&state->accounted.addresses, connection_counts.address_count) *
            unit_costs->address_bytes,
        time_ps);
    memory_tracker_add_bytes(
        process, MEMORY_SHARED,
        update_count(&state->accounted.shm_pairs, connection_counts.shm_pair_count) *
            unit_costs->shm_pair_bytes,
        time_ps);
    memory_tracker_add_connections(
        process, update_count(&state->accounted.connections, connection_counts.connection_count),
        time_ps);
    memory_tracker_add_full_wiring(
        process, update_count(&state->accounted.table_entries, peer_counts.total_context_count),
        update_count(&state->accounted.full_connections,
                     memory_count_connections(WIRING_FULL, &peer_counts).connection_count),
        time_ps);
}

static void update_all_processes(WireupState *wireup, WireupTrigger trigger)
{
    const bool is_stale = trigger == ON_ALLOCATION ? wireup->has_changed : wireup->has_grown;
    if (!is_stale || wireup->update_counts[trigger] > wireup->update_budget)
        return;
    GArray *counts = wireup->context_counts.counts;
    LIST_FOR_EACH (ProcessWireup, state, &wireup->active_processes, link) {
        while (counts->len <= (guint)state->process->id)
            g_array_append_vals(counts, &(int){ 1 }, 1);
        g_array_index(counts, int, state->process->id) = MAX(1, state->open_context_count);
    }
    wireup->context_counts.version++;
    wireup->has_changed = wireup->has_grown = false;
    wireup->update_counts[trigger] += counts->len;
    LIST_FOR_EACH (ProcessWireup, state, &wireup->active_processes, link)
        account_memory(state, wireup->change_time_ps);
}

static void update_on_allocation(Simulation *simulation)
{
    update_all_processes(simulation_find_wireup(simulation), ON_ALLOCATION);
}

static void record_context_change(Simulation *simulation, bool has_grown, Picoseconds time_ps)
{
    WireupState *wireup = simulation_find_wireup(simulation);
    wireup->change_time_ps = wireup->has_changed ? MAX(wireup->change_time_ps, time_ps) : time_ps;
    wireup->has_changed = true;
    wireup->has_grown |= has_grown;
    wireup->update_budget++;
    memory_tracker_defer_update(simulation, update_on_allocation);
}

static Picoseconds compute_setup_time(int64_t count, Picoseconds unit_time_ps)
{
    if (count <= 0)
        return 0;
    Picoseconds total_ps;
    return ckd_mul(&total_ps, count, unit_time_ps) ? NEVER / 8 : MIN(total_ps, NEVER / 8);
}

static void charge_startup_time(Thread *thread, Picoseconds duration_ps)
{
    trace_record_interval(thread->process->simulation->tracer, thread->trace, TRACE_STARTUP,
                          thread->clock_ps, thread->clock_ps + duration_ps);
    thread_advance_clock(thread, TIME_STARTUP, thread->clock_ps + duration_ps);
    thread->process->startup_ps += duration_ps;
}

static void initialize_library(Thread *thread, WireupState *wireup, ProcessWireup *state)
{
    Process *process = thread->process;
    if (!state->was_initialized)
        charge_startup_time(thread, get_node_params(process)->mpi.init_time_ps);
    state->was_initialized = state->is_active = true;
    state->accounted_ps = MAX(state->accounted_ps, thread->clock_ps);
    list_append(&wireup->active_processes, &state->link);
    memory_tracker_set_ordering_point(process, state->accounted_ps);
    memory_tracker_add_bytes(process, MEMORY_PROCESSES,
                             get_node_params(process)->memory.process_bytes, state->accounted_ps);
    if (context_counts_lookup(&wireup->context_counts, process->id) !=
        MAX(1, state->open_context_count))
        record_context_change(process->simulation, true, thread->clock_ps);
}

void wireup_connect_process(Thread *thread, ProcessSet *process_set)
{
    const NodeParams *params = get_node_params(thread->process);
    WireupState *wireup = get_wireup_state(thread->process->simulation);
    ProcessWireup *state = get_process_wireup(thread->process);
    if (!state->is_active)
        initialize_library(thread, wireup, state);
    wireup->update_budget++;
    update_all_processes(wireup, ON_JOIN);
    if (process_set)
        process_set_add_members(&state->reachable, process_set);
    account_memory(state, thread->clock_ps);
    const int64_t new_connection_count =
        update_count(&state->established.connections, state->accounted.connections);
    const int64_t new_address_count =
        update_count(&state->established.addresses, state->accounted.addresses);
    const Picoseconds setup_ps =
        compute_setup_time(new_connection_count, params->mpi.connect_time_ps) +
        compute_setup_time(new_address_count, params->mpi.address_time_ps);
    charge_startup_time(thread, setup_ps);
    state->setup_ps += setup_ps;
    wireup->max_setup_ps = MAX(wireup->max_setup_ps, state->setup_ps);
}

Picoseconds wireup_get_setup_time(Simulation *simulation)
{
    return get_wireup_state(simulation)->max_setup_ps;
}

Picoseconds wireup_get_connecting_time(Simulation *simulation)
{
    return get_wireup_state(simulation)->connecting_ps;
}

static void disconnect_context(Process *process, ContextPeers *peers, Picoseconds time_ps)
{
    memory_tracker_add_connections(process, -peers->connected.peer_count, time_ps);
    peer_set_clear(&peers->connected);
}

void wireup_disconnect_process(Process *process, Picoseconds time_ps)
{
    ProcessWireup *state = get_process_wireup(process);
    if (!state->is_active)
        return;
    const MemoryParams *unit_costs = &get_node_params(process)->memory;
    WireupState *wireup = simulation_find_wireup(process->simulation);
    update_all_processes(wireup, ON_CLOSE);
    list_remove(&wireup->active_processes, &state->link);
    state->is_active = false;
    state->established.connections = state->established.addresses = 0;
    g_clear_pointer(&state->reachable, process_set_unref);
    account_memory(state, time_ps);

    memory_tracker_add_bytes(process, MEMORY_PROCESSES, -(int64_t)unit_costs->process_bytes,
                             state->accounted_ps);
    memory_tracker_add_bytes(process, MEMORY_ADDRESSES,
                             -state->addresses.peer_count * unit_costs->address_bytes,
                             state->accounted_ps);
    peer_set_clear(&state->addresses);
    for (int i = 0; i < state->context_count; i++)
        disconnect_context(process, &state->context_peers[i], state->accounted_ps);
    memory_tracker_set_ordering_point(process, state->accounted_ps);
}

void wireup_add_context(Context *context, Picoseconds time_ps)
{
    Process *process = context->process;
    ProcessWireup *state = get_process_wireup(process);
    const int old_count = state->context_count;
    if (context->index >= old_count) {
        state->context_count = context->index + 1;
        state->context_peers =
            g_renew(ContextPeers, state->context_peers, 1UL << g_bit_storage(context->index));
        for (int i = old_count; i < state->context_count; i++)
            state->context_peers[i] = (ContextPeers){ 0 };
        memory_tracker_get_traffic(process)->context_count += state->context_count - old_count;
    }
    if (++state->open_context_count > 1 && state->is_active)
        record_context_change(process->simulation, true, time_ps);
}

void wireup_remove_context(Context *context, Picoseconds time_ps)
{
    Process *process = context->process;
    ProcessWireup *state = process_find_wireup(process);
    if (state->open_context_count > 1 && state->is_active) {
        update_all_processes(simulation_find_wireup(process->simulation), ON_CLOSE);
        record_context_change(process->simulation, false, time_ps);
        const int64_t remaining_count = state->open_context_count - 1;
        state->established.connections =
            state->established.connections / state->open_context_count * remaining_count;
    }
    state->open_context_count--;
    disconnect_context(process, &state->context_peers[context->index],
                       MAX(time_ps, state->accounted_ps));
}

static PeerId get_peer_id(const Context *context)
{
    return (PeerId){ context->process->id, context->index };
}

/* Records, at the `context` end, the first packet between `context` and `remote`. Returns the setup
 * time of that end. */
static Picoseconds record_first_contact(const Context *context, const Context *remote,
                                        Picoseconds time_ps)
{
    Process *process = context->process;
    const NodeParams *params = get_node_params(process);
    ProcessWireup *state = process_find_wireup(process);
    /* A packet can precede the initialization of its receiver. */
    if (params->mpi.wiring == WIRING_AUTO && !state->reachable &&
        process_find_wireup(remote->process)->wiring == WIRING_CONNECTIONLESS)
        state->wiring = WIRING_CONNECTIONLESS;
    const Wiring wiring = state->wiring;
    ContextPeers *peers = &state->context_peers[context->index];
    if (peer_set_add(&peers->contacted, get_peer_id(remote))) {
        NodeTrafficCounts *traffic = memory_tracker_get_traffic(process);
        const PeerId node = { .id = remote->process->slot.node->index };
        traffic->pair_count++;
        traffic->connection_count += wiring == WIRING_PER_NODE
                                         ? peer_set_add(&peers->contacted_nodes, node)
                                         : wiring != WIRING_CONNECTIONLESS;
    }
    if (wiring != WIRING_ON_DEMAND || !peer_set_add(&peers->connected, get_peer_id(remote)))
        return 0;

    state->accounted_ps = MAX(state->accounted_ps, time_ps);
    memory_tracker_add_connections(process, 1, time_ps);
    if (!peer_set_add(&state->addresses, get_peer_id(remote)))
        return params->mpi.connect_time_ps;
    memory_tracker_add_bytes(process, MEMORY_ADDRESSES, params->memory.address_bytes, time_ps);
    return params->mpi.connect_time_ps + params->mpi.address_time_ps;
}

Picoseconds wireup_ensure_connection(Context *from, Context *to, Picoseconds time_ps)
{
    const Process *process = from->process;
    WireupState *wireup = simulation_find_wireup(process->simulation);
    /* A join follows the creation of endpoints, but not the opening of per-thread contexts. */
    if (G_UNLIKELY(wireup->has_grown) && !process->simulation->stats.created_endpoints)
        update_all_processes(wireup, ON_USE);
    if (process->slot.node == to->process->slot.node)
        return 0;
    const ProcessWireup *state = process_find_wireup(process);
    const ContextPeers *peers = &state->context_peers[from->index];
    const bool on_demand = state->wiring == WIRING_ON_DEMAND;
    if (G_LIKELY(
            peer_set_contains(on_demand ? &peers->connected : &peers->contacted, get_peer_id(to))))
        return 0;
    record_first_contact(to, from, time_ps);
    const Picoseconds setup_ps = record_first_contact(from, to, time_ps);
    if (setup_ps && time_ps + setup_ps > wireup->connecting_end_ps) {
        wireup->connecting_ps += time_ps + setup_ps - MAX(time_ps, wireup->connecting_end_ps);
        wireup->connecting_end_ps = time_ps + setup_ps;
    }
    return setup_ps;
}
