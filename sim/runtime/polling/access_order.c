#include "sim/runtime/polling/access_order.h"

#include "sim/base/instrumentation.h"
#include "sim/runtime/compute/compute.h"
#include "sim/runtime/polling/notification.h"

/* Ordering an access costs up to a microsecond of host time, and this much work takes a few. */
static constexpr int64_t WRITE_INTERVAL_WORK = 1 << 13;
static constexpr int64_t READ_INTERVAL_WORK = 1 << 15;

/* Without measured compute, a thread that keeps reading a flag would stop simulated time. After
 * FREE_READ_WORK, its clock advances by a growing step, up to what the work would nominally take.
 */
static constexpr uint64_t FREE_READ_WORK = 1 << 20;
static constexpr Picoseconds NOMINAL_WORK_PS = 250;
static constexpr int READ_STEP_DIVISOR = 64;

// NOLINTBEGIN(bugprone-reserved-identifier): the plugin's symbols must not collide with a program's
extern WorkCounter __epsim_work;
[[gnu::visibility("default")]] void __epsim_order_write(void);
[[gnu::visibility("default")]] void __epsim_order_read(void);
// NOLINTEND(bugprone-reserved-identifier)

static bool needs_ordering(const Thread *thread)
{
    return thread && thread->call_depth == 0 && thread_shares_memory(thread);
}

static bool is_compute_measured(const Thread *thread)
{
    return thread->process->simulation->config->compute == COMPUTE_MEASURED;
}

static int64_t get_work_since(const Thread *thread, uint64_t work_count)
{
    return (int64_t)(compute_get_work_count(thread) - work_count);
}

static void publish_ordered_writes(Event *event)
{
    Thread *writer = CONTAINER_OF(event, Thread, access_order.write_event);
    notification_check_inputs(writer, engine_get_time());
}

void access_order_sync_write(Thread *thread, const void *call_site)
{
    AccessOrder *order = &thread->access_order;
    thread_enter(notification_write_call_name, call_site);
    thread_sync(thread);
    /* The event fires when the thread next blocks: after this write and any unordered ones. */
    if (notification_has_parked_threads(thread->process)) {
        order->write_event.fire = publish_ordered_writes;
        engine_post_event(&order->write_event, engine_get_time());
    }
    order->write_call_count = thread->call_count;
    order->write_work_count = thread->work_count;
    thread_leave(thread);
}

void __epsim_order_write(void)
{
    Thread *thread = thread_current;
    if (!needs_ordering(thread)) {
        __epsim_poll.write_threshold = 0;
        return;
    }
    const AccessOrder *order = &thread->access_order;
    const bool is_measured = is_compute_measured(thread);
    if (thread->call_count != order->write_call_count ||
        (is_measured && get_work_since(thread, order->write_work_count) >= WRITE_INTERVAL_WORK))
        access_order_sync_write(thread, __builtin_return_address(0));
    const int64_t remaining_work =
        WRITE_INTERVAL_WORK - get_work_since(thread, order->write_work_count);
    __epsim_poll.write_threshold = is_measured ? MAX(0, __epsim_work.budget - remaining_work) : 0;
}

/* The name tells a recorder that the program learns the order of some of its writes. */
// NOLINTNEXTLINE(bugprone-reserved-identifier)
[[gnu::visibility("default"), gnu::alias("__epsim_order_write")]] void __epsim_order_exchange(void);

/* `work` is that since the previous ordered read of `thread`. */
static void advance_reader_clock(Thread *thread, int64_t work)
{
    PollState *state = &thread->poll_state;
    thread_update_poll_state(thread);
    if (state->first_read_work_count == 0)
        state->first_read_work_count = thread->work_count;
    if (thread->work_count - state->first_read_work_count < FREE_READ_WORK ||
        engine_get_next_event_time() == NEVER)
        return;
    const Picoseconds step_ps =
        MIN(thread_get_poll_cost(thread) + state->read_wait_ps / READ_STEP_DIVISOR,
            work * NOMINAL_WORK_PS);
    state->read_wait_ps += step_ps;
    thread_advance_clock(thread, TIME_THREAD_WAIT, thread->clock_ps + step_ps);
}

void access_order_sync_read(Thread *thread, const void *call_site)
{
    AccessOrder *order = &thread->access_order;
    thread_enter("a read of shared memory", call_site);
    if (!is_compute_measured(thread))
        advance_reader_clock(thread, get_work_since(thread, order->read_work_count));
    thread_sync(thread);
    order->read_work_count = thread->work_count;
    thread_leave(thread);
}

void __epsim_order_read(void)
{
    Thread *thread = thread_current;
    if (!needs_ordering(thread)) {
        __epsim_poll.read_threshold = 0;
        return;
    }
    const AccessOrder *order = &thread->access_order;
    if (get_work_since(thread, order->read_work_count) >= READ_INTERVAL_WORK)
        access_order_sync_read(thread, __builtin_return_address(0));
    __epsim_poll.read_threshold = MAX(0, __epsim_work.budget - READ_INTERVAL_WORK +
                                             get_work_since(thread, order->read_work_count));
}
