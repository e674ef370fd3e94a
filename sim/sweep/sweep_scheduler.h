/* Decides which points of a sweep to run, how often, and whether concurrently. Decisions depend on
 * the runs already stored in the trials, so an interrupted sweep resumes where it stopped. */
#pragma once

#include "sim/results/ranking.h"
#include "sim/sweep/journal.h"
#include "sim/sweep/replay_batch.h"

typedef struct {
    const SweepConfig *config;
    RankingCriteria ranking;
    GPtrArray *trials;
    GStrv input_files; /* the files that every run depends on */
    SweepJournal *journal;
    WorkerPool pool;     /* the caller sets `child_main`, `pattern` and `progress_bar` */
    bool is_projectable; /* `epsim project` can start from the results */
    BatchRunner runner;
    int job_count;
    const char *serial_reason; /* completes "Concurrent runs ..."; nullptr unless concurrent runs
                                  were discarded */
} SweepScheduler;

/* Runs all trials, and repeats the runs whose program or input has since changed. Returns false if
 * interrupted, or false with `error` set if a run could not be started or a file keeps changing. */
bool sweep_scheduler_run(SweepScheduler *scheduler, GError **error);

/* Returns the results so far as a new array for "points". */
json_t *sweep_scheduler_get_results(const SweepScheduler *scheduler);
