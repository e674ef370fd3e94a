/* Receives the samples of instrumented code, and turns them into work and traffic per code site.
 *
 * An interval is the time between two calls into the simulator. It is divided into windows of a few
 * thousand units of work, and each window is attributed to the basic block at which it starts. Only
 * one thread runs at a time and it never blocks within an interval, so the state is global. */
#pragma once

#include "sim/runtime/compute/code_site.h"
#include "sim/runtime/thread.h"

typedef struct {
    CodeSite *used_sites;     /* linked by next_used */
    int64_t work;             /* of all closed windows */
    double unattributed_work; /* before the first sample */
    double timed_ns;          /* host time of windows with uninstrumented code */
    Picoseconds fault_ps;
} ComputeInterval;

/* The running thread's interval. */
extern ComputeInterval compute_interval;

/* Starts an interval of the running `thread`. Under --compute none, only the work is counted. */
void sampler_begin_interval(const Thread *thread);

/* Closes the last window, as `thread` calls the simulator from `call_site`, which may be null. */
void sampler_end_interval(Thread *thread, const void *call_site);

/* Counts a memcpy of the running thread, or a memset if `source` is nullptr. */
// NOLINTNEXTLINE(bugprone-reserved-identifier): instrumented code calls it
[[gnu::visibility("default")]] void __epsim_count_copy(void *destination, const void *source,
                                                       size_t size_bytes);

/* Returns the work in the window that is open. */
int64_t sampler_get_open_work(void);

/* Ends the running thread's interval after a long computation; set before the run. */
extern void (*sampler_end_time_slice)(Thread *thread, const void *call_site);
