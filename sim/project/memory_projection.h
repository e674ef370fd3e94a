/* Predicts the memory per node at each point of a grid, without running a program. */
#pragma once

#include "sim/sweep/grid.h"

/* The GridResolveFunc of a memory projection. */
json_t *memory_projection_resolve_point(const CommandLine *command_line, const GridPoint *point,
                                        GError **reason);

/* Returns a new document with a prediction for each feasible point of `grid`. `runs` holds the
 * results of baseline_runs_extract(), or is nullptr. Fails if `runs` cannot give a point's
 * parameters. */
json_t *memory_projection_build_document(const CommandLine *command_line, const SweepGrid *grid,
                                         json_t *runs, GError **error);
