/* The life cycle of a POSIX or C11 thread: creation, exit, join and cancellation. Functions that
 * return an int return 0 or an errno value. */
#pragma once

#include <pthread.h>

#include "sim/runtime/thread.h"

/* A pthread_t is the address of a Pthread, which is never freed. */
typedef struct Pthread {
    Thread *thread;
    void *(*start)(void *);
    int (*start_c11)(void *); /* used if `start` is nullptr */
    void *argument, *result;
    bool detached, join_started; /* `join_started` stays set after a successful join */
    bool exited;
    List joiners;
    void (*exit_callback)(Thread *thread); /* optional; skipped if the whole process exits */
    bool cancel_requested, cancel_disabled, cancel_async;
    __pthread_unwind_buf_t *cleanup_stack;     /* top: the latest pthread_cleanup_push() */
    uint64_t blocked_signals, pending_signals; /* bit 0 is signal 1 */
    GArray *affinity; /* the core indices that the program or OpenMP has set, or nullptr */
    char name[16];
} Pthread;

/* Returns the Pthread of `thread`. Creates it on first use if pthread_launch() did not start
 * `thread`. */
Pthread *thread_get_pthread(Thread *thread);

/* Restricts `pthread` to `cores`, a non-empty array of ascending int core indices, and keeps a
 * reference to the array. */
void pthread_set_affinity(Pthread *pthread, GArray *cores);

/* Starts a thread with the start routine, `argument` and `detached` of `prototype`. A `stack_bytes`
 * of 0 selects the default stack size. */
Pthread *pthread_launch(Thread *parent, const Pthread *prototype, size_t stack_bytes);

/* Starts an OpenMP worker thread, at the same simulated cost as pthread_launch(). */
Thread *pthread_launch_worker(Thread *parent, size_t stack_bytes, void (*body)(void *), void *data);

/* Runs the cleanup handlers and key destructors of the current `thread`, and terminates it. Must be
 * called outside thread_enter(). */
[[noreturn]] void pthread_terminate(Thread *thread, void *result);

/* Continues pthread_terminate() after a cleanup handler returns. Must be called outside
 * thread_enter(). */
[[noreturn]] void pthread_unwind_cleanups(Thread *thread);

/* Joins `target`, or times out at `deadline_ps`. A cancellation point. `result` may be nullptr. */
int pthread_join_until(Thread *thread, Pthread *target, void **result, Picoseconds deadline_ps);
int pthread_try_join(Thread *thread, Pthread *target, void **result);

int pthread_mark_detached(Pthread *pthread);

int pthread_request_cancel(Thread *thread, Pthread *target);

/* Must be called after any change to the cancel_* fields of `pthread`. */
void pthread_update_cancel_state(Pthread *pthread);

/* A cancellation point: a cancelled `thread` terminates at the next thread_leave(). */
void pthread_check_cancel(Thread *thread);

/* Blocks `thread` until `end_ps`. A cancellation point. */
void pthread_sleep_until(Thread *thread, Picoseconds end_ps);
