/* Parks a thread whose loop is proved idle by its IterationLog. A thread logs one loop at a time,
 * for a few iterations, at growing intervals. */
#pragma once

#include "sim/runtime/polling/access_order.h"
#include "sim/runtime/polling/iteration_log.h"
#include "sim/runtime/thread.h"

typedef struct {
    uint64_t notification_count;
    Picoseconds clock_ps;
} IterationStart;

typedef struct LoopWatch {
    IterationLog log;
    ParkPlan plan; /* valid from a repeated iteration to the next change */
    uint64_t loop_key;
    const void *expected_callee; /* has been called, and has not logged its entry yet */
    bool expects_yield;
    bool has_changed; /* the current iteration differs from the previous one */
    bool has_parked, makes_calls;
    int changed_iteration_count;
    OperationKind last_kind;
    uint64_t try_lock_failure_count; /* of the node, when the loop last took a lock */
    TimeCategory poll_category;      /* of the loop's polls; TIME_COMPUTE if it has none */

    IterationStart previous_start, current_start;
    Picoseconds wait_start_ps; /* since when the loop has taken the same path */
    Picoseconds period_ps;     /* of the previous iteration, less `skipped_ps` */
    Picoseconds skipped_ps;    /* in the current iteration */
    Picoseconds held_clock_ps; /* what clock reads report; NEVER before the next read */

    uint64_t counters[MAX_LOOP_COUNTERS]; /* at the previous header */
    bool has_counters;
    uint64_t skipped_count;         /* iterations skipped since the previous header */
    uint64_t counter_advance_count; /* iterations to add to the counters at this header */
} LoopWatch;

/* Logs the current call of `thread` as an operation of `kind`, if the thread is logging. May park
 * the thread with `wait`. */
void loop_watch_log_call(Thread *thread, OperationKind kind, const Wait *wait);

/* Returns the time that a clock read reports. It is constant for a few iterations of a logged loop,
 * so that a loop that keeps the time in its state repeats. */
Picoseconds loop_watch_read_clock(Thread *thread);

/* Returns true if `thread` is still logging, given that it has just entered the simulator. */
static inline bool loop_watch_is_logging(const Thread *thread)
{
    return __epsim_poll.is_logging && !thread->loop_watch->expected_callee;
}

/* Returns true if the parked `thread` makes calls, which depend on more than its logged inputs. */
static inline bool loop_watch_makes_calls(const Thread *thread)
{
    return thread->loop_watch->plan.makes_calls;
}

/* Returns true if memory that the loop of the parked `thread` reads has changed. */
static inline bool loop_watch_has_changed_input(const Thread *thread)
{
    return iteration_log_has_changed_input(&thread->loop_watch->log, &thread->loop_watch->plan);
}

/* Frees the state of `thread`, which has ended. */
static inline void loop_watch_free(Thread *thread)
{
    if (thread->loop_watch)
        g_free(thread->loop_watch->log.operations);
    g_clear_pointer(&thread->loop_watch, g_free);
    thread->is_logging = false;
}
