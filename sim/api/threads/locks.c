/* POSIX mutexes, condition variables, barriers, spin locks and read-write locks. Attribute objects
 * are glibc's. */
#include "sim/api/threads/entry.h"
#include "sim/api/threads/sync_objects.h"
#include "sim/runtime/failure/crash.h"

static_assert(sizeof(Barrier) <= sizeof(pthread_barrier_t));
static_assert(sizeof(RwLock) <= offsetof(pthread_rwlock_t, __data.__flags));
static_assert(sizeof(Mutex) == sizeof(pthread_spinlock_t));

WRAP(int, pthread_mutex_init, (TypedMutex * mutex, const pthread_mutexattr_t *attributes))
{
    int robust;
    if (attributes && pthread_mutexattr_getrobust(attributes, &robust) == 0 && robust)
        crash_reject_call("pthread_mutex_init", CALLER,
                          "the termination of a robust mutex's owner is not detected");
    *mutex = (TypedMutex){ .type = PTHREAD_MUTEX_DEFAULT };
    return attributes ? pthread_mutexattr_gettype(attributes, &mutex->type) : 0;
}

UNTIMED_CALL(int, pthread_mutex_destroy, (TypedMutex * mutex),
             mutex_get_depth(&mutex->mutex) > 0 ? EBUSY : 0)
THREAD_CALL(pthread_mutex_lock, (TypedMutex * mutex),
            mutex_lock(MUTEX_AND_KIND(mutex), thread, NEVER))
THREAD_CALL(pthread_mutex_timedlock, (TypedMutex * mutex, ConstTimespec *time),
            WITH_DEADLINE(CLOCK_REALTIME, time,
                          mutex_lock(MUTEX_AND_KIND(mutex), thread, deadline_ps)))
THREAD_CALL(pthread_mutex_clocklock, (TypedMutex * mutex, clockid_t clock, ConstTimespec *time),
            WITH_DEADLINE(clock, time, mutex_lock(MUTEX_AND_KIND(mutex), thread, deadline_ps)))
THREAD_CALL(pthread_mutex_trylock, (TypedMutex * mutex),
            mutex_try_lock(MUTEX_AND_KIND(mutex), thread))
THREAD_CALL(pthread_mutex_unlock, (TypedMutex * mutex), mutex_unlock(MUTEX_AND_KIND(mutex), thread))

WRAP(int, pthread_spin_init, (Mutex * lock, [[maybe_unused]] int shared))
{
    *lock = 0;
    return 0;
}

UNTIMED_CALL(int, pthread_spin_destroy, (Mutex * lock), mutex_get_depth(lock) > 0 ? EBUSY : 0)
THREAD_CALL(pthread_spin_lock, (Mutex * lock), mutex_lock(lock, MUTEX_NORMAL, thread, NEVER))
THREAD_CALL(pthread_spin_trylock, (Mutex * lock), mutex_try_lock(lock, MUTEX_NORMAL, thread))
THREAD_CALL(pthread_spin_unlock, (Mutex * lock), mutex_unlock(lock, MUTEX_NORMAL, thread))

WRAP(int, pthread_cond_init, (Condition * condition, const pthread_condattr_t *attributes))
{
    *condition = (Condition){ .clock = CLOCK_REALTIME };
    return attributes ? pthread_condattr_getclock(attributes, &condition->clock) : 0;
}

UNTIMED_CALL(int, pthread_cond_destroy, (Condition * condition),
             condition->waiters.first ? EBUSY : 0)
THREAD_CALL(pthread_cond_wait, (Condition * condition, TypedMutex *mutex),
            condition_wait(condition, MUTEX_AND_KIND(mutex), thread, NEVER))
THREAD_CALL(pthread_cond_timedwait, (Condition * condition, TypedMutex *mutex, ConstTimespec *time),
            WITH_DEADLINE(condition->clock, time,
                          condition_wait(condition, MUTEX_AND_KIND(mutex), thread, deadline_ps)))
THREAD_CALL(pthread_cond_clockwait,
            (Condition * condition, TypedMutex *mutex, clockid_t clock, ConstTimespec *time),
            WITH_DEADLINE(clock, time,
                          condition_wait(condition, MUTEX_AND_KIND(mutex), thread, deadline_ps)))
THREAD_CALL(pthread_cond_signal, (Condition * condition), condition_signal(condition, thread))
THREAD_CALL(pthread_cond_broadcast, (Condition * condition), condition_broadcast(condition, thread))

WRAP(int, pthread_barrier_init,
     (Barrier * barrier, [[maybe_unused]] const pthread_barrierattr_t *attributes,
      unsigned thread_count))
{
    *barrier = (Barrier){ .thread_count = thread_count };
    return thread_count == 0 ? EINVAL : 0;
}

UNTIMED_CALL(int, pthread_barrier_destroy, (Barrier * barrier),
             barrier->arrived_count > 0 ? EBUSY : 0)
THREAD_CALL(pthread_barrier_wait, (Barrier * barrier),
            barrier_wait(barrier, thread) ? PTHREAD_BARRIER_SERIAL_THREAD : 0)

WRAP(int, pthread_rwlock_init,
     (RwLock * lock, [[maybe_unused]] const pthread_rwlockattr_t *attributes))
{
    *lock = (RwLock){ 0 };
    return 0;
}

#define DEFINE_RWLOCK_CALLS(infix, mode)                                                           \
    THREAD_CALL(pthread_rwlock_##infix##lock, (RwLock * lock),                                     \
                rwlock_lock(lock, mode, thread, NEVER))                                            \
    THREAD_CALL(pthread_rwlock_timed##infix##lock, (RwLock * lock, ConstTimespec * time),          \
                WITH_DEADLINE(CLOCK_REALTIME, time, rwlock_lock(lock, mode, thread, deadline_ps))) \
    THREAD_CALL(pthread_rwlock_clock##infix##lock,                                                 \
                (RwLock * lock, clockid_t clock, ConstTimespec * time),                            \
                WITH_DEADLINE(clock, time, rwlock_lock(lock, mode, thread, deadline_ps)))          \
    THREAD_CALL(pthread_rwlock_try##infix##lock, (RwLock * lock),                                  \
                rwlock_try_lock(lock, mode, thread))

DEFINE_RWLOCK_CALLS(rd, RWLOCK_READ)
DEFINE_RWLOCK_CALLS(wr, RWLOCK_WRITE)
THREAD_CALL(pthread_rwlock_unlock, (RwLock * lock), rwlock_unlock(lock, thread))
UNTIMED_CALL(int, pthread_rwlock_destroy, (RwLock * lock),
             lock->writer || lock->reader_count ? EBUSY : 0)
