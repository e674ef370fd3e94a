/* Fits the growth of a program's own memory. The MPI library's memory comes from its formulas. */
#pragma once

#include "sim/project/run_series.h"

/* Returns a new array of those `runs` that succeeded and can be fitted, with the derived numbers
 * that the fits read. */
json_t *memory_growth_prepare_runs(const json_t *runs);

/* Returns the resident application memory per process. */
double memory_growth_predict_resident_bytes(RunSeries *series, SeriesTarget size);

typedef struct {
    RunSeries *series;
    const json_t *params;
    const NodeParams *node;
    MemoryScenario scenario; /* its demand holds the overrides; a negative field is fitted */
    bool has_smooth_grid;    /* as in SeriesTarget */
} MemoryTarget;

/* The demand of a MemoryTarget that overrides nothing. */
static constexpr MemoryDemand FITTED_DEMAND = { .process_bytes = -1,
                                                .thread_bytes = -1,
                                                .peer_count = -1 };

/* Returns a new result for `target` with the "config" `config`, as record_prediction() does, and
 * with the intervals of its memory. */
json_t *memory_growth_predict(const MemoryTarget *target, json_t *config);

/* Removes the intervals from `result`, for runs that show nothing about growth. */
void memory_growth_remove_intervals(json_t *result);

/* Returns a new object with the "least_nodes" and "most_nodes" at which `target` fits; both are 0
 * if no node count fits. */
json_t *memory_growth_find_fitting_range(const MemoryTarget *target);
