/* C11's <threads.h>. */
#include "sim/api/threads/entry.h"
#include "sim/api/threads/sync_objects.h"
#include "sim/runtime/polling/poll.h"
#include "sim/threads/keys.h"
#include "sim/threads/pthread.h"

static_assert(sizeof(thrd_t) == sizeof(Pthread *) && sizeof(once_flag) == sizeof(int));

static int errno_to_thrd_status(int error)
{
    if (error == EBUSY || error == ETIMEDOUT)
        return error == EBUSY ? thrd_busy : thrd_timedout;
    return error ? thrd_error : thrd_success;
}

#define C11_CALL(name, parameters, error) THREAD_CALL(name, parameters, errno_to_thrd_status(error))

static int join_thread(Thread *thread, Pthread *target, int *result)
{
    void *exit_value;
    const int error = pthread_join_until(thread, target, &exit_value, NEVER);
    if (result && !error)
        *result = GPOINTER_TO_INT(exit_value);
    return error;
}

static int sleep_for_duration(Thread *thread, ConstTimespec *time)
{
    if (time->tv_sec < 0 || !clock_is_valid_timespec(time))
        return -2;
    pthread_sleep_until(thread, clock_add_duration(thread->clock_ps, time));
    return 0;
}

C11_CALL(thrd_create, (Pthread * *new_thread, thrd_start_t start, void *argument),
         (*new_thread = pthread_launch(thread,
                                       &(Pthread){ .start_c11 = start, .argument = argument }, 0),
          0))
C11_CALL(thrd_join, (Pthread * target, int *result), join_thread(thread, target, result))
C11_CALL(thrd_detach, (Pthread * target), pthread_mark_detached(target))
THREAD_CALL(thrd_sleep, (ConstTimespec * time, [[maybe_unused]] struct timespec *remaining),
            sleep_for_duration(thread, time))
THREAD_CALL(thrd_yield, (void), (poll_yield_thread(thread), 0))
UNTIMED_CALL(Pthread *, thrd_current, (void), thread_get_pthread(thread))

WRAP(void, thrd_exit, (int result))
{
    pthread_terminate(thread_current, GINT_TO_POINTER(result));
}

WRAP(int, mtx_init, (TypedMutex * mutex, int type))
{
    *mutex = (TypedMutex){ .type = type & mtx_recursive ? PTHREAD_MUTEX_RECURSIVE
                                                        : PTHREAD_MUTEX_NORMAL };
    return thrd_success;
}

WRAP(void, mtx_destroy, (TypedMutex * mutex))
{
    *mutex = (TypedMutex){ 0 };
}

C11_CALL(mtx_lock, (TypedMutex * mutex), mutex_lock(MUTEX_AND_KIND(mutex), thread, NEVER))
C11_CALL(mtx_timedlock, (TypedMutex * mutex, ConstTimespec *time),
         WITH_DEADLINE(CLOCK_REALTIME, time,
                       mutex_lock(MUTEX_AND_KIND(mutex), thread, deadline_ps)))
C11_CALL(mtx_trylock, (TypedMutex * mutex), mutex_try_lock(MUTEX_AND_KIND(mutex), thread))
C11_CALL(mtx_unlock, (TypedMutex * mutex), mutex_unlock(MUTEX_AND_KIND(mutex), thread))

WRAP(int, cnd_init, (Condition * condition))
{
    *condition = (Condition){ .clock = CLOCK_REALTIME };
    return thrd_success;
}

WRAP(void, cnd_destroy, (Condition * condition))
{
    *condition = (Condition){ 0 };
}

C11_CALL(cnd_wait, (Condition * condition, TypedMutex *mutex),
         condition_wait(condition, MUTEX_AND_KIND(mutex), thread, NEVER))
C11_CALL(cnd_timedwait, (Condition * condition, TypedMutex *mutex, ConstTimespec *time),
         WITH_DEADLINE(CLOCK_REALTIME, time,
                       condition_wait(condition, MUTEX_AND_KIND(mutex), thread, deadline_ps)))
C11_CALL(cnd_signal, (Condition * condition), condition_signal(condition, thread))
C11_CALL(cnd_broadcast, (Condition * condition), condition_broadcast(condition, thread))

UNTIMED_CALL(int, tss_create, (tss_t * key, tss_dtor_t destructor),
             errno_to_thrd_status(key_create(thread->process, key, destructor)))
UNTIMED_CALL(int, tss_delete, (tss_t key), key_delete(thread->process, key))
UNTIMED_CALL(int, tss_set, (tss_t key, void *value),
             errno_to_thrd_status(key_set_value(thread, key, value)))
UNTIMED_CALL(void *, tss_get, (tss_t key), key_get_value(thread, key))
THREAD_CALL(call_once, (int *flag, void (*function)(void)),
            (once_run_initializer(flag, function, thread), 0))
