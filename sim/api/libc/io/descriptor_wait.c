#include "sim/api/libc/io/descriptor_wait.h"

#include <errno.h>

#include "sim/api/libc/io/descriptors.h"
#include "sim/api/libc/io/timer_descriptors.h"
#include "sim/base/diag.h"
#include "sim/runtime/failure/deadlock.h"
#include "sim/runtime/libc/clocks.h"
#include "sim/runtime/polling/poll.h"
#include "sim/runtime/program_hooks.h"
#include "sim/threads/pthread.h"

static constexpr gulong STALL_RETRY_INTERVAL_US = 500;
static constexpr int64_t STALL_WARNING_DELAY_US = G_USEC_PER_SEC;

typedef struct {
    ListLink link;
    Thread *thread;
    const DescriptorWait *request;
    DescriptorPeer peer;
} Waiter;

static List waiters;
/* The processes with a failed non-blocking call since the last notification. */
static GPtrArray *polling_processes;
/* True if all waiters have tried again, in vain, since the run stalled. */
static bool has_retried;
static int64_t stall_start_us; /* host time; valid if `has_retried` */

static void wake_waiters(void)
{
    LIST_FOR_EACH (Waiter, waiter, &waiters, link)
        thread_wake(waiter->thread, engine_get_time());
}

void descriptor_notify_waiters(void)
{
    wake_waiters();
    while (polling_processes && polling_processes->len > 0)
        poll_notify_pollers(g_ptr_array_steal_index(polling_processes, polling_processes->len - 1),
                            engine_get_time());
}

/* The time limit and termination signals must end a run that waits for the host. */
static void check_stop_request(Thread *thread)
{
    if (thread_stop_handler)
        thread_stop_handler(thread);
}

static DescriptorPeer get_current_peer(const Waiter *waiter)
{
    const DescriptorWait *request = waiter->request;
    return request->has_simulated_peer && request->has_simulated_peer(request->data)
               ? PEER_SIMULATED
               : waiter->peer;
}

static const Waiter *find_waiter(DescriptorPeer peer)
{
    LIST_FOR_EACH (Waiter, waiter, &waiters, link)
        if (get_current_peer(waiter) == peer)
            return waiter;
    return nullptr;
}

static void warn_about_long_stall(Simulation *simulation)
{
    static bool has_warned;
    if (has_warned || g_get_monotonic_time() - stall_start_us < STALL_WARNING_DELAY_US)
        return;
    has_warned = true;
    g_autoptr(GString) report = g_string_new(nullptr);
    deadlock_list_threads(simulation, report);
    diag_print("warning: possible deadlock: no thread can make progress unless a process outside "
               "the simulation uses a FIFO, socket or file lock\n%s",
               g_strchomp(report->str));
}

/* When nothing else can run, only a process outside the simulation can make a descriptor ready. */
static bool resolve_stall(Simulation *simulation)
{
    if (!waiters.first)
        return false;
    if (has_retried) {
        const Waiter *waiter = find_waiter(PEER_EXTERNAL) ?: find_waiter(PEER_UNKNOWN);
        if (!waiter)
            return false;
        if (poll_resolve_stall(simulation))
            return true;
        check_stop_request(waiter->thread);
        if (waiter->peer == PEER_UNKNOWN)
            warn_about_long_stall(simulation);
        g_usleep(STALL_RETRY_INTERVAL_US);
    } else {
        stall_start_us = g_get_monotonic_time();
    }
    has_retried = true;
    wake_waiters();
    return true;
}

void descriptor_remove_waiters(const Process *process)
{
    LIST_FOR_EACH (Waiter, waiter, &waiters, link)
        if (waiter->thread->process == process)
            list_remove(&waiters, &waiter->link);
}

static DescriptorPeer get_request_peer(const DescriptorWait *request)
{
    DescriptorPeer peer = PEER_UNKNOWN;
    for (nfds_t i = 0; i < request->descriptor_count; i++) {
        const DescriptorPeer next = descriptor_get_peer(request->descriptors[i].fd);
        peer = i == 0 || next == peer ? next : PEER_UNKNOWN;
    }
    return peer;
}

static bool attempt_request(Thread *thread, const DescriptorWait *request)
{
    timer_descriptors_update(thread);
    return request->attempt(request->data);
}

static bool wait_in_simulation(Thread *thread, const DescriptorWait *request, DescriptorPeer peer,
                               Picoseconds deadline_ps)
{
    static const LayerHooks hooks = { .resolve_stall = resolve_stall };
    static const Wait wait = { .category = TIME_THREAD_WAIT };
    simulation_add_hooks(thread->process->simulation, &hooks);
    Waiter waiter = { .thread = thread, .request = request, .peer = peer };
    bool is_complete = false;
    list_append(&waiters, &waiter.link);
    thread_reset_poll_state(thread);
    has_retried = false;
    while (!is_complete && thread->clock_ps < deadline_ps && !thread->cancelled) {
        const Picoseconds expiration_ps = timer_descriptors_get_next_expiration(thread->process);
        thread_park(thread, &wait, MIN(deadline_ps, expiration_ps));
        is_complete = attempt_request(thread, request);
    }
    has_retried = false;
    thread_reset_poll_state(thread);
    list_remove(&waiters, &waiter.link);
    return is_complete;
}

/* The wait takes simulated time only if it times out. */
static bool wait_on_host(Thread *thread, const DescriptorWait *request, Picoseconds deadline_ps)
{
    constexpr int POLL_INTERVAL_MS = 10;
    const int64_t end_us = g_get_monotonic_time() + (deadline_ps - thread->clock_ps) / MICROSECOND;
    while (!request->attempt(request->data)) {
        const int64_t remaining_us = end_us - g_get_monotonic_time();
        if (remaining_us <= 0) {
            thread_charge_wait(thread, deadline_ps);
            return false;
        }
        check_stop_request(thread);
        poll(request->descriptors, request->descriptor_count,
             (int)MIN(POLL_INTERVAL_MS, remaining_us / 1000 + 1));
    }
    return true;
}

static void record_failed_poll(Thread *thread)
{
    if (!polling_processes)
        polling_processes = g_ptr_array_new();
    if (!g_ptr_array_find(polling_processes, thread->process, nullptr))
        g_ptr_array_add(polling_processes, thread->process);
    poll_yield_thread(thread);
}

static bool wait_after_failure(Thread *thread, const DescriptorWait *request)
{
    const Picoseconds deadline_ps =
        request->timeout ? clock_add_duration(thread->clock_ps, request->timeout) : NEVER;
    const bool is_nested = thread->call_depth > 1;
    const DescriptorPeer peer = get_request_peer(request);
    const bool has_timers = timer_descriptors_get_next_expiration(thread->process) != NEVER;
    const bool is_host_wait =
        is_nested || (peer == PEER_EXTERNAL && thread->process->thread_count == 1 && !has_timers);
    if (is_host_wait)
        return wait_on_host(thread, request, deadline_ps);
    if (deadline_ps > thread->clock_ps)
        return wait_in_simulation(thread, request, peer, deadline_ps);
    /* A loop that polls for a timer waits on the clock. */
    if (has_timers)
        poll_read_clock(thread);
    record_failed_poll(thread);
    return false;
}

Thread *descriptor_enter_call(const char *call_name, const void *call_site)
{
    CALL_PROGRAM_HOOK(reject_recording, "it uses a pipe, a socket, a device or a file lock");
    Thread *thread = thread_enter(call_name, call_site);
    if (thread->call_depth == 1)
        thread_sync(thread);
    return thread;
}

bool descriptor_wait(DescriptorWait request)
{
    Thread *thread = descriptor_enter_call(request.call_name, request.call_site);
    const bool is_complete =
        attempt_request(thread, &request) || wait_after_failure(thread, &request);
    const int saved_errno = errno;
    if (!is_complete)
        pthread_check_cancel(thread);
    thread_leave(thread);
    errno = saved_errno;
    return is_complete;
}
