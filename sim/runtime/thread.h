/* Simulated threads. Each has its own clock, which runs ahead of the engine's, so a thread must
 * call thread_sync() before reading state that other threads or events modify. */
#pragma once

#include "sim/engine/actor.h"
#include "sim/runtime/process.h"

/* The reason why a thread is blocked. Allocated on the blocked thread's stack. */
typedef struct Wait {
    TimeCategory category;
    /* Appends to `text` the detail that follows the call name in a deadlock report. May be nullptr.
     */
    void (*describe)(const struct Wait *wait, GString *text);
} Wait;

/* Heap changes that have not yet been flushed to the memory tracker. */
typedef struct {
    int64_t net_bytes, peak_bytes;
    uintptr_t frame; /* the stack address at the latest outermost thread_enter() */
    /* Private to the memory tracker. */
    uintptr_t stack_mark; /* bitwise complement of the lowest accounted stack address */
    int64_t stack_bytes, released_bytes;
    Picoseconds release_time_ps;
} PendingHeapUsage;

/* A sequence of polls, clock reads and flag reads with no other MPI work between them. */
typedef struct {
    Picoseconds mpi_time_ps; /* thread_get_mpi_time() after the last poll */
    uint64_t poll_count;
    uint64_t next_sync_count;    /* the poll_count from which a poll synchronizes again */
    uint64_t checked_poll_count; /* the poll_count at the last check for a stall */
    uint64_t clock_read_count;
    Picoseconds last_clock_read_ps;
    uint64_t first_read_work_count; /* the thread's work_count at the first ordered flag read */
    Picoseconds read_wait_ps;       /* charged for flag reads without measured compute */
    bool was_retried;               /* the thread has been woken after a stall */
} PollState;

/* The thread's counters at its last ordered write and read. Private to polling/access_order.c. */
typedef struct {
    uint64_t write_call_count, write_work_count, read_work_count;
    Event write_event;
} AccessOrder;

typedef struct Thread {
    Picoseconds clock_ps;
    Process *process;
    Actor *actor;
    int index;             /* within the process; the main thread is 0 */
    int call_depth;        /* nested entry points; 0 while the program's code runs */
    const char *call_name; /* the current or most recent outermost entry point */
    const void *call_site; /* the return address of that call */
    uint64_t call_count;   /* outermost entry points called so far */
    uint64_t work_count;   /* instrumented work executed up to that call */
    const Wait *wait;      /* nullptr unless blocked */
    PollState poll_state;
    AccessOrder access_order;
    TraceId trace;
    ListLink link;      /* in process->threads */
    ListLink park_link; /* in process->parked_threads */
    ListLink node_park_link;
    bool is_parked, is_parked_on_node;
    bool is_logging;     /* the current call is part of a loop that `loop_watch` logs */
    bool joining;        /* blocked in a join, and so not competing for a core */
    bool cancelled;      /* cancellation is requested and enabled */
    bool is_interrupted; /* the interrupt_thread hooks run before the program's code resumes */
    size_t stack_bytes;
    PendingHeapUsage heap;
    Picoseconds category_time_ps[TIME_CATEGORY_COUNT];
    Picoseconds net_busy_end_ps; /* the end of the last network overhead charged to the thread */

    void (*start_routine)(void *);
    void *data;

    /* Each is created on first use by the runtime module that defines its type. */
    void *tls;
    struct ThreadCompute *compute;
    struct LoopWatch *loop_watch;
    Attachments attachments;
} Thread;

/* The thread whose code is running; nullptr outside a run. */
extern Thread *thread_current;

/* Set by a signal handler to end the run at the next return to the program's code. */
extern void (*volatile thread_stop_handler)(Thread *thread);

/* Starts a thread of `process` that calls `start_routine` with `data` at `start_ps`. The thread
 * ends when `start_routine` returns; the Thread stays allocated. */
Thread *thread_start(Process *process, size_t stack_bytes, void (*start_routine)(void *),
                     void *data, Picoseconds start_ps);

/* Ends the current thread. */
[[noreturn]] void thread_exit(void);

/* Terminates `thread` immediately, as a process exit does. `thread` must not be running. */
void thread_kill(Thread *thread);

/* Adds the times of all live threads to the run's statistics, however the run ended. */
void thread_accumulate_live_stats(Simulation *simulation);

/* Every entry point that consumes or reads simulated time runs between thread_enter() and
 * thread_leave(). thread_enter() charges the computation since the last thread_leave(). A start
 * routine begins outside any entry point, like the program's code. To call back into the program,
 * leave and enter again. */
Thread *thread_enter(const char *call_name, const void *call_site);
void thread_leave(Thread *thread);

#define THREAD_ENTER(call_name) thread_enter(call_name, __builtin_return_address(0))

/* Returns the clock of `thread` plus any computation not yet charged. Never blocks. */
Picoseconds thread_get_time(const Thread *thread);

/* Blocks until the engine's clock reaches the clock of `thread`. */
static inline void thread_sync(Thread *thread)
{
    actor_wait_until(thread->clock_ps);
    thread_current = thread;
}

/* Returns true if another thread could write to memory that `thread` can read. */
static inline bool thread_shares_memory(const Thread *thread)
{
    return thread->process->thread_count > 1 || thread->process->shares_memory ||
           thread->process->has_window;
}

/* Advances the clock of `thread` to `end_ps`, if later, and charges the time to `category`. */
static inline void thread_advance_clock(Thread *thread, TimeCategory category, Picoseconds end_ps)
{
    if (end_ps > thread->clock_ps) {
        thread->category_time_ps[category] += end_ps - thread->clock_ps;
        thread->clock_ps = end_ps;
    }
}

/* Like thread_advance_clock() with TIME_THREAD_WAIT, but also records the wait in the trace. */
void thread_charge_wait(Thread *thread, Picoseconds end_ps);

/* Blocks `thread` until thread_wake() or `deadline_ps`, which may be NEVER. The caller determines
 * from its own state which occurred. */
void thread_block(Thread *thread, const Wait *wait, Picoseconds deadline_ps);

/* Resumes `thread`, if blocked, at the later of `time_ps` and the thread's clock. */
static inline void thread_wake(Thread *thread, Picoseconds time_ps)
{
    if (thread->wait)
        actor_wake(thread->actor, MAX(MAX(time_ps, thread->clock_ps), engine_get_time()));
}

/* Blocks like thread_block(), but also resumes on poll_notify_pollers() or thread_notify_writes().
 */
void thread_park(Thread *thread, const Wait *wait, Picoseconds deadline_ps);

/* Wakes the parked threads that may be affected by what `thread` has written. */
void thread_notify_writes(Thread *thread);

/* Stores in `category_time_ps` the time per category, summed over all threads of `process`. */
void thread_sum_category_times(const Process *process,
                               Picoseconds category_time_ps[TIME_CATEGORY_COUNT]);

static inline Picoseconds thread_get_mpi_time(const Thread *thread)
{
    return thread->category_time_ps[TIME_OVERHEAD] + thread->category_time_ps[TIME_NETWORK];
}

/* Returns the simulated time of one failed poll. */
static inline Picoseconds thread_get_poll_cost(const Thread *thread)
{
    return MAX(thread->process->slot.node->params->mpi.poll_cost_ps, NANOSECOND);
}

/* Ends the sequence of polls of `thread`. */
static inline void thread_reset_poll_state(Thread *thread)
{
    thread->poll_state = (PollState){ .mpi_time_ps = thread_get_mpi_time(thread) };
}

/* Ends the sequence of polls of `thread` if it has done other MPI work since the last poll. */
static inline void thread_update_poll_state(Thread *thread)
{
    if (thread->poll_state.mpi_time_ps != thread_get_mpi_time(thread))
        thread_reset_poll_state(thread);
}
