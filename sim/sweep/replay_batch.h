/* Runs a batch of trials, replaying one recording at all points that it applies to. */
#pragma once

#include "sim/sweep/trial.h"
#include "sim/sweep/workers/worker_pool.h"

typedef struct {
    WorkerPool *pool;
    char *const *input_files; /* the files that every run depends on */
    /* Called with the outcome of each trial. For a replay, `ran_alone` is that of the recorded run.
     */
    void (*handle_finished)(SweepTrial *trial, const ChildResult *child_result, bool ran_alone,
                            void *data);
    void *user_data;
    /* What earlier batches have shown about each group of points; created on first use. */
    GHashTable *findings;
} BatchRunner;

/* Runs each of `trials` once, up to `job_count` at a time. Every batch makes new recordings, so the
 * runs of one trial are independent. Returns false as worker_pool_run() does. */
bool replay_batch_run(BatchRunner *runner, const GPtrArray *trials, int job_count, GError **error);
