/* Parallel regions, and each thread's pool of workers. */
#pragma once

#include "sim/threads/omp/workshare.h"

/* A parallel construct as GCC describes it. */
typedef struct {
    OmpBody body;
    unsigned num_threads;       /* 0 without a num_threads clause */
    unsigned flags;             /* the omp_proc_bind_t of a proc_bind clause, or 0 */
    const LoopSpec *loop;       /* if not nullptr, the members start inside this loop */
    TaskReductions *reductions; /* may be nullptr */
} RegionSpec;

/* Runs the body of `spec` on a new team. Returns the team's size. */
int region_run_parallel(Thread *thread, const RegionSpec *spec);

/* The two halves of region_run_parallel(), for a caller that runs the body itself in between.
 * region_begin_parallel() returns the member of `thread`. */
OmpMember *region_begin_parallel(Thread *thread, const RegionSpec *spec);
void region_end_parallel(Thread *thread);

/* Runs `body` on `thread` as if on a new initial thread, for a target region on the host.
 * `thread_limit` is 0 without a thread_limit clause. */
void region_run_initial(Thread *thread, OmpBody body, int thread_limit);

/* Terminates the workers of `thread`, which must be outside any parallel region. */
void region_stop_workers(Thread *thread);
