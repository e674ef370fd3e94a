/* Runs child processes concurrently, within the host's core count and RAM. */
#pragma once

#include "sim/sweep/workers/child_process.h"
#include "sim/sweep/workers/progress_bar.h"

typedef struct WorkerPool {
    /* Returns the argv that runs `item`; the pool frees the vector. */
    GStrv (*build_argv)(void *item, void *data);
    /* Called when the child for `item` has terminated. `ran_alone` is true if no other child ran
     * concurrently. */
    void (*handle_finished)(void *item, const ChildResult *child_result, bool ran_alone,
                            void *data);
    void *user_data;
    ChildMain child_main;
    const GRegex *pattern;
    ProgressBar progress_bar;
    int interrupt_signal; /* the signal that interrupted the pool, or 0 */
} WorkerPool;

/* Returns the number of cores in this process's affinity mask. */
int worker_pool_get_core_count(void);

/* Runs each of `items`, up to `job_count` at a time, and reaps every child. When memory is low,
 * kills and requeues children and reduces the concurrency. Returns false if interrupted, or false
 * with `error` set if a child could not be started. */
bool worker_pool_run(WorkerPool *pool, const GPtrArray *items, int job_count, GError **error);
