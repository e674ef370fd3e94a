#include "sim/threads/pthread.h"

#include <errno.h>
#include <setjmp.h>

#include "sim/runtime/compute/node_resources.h"
#include "sim/runtime/job.h"
#include "sim/runtime/libc/thread_storage.h"
#include "sim/runtime/polling/poll.h"
#include "sim/runtime/profile/profiler.h"
#include "sim/threads/forced_unwind.h"
#include "sim/threads/keys.h"
#include "sim/threads/wait_queue.h"

DECLARE_ATTACHMENT(Thread, Pthread, thread_find_pthread, thread_attach_pthread)
DEFINE_ATTACHMENT(Thread, thread_find_pthread)

static constexpr Picoseconds THREAD_CREATE_COST_PS = 10 * MICROSECOND;

/* Simulator code also runs on the stacks of simulated threads. */
static constexpr size_t MIN_STACK_BYTES = 1 << 20;

Pthread *thread_get_pthread(Thread *thread)
{
    if (!thread_find_pthread(thread)) {
        thread_attach_pthread(thread, g_new0(Pthread, 1));
        thread_find_pthread(thread)->thread = thread;
    }
    return thread_find_pthread(thread);
}

void pthread_set_affinity(Pthread *pthread, GArray *cores)
{
    g_array_ref(cores);
    g_clear_pointer(&pthread->affinity, g_array_unref);
    pthread->affinity = cores;
    if (!pthread->exited)
        node_bind_thread(pthread->thread, cores);
}

static Thread *launch_thread(Thread *parent, Pthread *pthread, size_t stack_bytes,
                             void (*body)(void *), void *data)
{
    const Pthread *parent_pthread = thread_get_pthread(parent);
    pthread->blocked_signals = parent_pthread->blocked_signals;
    if (stack_bytes == 0)
        stack_bytes = parent->process->simulation->config->thread_stack_bytes;
    thread_charge_wait(parent, parent->clock_ps + THREAD_CREATE_COST_PS);
    pthread->thread = thread_start(parent->process, MAX(stack_bytes, MIN_STACK_BYTES), body, data,
                                   parent->clock_ps);
    thread_attach_pthread(pthread->thread, pthread);
    if (parent_pthread->affinity)
        pthread_set_affinity(pthread, parent_pthread->affinity);
    return pthread->thread;
}

Thread *pthread_launch_worker(Thread *parent, size_t stack_bytes, void (*body)(void *), void *data)
{
    return launch_thread(parent, g_new0(Pthread, 1), stack_bytes, body, data);
}

static void run_start_routine(void *data)
{
    const Pthread *self = data;
    void *result = self->start ? self->start(self->argument)
                               : GINT_TO_POINTER(self->start_c11(self->argument));
    pthread_terminate(self->thread, result);
}

Pthread *pthread_launch(Thread *parent, const Pthread *prototype, size_t stack_bytes)
{
    Pthread *pthread = g_memdup2(prototype, sizeof *prototype);
    /* Synchronize first, so that the stacks of threads that exit earlier can be reused. */
    thread_order_shared_access(parent);
    launch_thread(parent, pthread, stack_bytes, run_start_routine, pthread);
    return pthread;
}

/* The process exits with its last thread. Idle OpenMP workers do not count. */
static bool is_last_thread(const Thread *thread)
{
    LIST_FOR_EACH (Thread, other, &thread->process->threads, link)
        if (other != thread && (other->index == 0 || other->start_routine == run_start_routine))
            return false;
    return true;
}

[[noreturn]] static void run_next_cleanup(Thread *thread)
{
    Pthread *self = thread_get_pthread(thread);
    __pthread_unwind_buf_t *cleanup = self->cleanup_stack;
    if (cleanup) {
        self->cleanup_stack = cleanup->__pad[0];
        /* This buffer omits the signal mask, and its __mask_was_saved field is 0. */
        struct __jmp_buf_tag *volatile jump_buffer = (void *)cleanup->__cancel_jmp_buf;
        siglongjmp(jump_buffer, 1);
    }
    thread_storage_run_destructors(thread);
    key_destroy_values(thread);
    thread_storage_free_opened(thread);

    thread_enter("pthread_exit", nullptr);
    thread_sync(thread);
    if (is_last_thread(thread)) {
        thread_leave(thread);
        process_exit(thread, 0);
    }
    once_reset_interrupted(thread);
    if (self->exit_callback)
        self->exit_callback(thread);
    self->exited = true;
    wait_queue_wake_all(&self->joiners, thread_get_visibility_time(thread));
    thread_exit();
}

void pthread_unwind_cleanups(Thread *thread)
{
    forced_unwind_run(thread, thread_get_pthread(thread)->cleanup_stack, run_next_cleanup);
    run_next_cleanup(thread);
}

void pthread_terminate(Thread *thread, void *result)
{
    Pthread *self = thread_get_pthread(thread);
    self->result = result;
    self->cancel_disabled = true;
    pthread_update_cancel_state(self);
    pthread_unwind_cleanups(thread);
}

static int check_joinable(const Thread *thread, const Pthread *target)
{
    if (target->thread == thread)
        return EDEADLK;
    return target->detached || target->join_started ? EINVAL : 0;
}

static int wait_for_exit(Thread *thread, Pthread *target, Picoseconds deadline_ps)
{
    thread->joining = true;
    node_add_contender(thread, -1);
    const int result = wait_queue_block(&target->joiners, thread,
                                        (WaitOptions){ deadline_ps, true, &target->thread });
    node_add_contender(thread, 1);
    thread->joining = false;
    return result;
}

int pthread_join_until(Thread *thread, Pthread *target, void **result, Picoseconds deadline_ps)
{
    int error = check_joinable(thread, target);
    if (error)
        return error;
    target->join_started = true;
    error = target->exited ? 0 : wait_for_exit(thread, target, deadline_ps);
    if (error) {
        target->join_started = false;
        pthread_check_cancel(thread);
        return error;
    }
    const Picoseconds exit_ps = thread_get_visibility_time(target->thread);
    if (profile_is_on())
        profile_add_thread_dependence(thread, target->thread, exit_ps, WAIT_THREAD_SYNC);
    thread_charge_wait(thread, exit_ps);
    if (result)
        *result = target->result;
    return 0;
}

int pthread_try_join(Thread *thread, Pthread *target, void **result)
{
    poll_begin(thread);
    if (target->exited || check_joinable(thread, target) != 0) {
        poll_record_success(thread);
        return pthread_join_until(thread, target, result, NEVER);
    }
    poll_record_failure(thread, &(Wait){ .category = TIME_THREAD_WAIT });
    return EBUSY;
}

int pthread_mark_detached(Pthread *pthread)
{
    if (pthread->detached || pthread->join_started)
        return EINVAL;
    pthread->detached = true;
    return 0;
}

static void terminate_cancelled_thread(Thread *thread)
{
    pthread_terminate(thread, PTHREAD_CANCELED);
}

void pthread_update_cancel_state(Pthread *pthread)
{
    Thread *thread = pthread->thread;
    thread->cancelled = pthread->cancel_requested && !pthread->cancel_disabled;
    thread->is_interrupted = thread->cancelled && pthread->cancel_async;
}

int pthread_request_cancel(Thread *thread, Pthread *target)
{
    thread_order_shared_access(thread);
    if (target->exited || target->cancel_requested)
        return 0;
    static const LayerHooks hooks = { .interrupt_thread = terminate_cancelled_thread };
    simulation_add_hooks(thread->process->simulation, &hooks);
    target->cancel_requested = true;
    pthread_update_cancel_state(target);
    const Wait *wait = target->thread->wait;
    if (wait && wait->category == TIME_THREAD_WAIT)
        thread_wake(target->thread, thread_get_visibility_time(thread));
    poll_notify_pollers(thread->process, thread_get_visibility_time(thread));
    return 0;
}

void pthread_check_cancel(Thread *thread)
{
    if (thread->cancelled)
        thread->is_interrupted = true;
}

void pthread_sleep_until(Thread *thread, Picoseconds end_ps)
{
    List private_queue = { 0 };
    if (wait_queue_block(&private_queue, thread, (WaitOptions){ end_ps, .cancellable = true }) ==
        ETIMEDOUT)
        poll_record_potential_poll(thread);
    pthread_check_cancel(thread);
}
