#include "sim/threads/sync.h"

#include <errno.h>

#include "sim/runtime/polling/poll.h"
#include "sim/threads/pthread.h"

static const Wait poll_wait = { .category = TIME_THREAD_WAIT };

int condition_wait(Condition *condition, Mutex *mutex, MutexKind kind, Thread *thread,
                   Picoseconds deadline_ps)
{
    thread_order_shared_access(thread);
    if (mutex_release(mutex, kind, thread) != 0)
        return EPERM;
    const int result = wait_queue_block(&condition->waiters, thread,
                                        (WaitOptions){ deadline_ps, .cancellable = true });
    mutex_lock(mutex, kind, thread, NEVER);
    if (result == ECANCELED)
        pthread_check_cancel(thread);
    return result;
}

int condition_signal(Condition *condition, Thread *thread)
{
    thread_order_shared_access(thread);
    wait_queue_wake_one(&condition->waiters, thread_get_visibility_time(thread));
    return 0;
}

int condition_broadcast(Condition *condition, Thread *thread)
{
    thread_order_shared_access(thread);
    wait_queue_wake_all(&condition->waiters, thread_get_visibility_time(thread));
    return 0;
}

bool barrier_wait(Barrier *barrier, Thread *thread)
{
    barrier->last_arrival_ps = MAX(barrier->last_arrival_ps, thread->clock_ps);
    if (++barrier->arrived_count < barrier->thread_count) {
        wait_queue_block(&barrier->waiters, thread, WAIT_FOREVER);
        return false;
    }
    barrier->arrived_count = 0;
    thread_charge_wait(thread,
                       barrier->last_arrival_ps +
                           process_get_tree_latency(thread->process, barrier->thread_count));
    wait_queue_wake_all(&barrier->waiters, thread->clock_ps);
    return true;
}

static bool try_acquire_rwlock(RwLock *lock, RwLockMode mode, Thread *thread)
{
    if (lock->writer || (mode == RWLOCK_WRITE && lock->reader_count > 0))
        return false;
    if (mode == RWLOCK_WRITE)
        lock->writer = thread;
    else
        lock->reader_count++;
    return true;
}

int rwlock_lock(RwLock *lock, RwLockMode mode, Thread *thread, Picoseconds deadline_ps)
{
    thread_order_shared_access(thread);
    if (lock->writer == thread)
        return EDEADLK;
    int result = 0;
    while (result == 0 && !try_acquire_rwlock(lock, mode, thread))
        result = wait_queue_block(&lock->waiters, thread,
                                  (WaitOptions){ deadline_ps, .blocker = &lock->writer });
    return result;
}

int rwlock_try_lock(RwLock *lock, RwLockMode mode, Thread *thread)
{
    poll_begin(thread);
    if (try_acquire_rwlock(lock, mode, thread)) {
        poll_record_success(thread);
        return 0;
    }
    poll_record_failure(thread, &poll_wait);
    return EBUSY;
}

int rwlock_unlock(RwLock *lock, Thread *thread)
{
    thread_order_shared_access(thread);
    if (lock->writer == thread)
        lock->writer = nullptr;
    else if (lock->reader_count > 0)
        lock->reader_count--;
    else
        return EPERM;
    if (lock->reader_count == 0)
        wait_queue_wake_all(&lock->waiters, thread_get_visibility_time(thread));
    poll_record_potential_poll(thread);
    return 0;
}

int semaphore_wait(Semaphore *semaphore, Thread *thread, Picoseconds deadline_ps)
{
    thread_order_shared_access(thread);
    if (semaphore->value > 0 && !thread->cancelled) {
        semaphore->value--;
        return 0;
    }
    const int result = wait_queue_block(&semaphore->waiters, thread,
                                        (WaitOptions){ deadline_ps, .cancellable = true });
    if (result == ECANCELED)
        pthread_check_cancel(thread);
    return result;
}

int semaphore_try_wait(Semaphore *semaphore, Thread *thread)
{
    poll_begin(thread);
    if (semaphore->value == 0) {
        poll_record_failure(thread, &poll_wait);
        return EAGAIN;
    }
    poll_record_success(thread);
    semaphore->value--;
    return 0;
}

int semaphore_post(Semaphore *semaphore, Thread *thread)
{
    thread_order_shared_access(thread);
    if (semaphore->value == INT_MAX)
        return EOVERFLOW;
    if (!wait_queue_wake_one(&semaphore->waiters, thread_get_visibility_time(thread))) {
        semaphore->value++;
        poll_notify_pollers(thread->process, thread->clock_ps);
    }
    return 0;
}
