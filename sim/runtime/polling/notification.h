/* Tells parked threads that what they wait for may have happened. */
#pragma once

#include "sim/runtime/profile/dependence.h"
#include "sim/runtime/thread.h"

/* Adds `thread` to the parked threads of its process and node, or removes it. */
void notification_subscribe(Thread *thread);
void notification_unsubscribe(Thread *thread);

/* Returns true if a parked thread can read memory that `process` writes. */
bool notification_has_parked_threads(const Process *process);

/* Wakes the parked threads whose logged inputs `writer` has changed at `time_ps`. */
void notification_check_inputs(Thread *writer, Picoseconds time_ps);

/* The call in which a thread waits for its turn to write a volatile or atomic variable. */
extern const char notification_write_call_name[];

/* Makes the parked threads of `process` depend on a one-sided `write`, which has just arrived, if
 * it has changed their logged inputs. */
void notification_profile_remote_write(const Process *process, Dependence write);

/* Returns the number of notifications that were visible to `process`, and the latest one's time. */
uint64_t notification_get_count(const Process *process);
Picoseconds notification_get_last_time(const Process *process);

/* Returns the counter of failed try-locks on the node of `process`. */
uint64_t *notification_get_try_lock_counter(const Process *process);
