#include "sim/runtime/memory/memory_tracker.h"

#include "sim/loader/image.h"

#include <math.h>

#include "models/memory/account.h"

static constexpr int64_t DEFERRED_UPDATE_BYTES = 1 << 20;

typedef struct {
    MemoryAccount account;
    TraceId trace;
    NodeTrafficCounts traffic;
    int64_t bytes; /* the sum of its processes' */
} NodeMemoryTracker;

typedef struct MemoryTracker {
    NodeMemoryTracker *nodes;
    void (*deferred_update)(Simulation *simulation);
    int64_t churn_bytes; /* allocated plus freed while deferred_update was pending */
} MemoryTracker;

typedef struct ProcessMemory {
    NodeMemoryTracker *node;
    Picoseconds last_change_ps;
    Picoseconds min_next_change_ps;
    bool ended;
    int64_t bytes, peak_bytes;
    ByteCount totals[MEMORY_COUNTER_COUNT];
} ProcessMemory;

static MemoryTracker *get_tracker(Simulation *simulation)
{
    if (!simulation->memory_tracker) {
        simulation->memory_tracker = g_new0(MemoryTracker, 1);
        simulation->memory_tracker->nodes =
            g_new0(NodeMemoryTracker, simulation->machine->node_count);
    }
    return simulation->memory_tracker;
}

[[gnu::noinline]] static ProcessMemory *create_process_memory(Process *process)
{
    const int index = process->slot.node->index;
    process->memory = g_new0(ProcessMemory, 1);
    process->memory->node = &get_tracker(process->simulation)->nodes[index];
    process->memory->node->trace = process->simulation->node_traces[index];
    return process->memory;
}

static inline ProcessMemory *get_process_memory(Process *process)
{
    return process->memory ? process->memory : create_process_memory(process);
}

static void record_change(Process *process, MemoryChange change)
{
    ProcessMemory *memory = get_process_memory(process);
    if (!change.delta || memory->ended)
        return;
    const Picoseconds now_ps = engine_get_time();
    change.time_ps = MAX(change.time_ps, MAX(now_ps, memory->min_next_change_ps));
    memory->last_change_ps = MAX(memory->last_change_ps, change.time_ps);
    memory->totals[change.counter] += change.delta;
    memory_account_record_change(&memory->node->account, now_ps, &change);

    if (!memory_counter_is_in_total(change.counter))
        return;
    memory->node->bytes -= memory->bytes;
    memory->bytes = (int64_t)(memory->bytes + change.delta);
    memory->node->bytes += memory->bytes;
    memory->peak_bytes = MAX(memory->peak_bytes, memory->bytes);
    if (G_UNLIKELY(memory->node->trace))
        (change.is_release ? trace_add_to_variable_last : trace_add_to_variable)(
            process->simulation->tracer, memory->node->trace, (int64_t)change.delta,
            change.time_ps);
}

static void account_amount(Process *process, unsigned column, ByteCount amount, Picoseconds time_ps)
{
    record_change(process, (MemoryChange){ time_ps, amount, column, .is_release = amount < 0 });
}

void memory_tracker_add_bytes(Process *process, MemoryCategory part, int64_t delta_bytes,
                              Picoseconds time_ps)
{
    account_amount(process, part, delta_bytes, time_ps);
}

void memory_tracker_add_connections(Process *process, int64_t connection_count, Picoseconds time_ps)
{
    const MemoryParams *params = &process->slot.node->params->memory;
    account_amount(process, MEMORY_COUNTER_CONNECTIONS, connection_count, time_ps);
    account_amount(process, MEMORY_CONNECTIONS,
                   (ByteCount)connection_count * params->connection_bytes, time_ps);
}

void memory_tracker_add_full_wiring(Process *process, int64_t entry_count, int64_t connection_count,
                                    Picoseconds time_ps)
{
    const MemoryParams *params = &process->slot.node->params->memory;
    account_amount(process, MEMORY_COUNTER_TABLE_BYTES,
                   (ByteCount)entry_count * params->address_bytes, time_ps);
    account_amount(process, MEMORY_COUNTER_FULL_CONNECTION_BYTES,
                   (ByteCount)connection_count * params->connection_bytes, time_ps);
}

void memory_tracker_set_ordering_point(Process *process, Picoseconds time_ps)
{
    get_process_memory(process)->min_next_change_ps =
        MAX(time_ps, get_process_memory(process)->min_next_change_ps) + 1;
}

NodeTrafficCounts *memory_tracker_get_traffic(Process *process)
{
    return &get_process_memory(process)->node->traffic;
}

void memory_tracker_defer_update(Simulation *simulation, void (*update)(Simulation *simulation))
{
    get_tracker(simulation)->deferred_update = update;
}

static void run_deferred_update(Simulation *simulation)
{
    void (*update)(Simulation *) = get_tracker(simulation)->deferred_update;
    simulation->memory_tracker->deferred_update = nullptr;
    simulation->memory_tracker->churn_bytes = 0;
    if (update)
        update(simulation);
}

static unsigned get_thread_column(const Thread *thread)
{
    return thread->index ? MEMORY_COUNTER_WORKER_BYTES : MEMORY_APPLICATION;
}

/* Stack pages stay resident once they have been touched. */
static void account_stack_growth(Thread *thread, Picoseconds time_ps)
{
    PendingHeapUsage *heap = &thread->heap;
    const StackBounds stack = actor_get_stack(thread->actor);
    const uintptr_t frame = heap->frame, top = (uintptr_t)stack.high;
    if (frame < (uintptr_t)stack.low || frame >= top)
        return;
    const int64_t bytes = ((top - frame) / STACK_PAGE_BYTES + 1) * STACK_PAGE_BYTES;
    /* As in glibc, thread-local variables are part of the stack mapping and initialized with it. */
    const int64_t total_bytes = bytes + (int64_t)thread->process->image->program->tls_bytes;
    if (total_bytes <= heap->stack_bytes)
        return;
    if (thread->index && !heap->stack_bytes)
        account_amount(thread->process, MEMORY_COUNTER_WORKERS, 1, time_ps);
    account_amount(thread->process, get_thread_column(thread), total_bytes - heap->stack_bytes,
                   time_ps);
    heap->stack_bytes = total_bytes;
    heap->stack_mark = ~(top - bytes + 1);
}

void memory_tracker_flush_thread(Thread *thread, Picoseconds start_ps)
{
    Process *process = thread->process;
    PendingHeapUsage *heap = &thread->heap;
    const unsigned column = get_thread_column(thread);
    const Picoseconds end_ps =
        MAX(thread->clock_ps, get_process_memory(process)->min_next_change_ps);
    start_ps = MAX(start_ps, process->memory->min_next_change_ps);
    MemoryTracker *tracker = process->simulation->memory_tracker;
    if (tracker->deferred_update &&
        (tracker->churn_bytes += 2 * heap->peak_bytes - heap->net_bytes) >= DEFERRED_UPDATE_BYTES)
        run_deferred_update(process->simulation);
    account_stack_growth(thread, start_ps);

    /* Memory that the thread freed at exactly `start_ps` is reused and does not raise the peak. */
    const int64_t reusable_bytes = heap->release_time_ps == start_ps ? heap->released_bytes : 0;
    const int64_t reused_bytes = MIN(reusable_bytes, heap->peak_bytes),
                  released_bytes = heap->peak_bytes - heap->net_bytes;
    account_amount(process, column, heap->peak_bytes - reused_bytes, start_ps);
    if (start_ps == end_ps) {
        record_change(process, (MemoryChange){ start_ps, reused_bytes - released_bytes, column,
                                               .is_release = true });
        heap->released_bytes = reusable_bytes - reused_bytes + released_bytes;
    } else {
        record_change(process,
                      (MemoryChange){ start_ps, reused_bytes, column, .is_release = true });
        account_amount(process, column, -released_bytes, end_ps);
        heap->released_bytes = released_bytes;
    }
    heap->release_time_ps = end_ps;
    heap->net_bytes = heap->peak_bytes = 0;
}

int64_t memory_tracker_add_correction(Process *process, Picoseconds time_ps, bool is_release)
{
    ProcessMemory *memory = get_process_memory(process);
    const int64_t index = memory_account_create_correction(&memory->node->account);
    const Picoseconds now_ps = engine_get_time();
    time_ps = MAX(time_ps, MAX(now_ps, memory->min_next_change_ps));
    memory_account_record_change(&memory->node->account, now_ps,
                                 &(MemoryChange){ time_ps, index, MEMORY_CORRECTION, is_release });
    return index;
}

void memory_tracker_set_correction(Process *process, int64_t index, int64_t delta_bytes)
{
    memory_account_set_correction(&process->memory->node->account, index, delta_bytes);
}

int64_t memory_tracker_get_reusable_bytes(const Thread *thread)
{
    const Picoseconds time_ps = MAX(thread->clock_ps, thread->process->memory->min_next_change_ps);
    return thread->heap.release_time_ps == time_ps ? thread->heap.released_bytes : 0;
}

void memory_tracker_record_thread_exit(Thread *thread)
{
    if (thread->index && thread->heap.stack_bytes)
        account_amount(thread->process, MEMORY_COUNTER_WORKERS, -1, thread->clock_ps);
    account_amount(thread->process, get_thread_column(thread), -thread->heap.stack_bytes,
                   thread->clock_ps);
    thread->heap.stack_bytes = 0;
}

void memory_tracker_record_process_start(Process *process, size_t global_bytes, Picoseconds time_ps)
{
    account_amount(process, MEMORY_COUNTER_PROCESSES, 1, time_ps);
    account_amount(process, MEMORY_APPLICATION, global_bytes, time_ps);
}

Picoseconds memory_tracker_record_process_exit(Process *process, Picoseconds time_ps)
{
    ProcessMemory *memory = get_process_memory(process);
    time_ps = MAX(time_ps, memory->last_change_ps);
    for (unsigned column = 0; column < MEMORY_COUNTER_COUNT; column++)
        record_change(process, (MemoryChange){ time_ps, -memory->totals[column], column,
                                               .is_release = true });
    memory->ended = true;
    return time_ps;
}

int64_t memory_tracker_get_process_bytes(const Process *process)
{
    return process->memory ? process->memory->bytes : 0;
}

int64_t memory_tracker_get_node_bytes(const Process *process)
{
    return process->memory ? process->memory->node->bytes : 0;
}

int64_t memory_tracker_get_process_peak(const Process *process)
{
    return process->memory ? process->memory->peak_bytes : 0;
}

/* Assumes that the main thread needs as much memory as a worker thread, and attributes the
 * remainder to the process. */
static MemoryDemand estimate_demand(const NodeMemoryTracker *node, const MemoryUsage *usage,
                                    int thread_count)
{
    const ByteCount *totals = node->account.at_peak;
    const double process_count = MAX(1, totals[MEMORY_COUNTER_PROCESSES]);
    const double bytes_per_process =
        (totals[MEMORY_APPLICATION] + totals[MEMORY_COUNTER_WORKER_BYTES]) / process_count;
    const double bytes_per_worker =
        totals[MEMORY_COUNTER_WORKERS]
            ? (double)totals[MEMORY_COUNTER_WORKER_BYTES] / totals[MEMORY_COUNTER_WORKERS]
            : 0;
    const double thread_bytes =
        floor(CLAMP(bytes_per_worker, 0, bytes_per_process / MAX(1, thread_count)));
    return (MemoryDemand){
        .process_bytes = bytes_per_process - thread_count * thread_bytes,
        .thread_bytes = thread_bytes,
        .object_bytes = totals[MEMORY_MPI_OBJECTS] / process_count,
        .untouched_fraction =
            (double)MIN(1, usage->untouched_bytes / MAX(1, usage->bytes[MEMORY_APPLICATION])),
        .peer_count = node->traffic.context_count
                          ? (double)node->traffic.pair_count / node->traffic.context_count
                          : -1,
    };
}

static LargeCount get_ram_fraction(const MemoryUsage *usage)
{
    return (usage->peak_bytes - usage->untouched_bytes) / usage->ram_bytes;
}

MemoryTrackerSummary memory_tracker_get_summary(Simulation *simulation)
{
    run_deferred_update(simulation);
    MemoryTrackerSummary summary = { 0 };
    for (int i = 0; i < simulation->machine->node_count; i++) {
        const Node *node = &simulation->machine->nodes[i];
        NodeMemoryTracker *tracker = &simulation->memory_tracker->nodes[i];
        MemoryUsage use = memory_account_finalize(&tracker->account, node->params->ram_bytes);
        use.wiring = tracker->traffic.is_connectionless
                         ? WIRING_CONNECTIONLESS
                         : memory_resolve_wiring(node->params->mpi.wiring, &(PeerCounts){ 0 });
        if (!summary.node || get_ram_fraction(&use) > get_ram_fraction(&summary.use))
            summary = (MemoryTrackerSummary){ node, use, tracker->traffic.connection_count,
                                              estimate_demand(tracker, &use,
                                                              simulation->config->thread_count) };
    }
    return summary;
}
