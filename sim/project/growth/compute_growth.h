/* Projects the time that threads spend outside MPI. It follows the counted work, which has no
 * noise, at the runs' time per unit of work, and is slowed by the caches at the target. */
#pragma once

#include "sim/project/cost/target_machine.h"
#include "sim/project/run_series.h"

typedef struct {
    ScalingPrediction compute;   /* of the mean thread */
    ScalingPrediction threads;   /* the rest of the mean main thread's time outside MPI */
    ScalingPrediction imbalance; /* the excess of the longest chain of dependent computation */
    double work_count, max_main_work_count; /* of all threads, and of the busiest main thread */
} ComputeParts;

/* Adds the numbers that the fits read to each run of `series`. */
void compute_growth_prepare_series(RunSeries *series);

/* Returns the parts of `run` or, if `run` is nullptr, those that `series` predicts at `target`. */
ComputeParts compute_growth_predict(RunSeries *series, const json_t *run, SeriesTarget target,
                                    const TargetMachine *machine);

/* Returns the sum of the parts of `run`. */
double compute_growth_get_busy_s(const json_t *run);
