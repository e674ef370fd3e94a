#include "sim/runtime/polling/notification.h"

#include <string.h>

#include "sim/runtime/polling/loop_watch.h"
#include "sim/runtime/polling/poll.h"
#include "sim/runtime/profile/profiler.h"

const char notification_write_call_name[] = "a write to shared memory";

/* The parked threads of those processes on a node that share memory. */
typedef struct {
    List parked_threads;
    NotificationHistory notifications;
    uint64_t try_lock_failure_count; /* of all processes on the node */
} NodePollers;

static NodePollers *get_node_pollers(const Process *process)
{
    static NodePollers *pollers_by_node;
    if (!pollers_by_node)
        pollers_by_node = g_new0(NodePollers, process->simulation->machine->node_count);
    return &pollers_by_node[process->slot.node->index];
}

void notification_subscribe(Thread *thread)
{
    list_append(&thread->process->parked_threads, &thread->park_link);
    thread->is_parked = true;
    thread->is_parked_on_node = thread->process->shares_memory;
    if (thread->is_parked_on_node)
        list_append(&get_node_pollers(thread->process)->parked_threads, &thread->node_park_link);
}

void notification_unsubscribe(Thread *thread)
{
    list_remove(&thread->process->parked_threads, &thread->park_link);
    if (thread->is_parked_on_node)
        list_remove(&get_node_pollers(thread->process)->parked_threads, &thread->node_park_link);
    thread->is_parked = thread->is_parked_on_node = false;
}

bool notification_has_parked_threads(const Process *process)
{
    return process->parked_threads.first ||
           (process->shares_memory && get_node_pollers(process)->parked_threads.first);
}

static void record_notification(NotificationHistory *history, Picoseconds time_ps)
{
    history->count++;
    history->last_time_ps = MAX(history->last_time_ps, time_ps);
}

void poll_notify_pollers(Process *process, Picoseconds time_ps)
{
    record_notification(&process->notifications, time_ps);
    LIST_FOR_EACH (Thread, thread, &process->parked_threads, park_link)
        thread_wake(thread, time_ps);
}

static bool has_changed_input(const Thread *thread)
{
    return thread->is_logging && loop_watch_has_changed_input(thread);
}

void notification_profile_remote_write(const Process *process, Dependence write)
{
    write.ready_ps = engine_get_time();
    LIST_FOR_EACH (Thread, thread, &process->parked_threads, park_link)
        if (has_changed_input(thread))
            profile_add_dependence(thread, &write);
}

/* Returns true if only a write to memory can end the loop of the parked `thread`. */
static bool waits_for_write(const Thread *thread)
{
    const LoopWatch *watch = thread->loop_watch;
    return thread->is_logging && !watch->plan.reads_clock && !watch->plan.has_deadline &&
           !watch->has_counters &&
           (thread->wait->category == TIME_THREAD_WAIT || strstr(thread->call_name, "MPI_Win_"));
}

/* A loop that makes calls is woken just before the write, and sees it without parking again. */
static void profile_wakeup(Thread *thread, Thread *writer, Picoseconds time_ps)
{
    if (has_changed_input(thread) ||
        (writer->call_name == notification_write_call_name && waits_for_write(thread)))
        profile_add_thread_dependence(thread, writer, time_ps,
                                      thread->process == writer->process ? WAIT_THREAD_SYNC
                                                                         : WAIT_LATE_SENDER);
}

/* `is_write_logged` means that `writer` changed nothing but memory that a log would show. */
static void wake_if_affected(Thread *thread, Thread *writer, Picoseconds time_ps,
                             bool is_write_logged)
{
    if (is_write_logged || (thread->is_logging && !loop_watch_makes_calls(thread))) {
        if (!has_changed_input(thread))
            return;
        time_ps += thread->process->slot.node->params->shm.latency_ps;
    }
    if (profile_is_on())
        profile_wakeup(thread, writer, time_ps);
    thread_wake(thread, time_ps);
}

static void wake_affected_threads(Thread *writer, Picoseconds time_ps, bool is_write_logged)
{
    const Process *process = writer->process;
    LIST_FOR_EACH (Thread, thread, &process->parked_threads, park_link)
        if (!thread->is_parked_on_node)
            wake_if_affected(thread, writer, time_ps, is_write_logged);
    if (process->shares_memory)
        LIST_FOR_EACH (Thread, thread, &get_node_pollers(process)->parked_threads, node_park_link)
            wake_if_affected(thread, writer, time_ps, is_write_logged);
}

void notification_check_inputs(Thread *writer, Picoseconds time_ps)
{
    wake_affected_threads(writer, time_ps, true);
}

void thread_notify_writes(Thread *thread)
{
    Process *process = thread->process;
    record_notification(process->shares_memory ? &get_node_pollers(process)->notifications
                                               : &process->notifications,
                        thread->clock_ps);
    wake_affected_threads(thread, thread->clock_ps, false);
}

uint64_t notification_get_count(const Process *process)
{
    return process->notifications.count +
           (process->shares_memory ? get_node_pollers(process)->notifications.count : 0);
}

Picoseconds notification_get_last_time(const Process *process)
{
    return MAX(process->notifications.last_time_ps,
               process->shares_memory ? get_node_pollers(process)->notifications.last_time_ps : 0);
}

uint64_t *notification_get_try_lock_counter(const Process *process)
{
    return &get_node_pollers(process)->try_lock_failure_count;
}
