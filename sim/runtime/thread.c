#include "sim/runtime/thread.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "sim/base/diag.h"
#include "sim/base/system/host_heap.h"
#include "sim/base/system/prefetch.h"
#include "sim/runtime/compute/compute.h"
#include "sim/runtime/compute/node_resources.h"
#include "sim/runtime/failure/host_limits.h"
#include "sim/runtime/memory/memory_tracker.h"
#include "sim/runtime/polling/access_order.h"
#include "sim/runtime/polling/loop_watch.h"
#include "sim/runtime/polling/notification.h"
#include "sim/runtime/process_list.h"
#include "sim/runtime/profile/profiler.h"
#include "sim/runtime/program_hooks.h"

/* Bounds how far a thread runs ahead of the engine, and so the size of the queues it writes to. */
static constexpr int CALLS_BETWEEN_SYNCS = 1024;

void (*volatile thread_stop_handler)(Thread *thread);

Picoseconds thread_get_time(const Thread *thread)
{
    const bool is_computing = thread == thread_current && thread->call_depth == 0;
    return thread->clock_ps + (is_computing ? compute_estimate_pending_time(thread) : 0);
}

Thread *thread_enter(const char *call_name, const void *call_site)
{
    Thread *thread = thread_current;
    if (thread->call_depth++ > 0)
        return thread;

    thread->call_name = call_name;
    thread->is_logging = G_UNLIKELY(__epsim_poll.is_logging) && loop_watch_is_logging(thread);
    __epsim_poll.is_logging = false;
    const Picoseconds start_ps = thread->clock_ps;
    thread->heap.frame = (uintptr_t)__builtin_frame_address(0);
    if (G_UNLIKELY(program_hooks))
        thread->heap.frame = program_hooks->charge_interval(thread, call_site, thread->heap.frame);
    else
        compute_charge(thread, call_site);
    thread_current = thread;
    if (memory_tracker_needs_flush(thread))
        memory_tracker_flush_thread(thread, start_ps);
    if (thread_shares_memory(thread) && thread->is_logging)
        notification_check_inputs(thread, thread->clock_ps);
    else if (thread_shares_memory(thread))
        thread_notify_writes(thread);
    if (G_UNLIKELY(++thread->call_count % CALLS_BETWEEN_SYNCS == 0))
        thread_sync(thread);
    return thread;
}

void thread_leave(Thread *thread)
{
    if (--thread->call_depth > 0)
        return;
    if (profile_is_on())
        profile_end_call(thread);
    process_restore_libc_context(thread->process);
    __epsim_poll.is_logging = thread->is_logging;
    compute_resume(thread);
    if (G_UNLIKELY(thread_stop_handler))
        thread_stop_handler(thread);
    if (G_UNLIKELY(thread->is_interrupted))
        FOR_EACH_HOOK (hook, thread->process->simulation, interrupt_thread)
            hook->interrupt_thread(thread);
}

static void accumulate_run_stats(const Thread *thread)
{
    RunStats *stats = &thread->process->simulation->stats;
    stats->time_ps = MAX(stats->time_ps, thread->clock_ps);
    stats->startup_ps = MAX(stats->startup_ps, thread->process->startup_ps);
    for (int category = 0; category < TIME_CATEGORY_COUNT; category++)
        stats->category_time_s[category] += ps_to_seconds(thread->category_time_ps[category]);
}

static void unregister_thread(Thread *thread)
{
    Process *process = thread->process;
    Simulation *simulation = process->simulation;
    memory_tracker_record_thread_exit(thread);
    accumulate_run_stats(thread);
    if (profile_is_on())
        profile_end_thread(thread, thread == thread_current ? nullptr : thread_current);
    if (simulation->tracer)
        trace_destroy_container(simulation->tracer, thread->trace, thread->clock_ps);
    list_remove(&process->threads, &thread->link);
    process->thread_count--;
    for (int category = 0; category < TIME_CATEGORY_COUNT; category++)
        process->category_time_ps[category] += thread->category_time_ps[category];
    gauge_add(&simulation->stats.threads, -1);
    if (!thread->joining)
        node_add_contender(thread, -1);
    node_release_thread(thread);
    g_clear_pointer(&thread->tls, free);
    loop_watch_free(thread);
}

void thread_exit(void)
{
    Thread *thread = thread_enter("thread exit", nullptr);
    memory_tracker_flush_thread(thread, thread->clock_ps);
    thread_notify_writes(thread);
    unregister_thread(thread);
    actor_exit();
}

/* Charges the time for which `thread` has been blocked or descheduled. */
static void charge_blocked_time(Thread *thread)
{
    thread_advance_clock(thread, thread->wait ? thread->wait->category : TIME_COMPUTE,
                         engine_get_time());
}

void thread_kill(Thread *thread)
{
    charge_blocked_time(thread);
    if (thread->is_parked)
        notification_unsubscribe(thread);
    thread->wait = nullptr;
    unregister_thread(thread);
    actor_abandon(thread->actor);
}

static void run_thread(void *data)
{
    Thread *thread = thread_current = data;
    thread_leave(thread);
    thread->start_routine(thread->data);
    thread_exit();
}

static TraceId create_thread_trace(const Thread *thread)
{
    const Process *process = thread->process;
    char name[32];
    snprintf(name, sizeof name, "thread %d", thread->index);
    return trace_create_container(process->simulation->tracer, TRACE_THREAD, process->trace, name,
                                  process->rank, thread->clock_ps);
}

Thread *thread_start(Process *process, size_t stack_bytes, void (*start_routine)(void *),
                     void *data, Picoseconds start_ps)
{
    Simulation *simulation = process->simulation;
    GError *error = nullptr;
    if (process->started_thread_count > 0 &&
        !host_limits_check_capacity(simulation, 0, 1, stack_bytes, &error)) {
        diag_print("%s", error->message);
        simulation_abort(simulation, RUN_LIMIT, EXIT_BAD_INPUT);
    }
    host_heap_advise_growth();
    Thread *thread = g_new(Thread, 1);
    *thread = (Thread){ .clock_ps = start_ps,
                        .process = process,
                        .actor = actor_start(stack_bytes, run_thread, thread, start_ps),
                        .index = process->started_thread_count++,
                        .call_depth = 1,
                        .stack_bytes = stack_bytes,
                        .start_routine = start_routine,
                        .data = data };
    if (simulation->tracer)
        thread->trace = create_thread_trace(thread);
    if (profile_is_on())
        profile_begin_thread(thread, thread_current);
    list_append(&process->threads, &thread->link);
    process->thread_count++;
    gauge_add(&simulation->stats.threads, 1);
    node_add_contender(thread, 1);
    CALL_PROGRAM_HOOK(start_thread, thread);
    return thread;
}

void thread_accumulate_live_stats(Simulation *simulation)
{
    FOR_EACH_PROCESS (process, simulation)
        LIST_FOR_EACH (Thread, thread, &process->threads, link) {
            charge_blocked_time(thread);
            accumulate_run_stats(thread);
        }
}

void thread_sum_category_times(const Process *process,
                               Picoseconds category_time_ps[TIME_CATEGORY_COUNT])
{
    memcpy(category_time_ps, process->category_time_ps, sizeof process->category_time_ps);
    LIST_FOR_EACH (Thread, thread, &process->threads, link)
        for (int category = 0; category < TIME_CATEGORY_COUNT; category++)
            category_time_ps[category] += thread->category_time_ps[category];
}

static const char *get_wait_state_name(const Thread *thread)
{
    if (strstr(thread->call_name, "sleep"))
        return "sleep";
    return strstr(thread->call_name, "omp ") ? "OpenMP wait" : "waiting for threads";
}

void thread_charge_wait(Thread *thread, Picoseconds end_ps)
{
    Tracer *tracer = thread->process->simulation->tracer;
    if (tracer && end_ps > thread->clock_ps) {
        trace_push_state(tracer, thread->trace, get_wait_state_name(thread), thread->clock_ps);
        trace_pop_state(tracer, thread->trace, end_ps);
    }
    thread_advance_clock(thread, TIME_THREAD_WAIT, end_ps);
}

static void suspend_thread(Thread *thread, const Wait *wait, Picoseconds deadline_ps)
{
    /* An MPI call already has its own trace state. */
    Tracer *tracer =
        wait->category == TIME_THREAD_WAIT ? thread->process->simulation->tracer : nullptr;
    if (tracer)
        trace_push_state(tracer, thread->trace, get_wait_state_name(thread), thread->clock_ps);
    thread->wait = wait;
    if (deadline_ps != NEVER)
        thread_wake(thread, deadline_ps);
    Process *process = thread->process;
    actor_block();
    cache_prefetch(thread, sizeof *thread);
    cache_prefetch(process, sizeof *process);
    thread_current = thread;
    charge_blocked_time(thread);
    thread->wait = nullptr;
    if (tracer)
        trace_pop_state(tracer, thread->trace, thread->clock_ps);
}

void thread_block(Thread *thread, const Wait *wait, Picoseconds deadline_ps)
{
    /* A timed wait may be part of a polling loop. An untimed wait means that the loop has ended. */
    if (deadline_ps == NEVER && !thread->is_logging)
        thread_reset_poll_state(thread);
    suspend_thread(thread, wait, deadline_ps);
}

void thread_park(Thread *thread, const Wait *wait, Picoseconds deadline_ps)
{
    notification_subscribe(thread);
    suspend_thread(thread, wait, deadline_ps);
    notification_unsubscribe(thread);
}
