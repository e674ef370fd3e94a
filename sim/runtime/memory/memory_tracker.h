/* Tracks each node's memory over simulated time. Modelled memory is counted, never allocated. */
#pragma once

#include "models/memory/usage.h"
#include "sim/runtime/thread.h"

/* The unit in which stacks are accounted. */
static constexpr size_t STACK_PAGE_BYTES = 4096;

/* Adds `delta_bytes` (negative to release) to `part` on the node of `process`. Calls need not be in
 * time order, but `time_ps` must not precede engine_get_time(). Does nothing if `process` has
 * ended. */
void memory_tracker_add_bytes(Process *process, MemoryCategory part, int64_t delta_bytes,
                              Picoseconds time_ps);

/* Like memory_tracker_add_bytes(), for connections, and for the address table entries and
 * connections that `process` would hold under full wiring. */
void memory_tracker_add_connections(Process *process, int64_t connection_count,
                                    Picoseconds time_ps);
void memory_tracker_add_full_wiring(Process *process, int64_t entry_count, int64_t connection_count,
                                    Picoseconds time_ps);

/* Timestamps later memory changes of `process` after `time_ps`, so that they sort after all changes
 * recorded up to `time_ps` even if no simulated time passes. */
void memory_tracker_set_ordering_point(Process *process, Picoseconds time_ps);

/* A node's cumulative network use. The wireup layer updates the counts. */
typedef struct {
    int64_t context_count;
    int64_t pair_count;       /* (local context, remote context) pairs that have communicated */
    int64_t connection_count; /* connections that have carried a packet */
    bool is_connectionless;   /* whether any process has used connectionless wiring */
} NodeTrafficCounts;

/* Returns the counts of the node of `process`. */
NodeTrafficCounts *memory_tracker_get_traffic(Process *process);

/* Schedules one call of `update`, before application memory has changed by 1 MiB and at the latest
 * before the summary. For amounts that are too expensive to update incrementally. */
void memory_tracker_defer_update(Simulation *simulation, void (*update)(Simulation *simulation));

/* Records an allocation by the program, or a release if `delta_bytes` is negative. Inexpensive, and
 * needs no thread_enter(). */
static inline void memory_tracker_record_heap_change(Thread *thread, int64_t delta_bytes)
{
    thread->heap.net_bytes += delta_bytes;
    thread->heap.peak_bytes = MAX(thread->heap.peak_bytes, thread->heap.net_bytes);
}

/* Returns true if `thread`, which must be running, has unflushed heap changes or has reached a new
 * maximum stack depth. */
static inline bool memory_tracker_needs_flush(const Thread *thread)
{
    return (thread->heap.net_bytes | thread->heap.peak_bytes) ||
           ~thread->heap.frame > thread->heap.stack_mark;
}

/* Accounts the pending heap and stack changes of `thread` over the compute interval from `start_ps`
 * to the thread's clock. */
void memory_tracker_flush_thread(Thread *thread, Picoseconds start_ps);

/* Records a correction (see account.h) at `time_ps` and returns its index. It sorts with the
 * releases at that time if `is_release` is set, otherwise before later recorded allocations. */
int64_t memory_tracker_add_correction(Process *process, Picoseconds time_ps, bool is_release);
void memory_tracker_set_correction(Process *process, int64_t index, int64_t delta_bytes);

/* Returns the bytes that `thread` has freed at its current time. An allocation at the same time
 * reuses them, and raises the peak only by the remainder. */
int64_t memory_tracker_get_reusable_bytes(const Thread *thread);

/* Releases the stack memory of `thread`. */
void memory_tracker_record_thread_exit(Thread *thread);

/* A process starts with `global_bytes` of globals. Its exit releases all of its tracked memory,
 * and returns the time of that release. */
void memory_tracker_record_process_start(Process *process, size_t global_bytes,
                                         Picoseconds time_ps);
Picoseconds memory_tracker_record_process_exit(Process *process, Picoseconds time_ps);

/* Return the current memory of `process`, and of its node, applying changes in call order. */
int64_t memory_tracker_get_process_bytes(const Process *process);
int64_t memory_tracker_get_node_bytes(const Process *process);

/* Returns the peak memory of `process` so far in bytes, applying changes in call order. */
int64_t memory_tracker_get_process_peak(const Process *process);

typedef struct {
    const Node *node; /* the node with the highest ratio of peak resident memory to RAM */
    MemoryUsage use;
    int64_t used_connection_count; /* connections of `node` that carried a packet */
    MemoryDemand demand;           /* of `node` at its peak, for projection */
} MemoryTrackerSummary;

/* Summarizes a run that has ended, normally or not. */
MemoryTrackerSummary memory_tracker_get_summary(Simulation *simulation);
