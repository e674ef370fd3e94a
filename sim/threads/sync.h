/* Condition variables, barriers, read-write locks and semaphores. Each struct fits in the
 * corresponding libc object, and is valid when zeroed. Functions return 0 or an errno value. */
#pragma once

#include <time.h>

#include "sim/threads/mutex.h"

typedef struct {
    List waiters;
    clockid_t clock;
} Condition;

/* A cancellation point. `mutex` is locked again on return, unless the result is EPERM. */
int condition_wait(Condition *condition, Mutex *mutex, MutexKind kind, Thread *thread,
                   Picoseconds deadline_ps);
int condition_signal(Condition *condition, Thread *thread);
int condition_broadcast(Condition *condition, Thread *thread);

typedef struct {
    List waiters;
    Picoseconds last_arrival_ps;
    unsigned thread_count, arrived_count;
} Barrier;

/* Returns true in exactly one thread: the last to arrive. */
bool barrier_wait(Barrier *barrier, Thread *thread);

/* Readers are preferred, as they are by default in glibc. */
typedef struct {
    List waiters;
    Thread *writer;
    int reader_count;
} RwLock;

typedef enum { RWLOCK_READ, RWLOCK_WRITE } RwLockMode;

int rwlock_lock(RwLock *lock, RwLockMode mode, Thread *thread, Picoseconds deadline_ps);
int rwlock_try_lock(RwLock *lock, RwLockMode mode, Thread *thread);
int rwlock_unlock(RwLock *lock, Thread *thread);

typedef struct {
    List waiters;
    int value;
} Semaphore;

/* A cancellation point. */
int semaphore_wait(Semaphore *semaphore, Thread *thread, Picoseconds deadline_ps);
int semaphore_try_wait(Semaphore *semaphore, Thread *thread);
int semaphore_post(Semaphore *semaphore, Thread *thread);
