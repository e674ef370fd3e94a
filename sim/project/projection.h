/* Projects the time and memory of runs to the node counts and parameters of a command line. */
#pragma once

#include "sim/config/options.h"
#include "sim/results/result.h"

static constexpr int PROJECTION_MAX_TARGETS = 1000;

/* Returns a new array of the ints in the last -N of `command_line`, ascending. Returns nullptr and
 * sets `error` if -N is missing or invalid. */
GArray *projection_parse_node_counts(const CommandLine *command_line, GError **error);

/* Returns a new document of kind "projection". `runs` is a non-empty array from
 * memory_growth_prepare_runs(), which the command `sweep_command` produced. Returns nullptr and
 * sets `error` if no target can be projected. */
json_t *projection_build_document(const CommandLine *command_line, json_t *runs,
                                  const char *sweep_command, GError **error);
