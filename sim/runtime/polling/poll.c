#include "sim/runtime/polling/poll.h"

#include <string.h>

#include "sim/runtime/polling/loop_watch.h"
#include "sim/runtime/polling/notification.h"
#include "sim/runtime/polling/poll_stall.h"

/* A sync costs a host context switch, so poll n of a sequence is followed by n / SYNC_DIVISOR polls
 * without one. */
static constexpr uint64_t SYNC_DIVISOR = 256;

static const Wait thread_wait = { .category = TIME_THREAD_WAIT };

static void count_poll(Thread *thread)
{
    thread_update_poll_state(thread);
    thread->poll_state.poll_count++;
    poll_stall_count_poll(thread);
}

static void charge_poll(Thread *thread, TimeCategory category)
{
    thread_advance_clock(thread, category, thread->clock_ps + thread_get_poll_cost(thread));
}

static void record_unsuccessful_call(Thread *thread, OperationKind kind, const Wait *wait)
{
    count_poll(thread);
    charge_poll(thread, wait->category);
    loop_watch_log_call(thread, kind, wait);
    thread->poll_state.mpi_time_ps = thread_get_mpi_time(thread);
}

void poll_begin(Thread *thread)
{
    PollState *state = &thread->poll_state;
    thread_update_poll_state(thread);
    if (state->poll_count < state->next_sync_count && !thread->is_logging)
        return;
    state->next_sync_count = state->poll_count + state->poll_count / SYNC_DIVISOR;
    thread_sync(thread);
}

void poll_record_failure(Thread *thread, const Wait *wait)
{
    if (wait->category == TIME_THREAD_WAIT)
        ++*notification_get_try_lock_counter(thread->process);
    record_unsuccessful_call(thread, OPERATION_FAILED_POLL, wait);
}

/* Returns true if the current call of `thread` consumes nothing when it succeeds. */
static bool is_read_only_poll(const Thread *thread)
{
    return strstr(thread->call_name, "Iprobe") || strstr(thread->call_name, "Request_get_status") ||
           strstr(thread->call_name, "Parrived");
}

void poll_record_success(Thread *thread)
{
    if (thread->is_logging && is_read_only_poll(thread))
        return;
    thread->is_logging = false;
    thread_reset_poll_state(thread);
}

void poll_yield_thread(Thread *thread)
{
    poll_begin(thread);
    record_unsuccessful_call(thread, OPERATION_YIELD, &thread_wait);
}

void poll_record_potential_poll(Thread *thread)
{
    loop_watch_log_call(thread, OPERATION_RETURN, &thread_wait);
}

Picoseconds poll_read_clock(Thread *thread)
{
    /* The wait counts as computation, so that a loop on a CPU-time clock ends too. */
    static const Wait clock_wait = { .category = TIME_COMPUTE };
    PollState *state = &thread->poll_state;
    thread_update_poll_state(thread);
    if (++state->clock_read_count > FREE_CLOCK_READ_COUNT &&
        thread->clock_ps - state->last_clock_read_ps < thread_get_poll_cost(thread))
        charge_poll(thread, TIME_COMPUTE);
    loop_watch_log_call(thread, OPERATION_CLOCK_READ, &clock_wait);
    state->last_clock_read_ps = thread->clock_ps;
    state->mpi_time_ps = thread_get_mpi_time(thread);
    return loop_watch_read_clock(thread);
}
