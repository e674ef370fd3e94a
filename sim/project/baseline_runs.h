/* The previous runs from which `epsim memory --from` and `epsim project --from` project. */
#pragma once

#include "sim/config/options.h"
#include "sim/results/result.h"

/* Returns a new array of the successful runs in `document`, which was read from `path`, prepared by
 * memory_growth_prepare_runs(). Returns nullptr and sets `error` if there are none. */
json_t *baseline_runs_extract(const json_t *document, const char *path, GError **error);

/* Adds the platforms, wirings, properties, parameters, node counts and splits of `runs` to
 * `command_line`, except for options that `command_line` already sets. */
void baseline_runs_apply_defaults(const json_t *runs, CommandLine *command_line);

/* Returns the run whose split is nearest to the split in `config`. Ties go to
 * the run with the most nodes. */
const json_t *baseline_runs_find_nearest(const json_t *runs, const json_t *config);
