/* The execution state of one point of a sweep: its command and the results of its runs. */
#pragma once

#include "sim/sweep/grid.h"
#include "sim/sweep/workers/child_process.h"

typedef struct {
    const CommandLine *command_line;
    const GridPoint *point;
    json_t
        *runs; /* results with "rank.score", and "rank.alone" set if no other run was concurrent */
    json_t *failure;          /* the result of a run that failed or produced no score */
    bool failed_concurrently; /* concurrent runs may have caused `failure` or `start_error` */
    char *start_error;        /* why `epsim run` rejected the point */
    json_t *preconnected;     /* the times of a preconnected run, or nullptr */
    json_t *stamps;     /* of the files that the latest run depends on; also in its "rank.stamps" */
    int64_t start_ns;   /* of the latest run, by file_stamp_read_clock_ns() */
    bool is_noise_free; /* all points that it competes with are one run of one recording */
} SweepTrial;

SweepTrial *trial_new(const CommandLine *command_line, const GridPoint *point);
void trial_free(SweepTrial *trial);

/* Returns true if `trial` has neither a failure nor a start error. */
bool trial_is_runnable(const SweepTrial *trial);

/* Clears the failure or start error of `trial` if concurrent runs may have caused it. */
void trial_clear_concurrent_failure(SweepTrial *trial);

/* Records the start of a run of `trial` that depends on `input_files` and the files that it opens.
 */
void trial_begin_run(SweepTrial *trial, char *const *input_files);

/* Discards the runs and the failure of `trial` that depend on a file that has since changed.
 * Returns the path of one such file, which the caller frees, or nullptr. */
char *trial_discard_stale_runs(SweepTrial *trial);

/* Records that the latest run of `trial` depends on the files that the one of `source` does. */
void trial_share_run(SweepTrial *trial, const SweepTrial *source);

typedef struct {
    bool is_traced;          /* write the trace files, instead of the result to standard output */
    const char *record_path; /* of a recording to write, or nullptr */
    const char *replay_path; /* of a recording to run instead of the program, or nullptr */
} TrialRunMode;

/* Returns the argv, including the launcher, of one run of `trial`. The caller frees the vector. */
GStrv trial_build_argv(const SweepTrial *trial, TrialRunMode mode);

/* Records `child_result` in `trial`. Returns the result, owned by `trial`, if it was appended to
 * `runs`, otherwise nullptr. */
const json_t *trial_record_run(SweepTrial *trial, const ChildResult *child_result, bool ran_alone);

/* Returns a new entry of "points" for `trial`, or nullptr if no run of `trial` has a result. */
json_t *trial_get_result(const SweepTrial *trial);
