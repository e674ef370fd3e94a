#include "sim/runtime/polling/loop_watch.h"

#include "sim/runtime/polling/notification.h"
#include "sim/runtime/program_hooks.h"

/* Logging stops after this many iterations that differ from their predecessor. */
static constexpr int MAX_CHANGED_ITERATION_COUNT = 4;
/* It restarts after at most 2^n iterations. A call costs about as much as logging it does. */
static constexpr int MAX_BACKOFF_EXPONENT = 14;
static constexpr int MAX_CALL_BACKOFF_EXPONENT = 8;
static constexpr int MIN_BACKOFF_EXPONENT = 4;

/* The low bits of a countdown: the backoff exponent, and whether logging has started. */
static constexpr int64_t COUNTDOWN_EXPONENT_MASK = 31;
static constexpr int64_t COUNTDOWN_IS_LOGGING = 32;

/* A loop that depends on time runs again after this fraction of the time that it has waited. */
static constexpr int TIME_STEP_DIVISOR = 256;
/* A shorter step advances the thread's clock without parking. */
static constexpr Picoseconds MIN_PARK_PS = 2 * MICROSECOND;
static constexpr Picoseconds MAX_TIMED_WAIT_PS = SECOND * 30 * 86400;

static void stop_logging(Thread *thread)
{
    __epsim_poll.is_logging = thread->is_logging = false;
    thread->poll_state.was_retried = false;
}

static Picoseconds get_wait_time(const Thread *thread)
{
    return thread->clock_ps - thread->loop_watch->wait_start_ps;
}

/* Returns the time at which the idle loop of `thread` must be run again to find out whether its
 * inputs have changed. */
static Picoseconds get_recheck_time(const Thread *thread)
{
    const LoopWatch *watch = thread->loop_watch;
    const Picoseconds wait_ps = get_wait_time(thread);
    /* Other threads may read a counter, and a loop may exit before its header updates one. */
    const bool must_update_counters = (watch->has_counters || watch->plan.increments_memory) &&
                                      (thread_shares_memory(thread) || watch->plan.parks_in_sleep);
    if ((watch->plan.reads_clock || must_update_counters) && wait_ps < MAX_TIMED_WAIT_PS)
        return thread->clock_ps + (watch->plan.reads_clock ? 0 : MIN_PARK_PS) +
               wait_ps / TIME_STEP_DIVISOR;
    /* Only the latest of the notifications that are dated in the future is known. */
    const Picoseconds notification_ps = notification_get_last_time(thread->process);
    return watch->plan.makes_calls && notification_ps > watch->previous_start.clock_ps
               ? MIN(notification_ps, thread->clock_ps + wait_ps / 8)
               : NEVER;
}

static Picoseconds get_park_deadline(const Thread *thread)
{
    const LoopWatch *watch = thread->loop_watch;
    if (!watch->plan.has_deadline)
        return get_recheck_time(thread);
    /* A timeout that has just passed may not have been compared yet. The thread resumes early
     * enough to run the last iterations. */
    const Picoseconds timeout_ps =
        iteration_log_find_deadline(&watch->log, watch->previous_start.clock_ps - MIN_PARK_PS);
    return MIN(get_recheck_time(thread),
               timeout_ps == NEVER ? NEVER : MAX(thread->clock_ps, timeout_ps - watch->period_ps));
}

/* Accounts for the iterations that `thread` has skipped since `start_ps`. */
static void account_skipped_iterations(Thread *thread, Picoseconds start_ps, bool was_notified)
{
    LoopWatch *watch = thread->loop_watch;
    const Picoseconds period_ps = MAX(watch->period_ps, NANOSECOND);
    const Picoseconds remainder_ps = (thread->clock_ps - start_ps) % period_ps;
    if (watch->plan.parks_in_sleep && remainder_ps > 0 && !thread->cancelled) {
        thread_charge_wait(thread, thread->clock_ps + period_ps - remainder_ps);
        thread_sync(thread);
    }
    const uint64_t iteration_count = (thread->clock_ps - start_ps + period_ps / 2) / period_ps;
    watch->skipped_ps += thread->clock_ps - start_ps;
    watch->skipped_count += iteration_count;
    /* A thread that took the loop's lock in the meantime may have freed the counter. */
    if (watch->plan.increments_memory && !(watch->plan.takes_lock && was_notified))
        iteration_log_apply_increments(&watch->log, iteration_count);
}

/* Parks `thread`, which is inside the simulator, unless an input of its loop may have changed. */
static void park_if_idle(Thread *thread, const Wait *wait)
{
    CALL_PROGRAM_HOOK(reject_recording, "it waits in a polling loop");
    LoopWatch *watch = thread->loop_watch;
    const uint64_t notification_count = notification_get_count(thread->process);
    if (thread->is_interrupted ||
        (watch->plan.makes_calls && notification_count != watch->previous_start.notification_count))
        return;
    if (!iteration_log_capture_inputs(&watch->log, &watch->plan)) {
        watch->has_changed = true;
        return;
    }
    const Picoseconds start_ps = thread->clock_ps, deadline_ps = get_park_deadline(thread);
    const Wait clock_wait = { .category = watch->poll_category };
    wait = wait->category == TIME_COMPUTE ? &clock_wait : wait;
    if (deadline_ps - start_ps >= MIN_PARK_PS)
        thread_park(thread, wait, deadline_ps);
    else if (watch->plan.reads_clock)
        thread_advance_clock(thread, wait->category,
                             deadline_ps -
                                 (deadline_ps - start_ps) % MAX(watch->period_ps, NANOSECOND));
    account_skipped_iterations(thread, start_ps,
                               notification_get_count(thread->process) != notification_count);
    thread->poll_state.mpi_time_ps = thread_get_mpi_time(thread);
    watch->has_parked = true;
    watch->changed_iteration_count = 0;
    watch->held_clock_ps = NEVER;
}

static bool is_park_point(const LoopWatch *watch)
{
    return watch->log.next_index == watch->plan.park_index;
}

static bool has_unlogged_callee(const LoopWatch *watch)
{
    return watch->expected_callee || watch->expects_yield;
}

static void append_operation(Thread *thread, Operation operation)
{
    LoopWatch *watch = thread->loop_watch;
    const OperationChange change = iteration_log_append(&watch->log, operation);
    watch->last_kind = operation.kind;
    if (change == OPERATION_REPEATED)
        return;
    watch->has_changed = true;
    watch->plan.park_index = -1;
    if (change == OPERATION_PATH_CHANGED)
        watch->wait_start_ps = thread->clock_ps;
    if (change == OPERATION_LOG_FULL)
        stop_logging(thread);
}

/* Logs `operation` of the program's code at `call_site`. */
static void log_operation(Thread *thread, Operation operation, const void *call_site)
{
    static const Wait spin_wait = { .category = TIME_THREAD_WAIT };
    if (has_unlogged_callee(thread->loop_watch)) {
        stop_logging(thread);
        return;
    }
    if (is_park_point(thread->loop_watch)) {
        thread_enter("a spin loop", call_site);
        park_if_idle(thread, &spin_wait);
        thread_leave(thread);
    }
    append_operation(thread, operation);
}

void loop_watch_log_call(Thread *thread, OperationKind kind, const Wait *wait)
{
    LoopWatch *watch = thread->loop_watch;
    /* Code that is called back from an event, such as a reduction's operator, must not block. */
    if (!thread->is_logging || thread->call_depth != 1)
        return;
    watch->makes_calls = true;
    watch->expects_yield &= kind != OPERATION_YIELD;
    if (has_unlogged_callee(watch)) {
        stop_logging(thread);
        return;
    }
    if (kind == OPERATION_FAILED_POLL || kind == OPERATION_YIELD)
        watch->poll_category = wait->category;
    /* The calls of a logging thread do not notify, but a failed try-lock awaits this unlock. */
    if (watch->last_kind == OPERATION_UNLOCK &&
        watch->try_lock_failure_count != *notification_get_try_lock_counter(thread->process))
        thread_notify_writes(thread);
    const Operation operation = { .kind = kind, .address = (void *)thread->call_site };
    if (is_park_point(watch) && watch->log.operations[watch->log.next_index].kind == kind)
        park_if_idle(thread, wait);
    append_operation(thread, operation);
}

Picoseconds loop_watch_read_clock(Thread *thread)
{
    LoopWatch *watch = thread->loop_watch;
    if (!thread->is_logging || (watch->plan.has_deadline && !watch->plan.reads_clock))
        return thread->clock_ps;
    const Picoseconds max_hold_ps = MAX(MIN_PARK_PS, get_wait_time(thread) / TIME_STEP_DIVISOR);
    if (watch->held_clock_ps == NEVER || thread->clock_ps - watch->held_clock_ps > max_hold_ps)
        watch->held_clock_ps = thread->clock_ps;
    return watch->held_clock_ps;
}

static IterationStart get_iteration_start(const Thread *thread)
{
    return (IterationStart){ notification_get_count(thread->process), thread->clock_ps };
}

static void start_logging(Thread *thread, uint64_t loop_key, char *frame)
{
    if (!thread->loop_watch)
        thread->loop_watch = g_new0(LoopWatch, 1);
    LoopWatch *watch = thread->loop_watch;
    const StackBounds stack = actor_get_stack(thread->actor);
    *watch = (LoopWatch){ .log = { .operations = watch->log.operations,
                                   .capacity = watch->log.capacity,
                                   .callee_stack = { .low = stack.low, .high = frame },
                                   .stack_high = stack.high },
                          .plan = { .park_index = -1 },
                          .loop_key = loop_key,
                          .poll_category = TIME_COMPUTE,
                          .current_start = get_iteration_start(thread),
                          .wait_start_ps = thread->clock_ps,
                          .held_clock_ps = NEVER };
    __epsim_poll.is_logging = true;
}

static void finish_iteration(Thread *thread)
{
    LoopWatch *watch = thread->loop_watch;
    watch->previous_start = watch->current_start;
    watch->current_start = get_iteration_start(thread);
    watch->period_ps = thread->clock_ps - watch->previous_start.clock_ps - watch->skipped_ps;
    watch->skipped_ps = 0;
    const bool may_wait_for_clock = get_wait_time(thread) < MAX_TIMED_WAIT_PS;
    if (!watch->has_changed && (watch->plan.park_index < 0 || !may_wait_for_clock))
        watch->plan = iteration_log_create_plan(&watch->log, may_wait_for_clock);
    if ((watch->has_changed || watch->plan.park_index < 0) &&
        ++watch->changed_iteration_count > MAX_CHANGED_ITERATION_COUNT)
        stop_logging(thread);
    watch->has_changed = false;
}

/* Returns the countdown of a loop whose logging has stopped. */
static int64_t get_backoff_countdown(const LoopWatch *watch, int64_t countdown)
{
    const int max_exponent = watch->makes_calls ? MAX_CALL_BACKOFF_EXPONENT : MAX_BACKOFF_EXPONENT;
    const int exponent = watch->has_parked ? 0 : (int)(countdown & COUNTDOWN_EXPONENT_MASK) + 1;
    /* A loop that serves messages is likely to be idle again right after each one. */
    const int min_exponent =
        watch->makes_calls && (watch->has_parked || exponent > 1) ? 1 : MIN_BACKOFF_EXPONENT;
    const int next_exponent = CLAMP(exponent, min_exponent, max_exponent);
    return (LOOP_COUNTDOWN_UNIT << next_exponent) + next_exponent;
}

// NOLINTBEGIN(bugprone-reserved-identifier): the plugin's symbols must not collide with a program's
[[gnu::visibility("default")]] int64_t __epsim_visit_loop(uint64_t loop_key, int64_t countdown);
[[gnu::visibility("default")]] uint64_t __epsim_advance_counter(int index, uint64_t value);
[[gnu::visibility("default")]] void __epsim_log_operation(OperationKind kind, int size_bytes,
                                                          void *address, uint64_t value);
// NOLINTEND(bugprone-reserved-identifier)

/* The counters of the loop that last called __epsim_visit_loop(); nullptr if it is not logged. */
static LoopWatch *visited_watch;

int64_t __epsim_visit_loop(uint64_t loop_key, int64_t countdown)
{
    Thread *thread = thread_current;
    visited_watch = nullptr;
    if (!thread || thread->call_depth > 0)
        return INT64_MAX & -LOOP_COUNTDOWN_UNIT;
    LoopWatch *watch = thread->loop_watch;
    const int64_t logging_countdown = (countdown & COUNTDOWN_EXPONENT_MASK) | COUNTDOWN_IS_LOGGING;
    if (!(countdown & COUNTDOWN_IS_LOGGING)) {
        /* An inner loop without registers cannot end by itself, so it preempts the outer one. */
        if (loop_watch_is_logging(thread) && (loop_key & LOOP_HAS_REGISTERS))
            return INITIAL_LOOP_COUNTDOWN;
        start_logging(thread, loop_key, __builtin_frame_address(0));
        visited_watch = thread->loop_watch;
        return logging_countdown;
    }
    if (watch->loop_key != loop_key)
        return get_backoff_countdown(watch, countdown);
    if (__epsim_poll.is_logging)
        log_operation(thread, (Operation){ .kind = OPERATION_LOOP_HEADER },
                      __builtin_return_address(0));
    if (__epsim_poll.is_logging)
        finish_iteration(thread);
    visited_watch = watch;
    watch->counter_advance_count = watch->skipped_count;
    watch->skipped_count = 0;
    return __epsim_poll.is_logging ? logging_countdown : get_backoff_countdown(watch, countdown);
}

uint64_t __epsim_advance_counter(int index, uint64_t value)
{
    LoopWatch *watch = visited_watch;
    if (!watch)
        return value;
    watch->has_counters = true;
    watch->counters[index] =
        value + (value - watch->counters[index]) * watch->counter_advance_count;
    return watch->counters[index];
}

void __epsim_log_operation(OperationKind kind, int size_bytes, void *address, uint64_t value)
{
    if (!__epsim_poll.is_logging)
        return;
    Thread *thread = thread_current;
    LoopWatch *watch = thread->loop_watch;
    if (kind == OPERATION_FUNCTION_ENTRY) {
        if (watch->expected_callee == address)
            watch->expected_callee = nullptr;
    } else if (kind == OPERATION_LOOP_EXIT) {
        if (watch->loop_key == value)
            stop_logging(thread);
    } else {
        log_operation(
            thread,
            (Operation){
                .address = address, .value = value, .kind = kind, .size_bytes = size_bytes },
            __builtin_return_address(0));
        watch->expected_callee = kind == OPERATION_CALL ? address : nullptr;
        watch->expects_yield = kind == OPERATION_TASK_YIELD;
        if (kind == OPERATION_LOCK)
            watch->try_lock_failure_count = *notification_get_try_lock_counter(thread->process);
    }
}
