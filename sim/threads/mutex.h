/* Mutexes, spin locks, and OpenMP's locks and critical sections. The smallest of these objects has
 * four bytes, so a Mutex is an index into a table of the simulator. Zero is an unlocked mutex.
 * Functions return 0 or an errno value, as in pthreads. */
#pragma once

#include "sim/threads/wait_queue.h"

typedef uint32_t Mutex;

typedef enum { MUTEX_NORMAL, MUTEX_RECURSIVE, MUTEX_ERRORCHECK } MutexKind;

/* Grants `mutex` in request order. `deadline_ps` may be NEVER. */
int mutex_lock(Mutex *mutex, MutexKind kind, Thread *thread, Picoseconds deadline_ps);

/* A failed attempt counts as a poll. */
int mutex_try_lock(Mutex *mutex, MutexKind kind, Thread *thread);

int mutex_unlock(Mutex *mutex, MutexKind kind, Thread *thread);

/* Unlocks `mutex` without blocking, whereas mutex_unlock() may park a polling thread. */
int mutex_release(Mutex *mutex, MutexKind kind, Thread *thread);

/* Returns the owner's recursion depth, or 0 if `mutex` is unlocked. */
int mutex_get_depth(Mutex *mutex);
