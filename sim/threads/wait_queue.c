#include "sim/threads/wait_queue.h"

#include "sim/runtime/profile/profiler.h"

#include <errno.h>

static constexpr Picoseconds ATOMIC_COST_PS = 20 * NANOSECOND;

typedef struct {
    Wait wait;
    ListLink link;
    Thread *thread;
    WaitOptions options;
    Picoseconds wake_time_ps; /* NEVER until woken */
} WaitQueueEntry;

static void describe_wait(const Wait *wait, GString *text)
{
    Thread *const *blocker = CONTAINER_OF(wait, WaitQueueEntry, wait)->options.blocker;
    if (blocker && *blocker)
        g_string_append_printf(text, "waiting for thread %d", (*blocker)->index);
}

static int check_cancel_or_timeout(const Thread *thread, const WaitOptions *options)
{
    if (thread->cancelled && (options->cancellable || thread->is_interrupted))
        return ECANCELED;
    return thread->clock_ps >= options->deadline_ps ? ETIMEDOUT : 0;
}

/* Not inlined: GCC cannot see that the waking thread removes `waiter` from `queue`, and would warn
 * of a dangling pointer. */
[[gnu::noinline]] static void enqueue_waiter(List *queue, WaitQueueEntry *waiter)
{
    list_append(queue, &waiter->link);
}

int wait_queue_block(List *queue, Thread *thread, WaitOptions options)
{
    WaitQueueEntry waiter = { .wait = { TIME_THREAD_WAIT, describe_wait },
                              .thread = thread,
                              .options = options,
                              .wake_time_ps = NEVER };
    enqueue_waiter(queue, &waiter);
    while (waiter.wake_time_ps == NEVER) {
        const int error = check_cancel_or_timeout(thread, &options);
        if (error) {
            list_remove(queue, &waiter.link);
            return error;
        }
        thread_block(thread, &waiter.wait, options.deadline_ps);
    }
    thread_charge_wait(thread, waiter.wake_time_ps);
    return 0;
}

Thread *wait_queue_wake_one(List *queue, Picoseconds time_ps)
{
    LIST_FOR_EACH (WaitQueueEntry, waiter, queue, link)
        if (waiter->options.deadline_ps >= time_ps) {
            list_remove(queue, &waiter->link);
            waiter->wake_time_ps = time_ps;
            if (profile_is_on())
                profile_add_thread_dependence(waiter->thread, thread_current, time_ps,
                                              WAIT_THREAD_SYNC);
            thread_wake(waiter->thread, time_ps);
            return waiter->thread;
        }
    return nullptr;
}

void wait_queue_wake_all(List *queue, Picoseconds time_ps)
{
    while (wait_queue_wake_one(queue, time_ps))
        continue;
}

static void charge_shared_access(Thread *thread, bool synchronize)
{
    if (synchronize && thread_shares_memory(thread) && thread->call_depth == 1)
        thread_sync(thread);
    thread_advance_clock(thread, TIME_THREAD_WAIT, thread->clock_ps + ATOMIC_COST_PS);
}

void thread_order_shared_access(Thread *thread)
{
    charge_shared_access(thread, true);
}

void thread_order_relaxed_access(Thread *thread)
{
    charge_shared_access(thread,
                         thread->clock_ps - RELAXED_ORDER_WINDOW_PS > engine_get_next_event_time());
}
