/* Creation, exit and cancellation of POSIX threads, and thread-specific data. Attribute objects are
 * glibc's. */
#include "sim/api/threads/entry.h"
#include "sim/runtime/polling/poll.h"
#include "sim/threads/keys.h"
#include "sim/threads/pthread.h"

static_assert(sizeof(pthread_t) == sizeof(Pthread *));

typedef __pthread_unwind_buf_t UnwindBuffer;

static int create_thread(Thread *thread, Pthread **new_thread, const pthread_attr_t *attributes,
                         void *(*start)(void *), void *argument)
{
    int detach_state = PTHREAD_CREATE_JOINABLE;
    size_t stack_bytes = 0;
    if (attributes) {
        pthread_attr_getdetachstate(attributes, &detach_state);
        pthread_attr_getstacksize(attributes, &stack_bytes);
    }
    const Pthread prototype = { .start = start,
                                .argument = argument,
                                .detached = detach_state == PTHREAD_CREATE_DETACHED };
    *new_thread = pthread_launch(thread, &prototype, stack_bytes);
    return 0;
}

THREAD_CALL(pthread_create,
            (Pthread * *new_thread, const pthread_attr_t *attributes, void *(*start)(void *),
             void *argument),
            create_thread(thread, new_thread, attributes, start, argument))
THREAD_CALL(pthread_join, (Pthread * target, void **result),
            pthread_join_until(thread, target, result, NEVER))
THREAD_CALL(pthread_timedjoin_np, (Pthread * target, void **result, ConstTimespec *time),
            WITH_DEADLINE(CLOCK_REALTIME, time,
                          pthread_join_until(thread, target, result, deadline_ps)))
THREAD_CALL(pthread_clockjoin_np,
            (Pthread * target, void **result, clockid_t clock, ConstTimespec *time),
            WITH_DEADLINE(clock, time, pthread_join_until(thread, target, result, deadline_ps)))
THREAD_CALL(pthread_tryjoin_np, (Pthread * target, void **result),
            pthread_try_join(thread, target, result))
UNTIMED_CALL(int, pthread_detach, (Pthread * target), pthread_mark_detached(target))
UNTIMED_CALL(Pthread *, pthread_self, (void), thread_get_pthread(thread))

WRAP(void, pthread_exit, (void *result))
{
    pthread_terminate(thread_current, result);
}

THREAD_CALL(sched_yield, (void), (poll_yield_thread(thread), 0))
THREAD_CALL(pthread_cancel, (Pthread * target), pthread_request_cancel(thread, target))

/* The cancel state and the cancel type are both 0 (the default) or 1. */
static int set_cancel_flag(Pthread *self, bool *flag, int value, int *old_value)
{
    static_assert(PTHREAD_CANCEL_DISABLE == 1 && PTHREAD_CANCEL_ASYNCHRONOUS == 1);
    if (value != 0 && value != 1)
        return EINVAL;
    if (old_value)
        *old_value = *flag;
    *flag = value;
    pthread_update_cancel_state(self);
    return 0;
}

THREAD_CALL(pthread_setcancelstate, (int state, int *old_value),
            set_cancel_flag(thread_get_pthread(thread),
                            &thread_get_pthread(thread)->cancel_disabled, state, old_value))
THREAD_CALL(pthread_setcanceltype, (int type, int *old_value),
            set_cancel_flag(thread_get_pthread(thread), &thread_get_pthread(thread)->cancel_async,
                            type, old_value))

WRAP(void, pthread_testcancel, (void))
{
    Thread *thread = THREAD_ENTER("pthread_testcancel");
    poll_record_potential_poll(thread);
    pthread_check_cancel(thread);
    thread_leave(thread);
}

/* glibc's pthread_cleanup_push() and pthread_cleanup_pop() are macros that call setjmp() and the
 * following functions. */
WRAP(void, __pthread_register_cancel, (UnwindBuffer * cleanup))
{
    Pthread *self = thread_get_pthread(thread_current);
    cleanup->__pad[0] = self->cleanup_stack;
    self->cleanup_stack = cleanup;
}

WRAP(void, __pthread_unregister_cancel, (UnwindBuffer * cleanup))
{
    thread_get_pthread(thread_current)->cleanup_stack = cleanup->__pad[0];
}

WRAP(void, __pthread_register_cancel_defer, (UnwindBuffer * cleanup))
{
    int type;
    __wrap_pthread_setcanceltype(PTHREAD_CANCEL_DEFERRED, &type);
    __wrap___pthread_register_cancel(cleanup);
    cleanup->__pad[1] = GINT_TO_POINTER(type);
}

WRAP(void, __pthread_unregister_cancel_restore, (UnwindBuffer * cleanup))
{
    __wrap___pthread_unregister_cancel(cleanup);
    __wrap_pthread_setcanceltype(GPOINTER_TO_INT(cleanup->__pad[1]), nullptr);
}

WRAP(void, __pthread_unwind_next, ([[maybe_unused]] UnwindBuffer * cleanup))
{
    pthread_unwind_cleanups(thread_current);
}

UNTIMED_CALL(int, pthread_key_create, (pthread_key_t * key, void (*destructor)(void *)),
             key_create(thread->process, key, destructor))
UNTIMED_CALL(int, pthread_key_delete, (pthread_key_t key), key_delete(thread->process, key))
UNTIMED_CALL(int, pthread_setspecific, (pthread_key_t key, const void *value),
             key_set_value(thread, key, value))
UNTIMED_CALL(void *, pthread_getspecific, (pthread_key_t key), key_get_value(thread, key))
THREAD_CALL(pthread_once, (pthread_once_t * flag, void (*function)(void)),
            (once_run_initializer(flag, function, thread), 0))
