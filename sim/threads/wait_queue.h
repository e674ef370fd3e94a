/* Queues of blocked threads, and the simulated cost of synchronization between threads. */
#pragma once

#include "sim/runtime/thread.h"

/* Options of a wait for other threads. A deadlock report names `*blocker` if it is set. */
typedef struct {
    Picoseconds deadline_ps; /* may be NEVER */
    bool cancellable;
    Thread *const *blocker;
} WaitOptions;

#define WAIT_FOREVER ((WaitOptions){ .deadline_ps = NEVER })

/* Appends `thread` to `queue` and blocks. Returns 0 when woken, else ETIMEDOUT or ECANCELED. */
int wait_queue_block(List *queue, Thread *thread, WaitOptions options);

/* Wakes the first thread in `queue` that has not timed out before `time_ps`. Returns that thread,
 * or nullptr if there is none. */
Thread *wait_queue_wake_one(List *queue, Picoseconds time_ps);
void wait_queue_wake_all(List *queue, Picoseconds time_ps);

/* Charges `thread` for an atomic operation on shared memory, and orders the operation by simulated
 * time with those of all threads that share the memory. */
void thread_order_shared_access(Thread *thread);

/* Like thread_order_shared_access(), but the operation may overtake operations that are up to
 * RELAXED_ORDER_WINDOW_PS earlier. This saves a host context switch per fine-grained operation. */
void thread_order_relaxed_access(Thread *thread);

static constexpr Picoseconds RELAXED_ORDER_WINDOW_PS = MICROSECOND;

/* Returns the time at which a write that `thread` makes now becomes visible to another core. */
static inline Picoseconds thread_get_visibility_time(const Thread *thread)
{
    return thread->clock_ps + thread->process->slot.node->params->shm.latency_ps;
}

/* Returns the latency of one pass through a binary tree of `thread_count` threads of `process`. */
static inline Picoseconds process_get_tree_latency(const Process *process, int thread_count)
{
    return thread_count > 1
               ? g_bit_storage(thread_count - 1) * process->slot.node->params->shm.latency_ps
               : 0;
}
