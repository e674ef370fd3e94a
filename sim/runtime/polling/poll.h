/* Calls that poll: charges their time, orders them with the engine, and reports those that cannot
 * succeed. */
#pragma once

#include "sim/runtime/thread.h"

/* Consecutive clock reads that take no time. Later ones do, so that a wait on the clock ends. */
static constexpr uint64_t FREE_CLOCK_READ_COUNT = 64;

/* Synchronizes `thread` with the engine as needed before a test, probe or try-lock. */
void poll_begin(Thread *thread);

/* Charges a failed poll. May park `thread` until poll_notify_pollers() if its loop is idle. */
void poll_record_failure(Thread *thread, const Wait *wait);

/* Records a successful poll of `thread`. */
void poll_record_success(Thread *thread);

/* Records a poll that always fails, such as sched_yield(). */
void poll_yield_thread(Thread *thread);

/* Records the end of a call, such as an unlock or a sleep, that may be the only call in a wait
 * loop. */
void poll_record_potential_poll(Thread *thread);

/* Returns the time that a clock read by `thread` reports. A loop that waits on the clock is a
 * polling loop, so this may advance the thread's clock. */
Picoseconds poll_read_clock(Thread *thread);

/* Notifies the polling threads of `process` of a state change at `time_ps`. */
void poll_notify_pollers(Process *process, Picoseconds time_ps);

/* Wakes the parked threads of a stalled run to retry. Returns false if no retry can succeed. */
bool poll_resolve_stall(Simulation *simulation);
