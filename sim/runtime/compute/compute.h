/* Charges threads for the program's computation: counted work at each code site's measured rate,
 * overlapped with the time of its memory traffic on the simulated node. */
#pragma once

#include "sim/runtime/thread.h"

/* Must precede each return of the running `thread` to the program's code. */
void compute_resume(const Thread *thread);

/* Advances the clock of the running `thread` by the computation since compute_resume(), as it calls
 * the simulator from `call_site`. Stores `call_site` in the thread. May block. */
void compute_charge(Thread *thread, const void *call_site);

/* The part of compute_charge() that follows sampler_end_interval(). */
void compute_charge_interval(Thread *thread, const void *call_site);

/* Estimates the time since compute_resume(), without memory contention. Never blocks. */
Picoseconds compute_estimate_pending_time(const Thread *thread);

/* Returns the units of work that `thread` has executed, as of its last call or sample. */
uint64_t compute_get_work_count(const Thread *thread);
