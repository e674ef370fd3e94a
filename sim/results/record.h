/* Creates JSON results from the statistics of a run or from the memory model. Every function
 * returns a new reference. */
#pragma once

#include "sim/config/options.h"
#include "sim/results/result.h"
#include "sim/runtime/memory/memory_tracker.h"

/* Returns the result of `simulation`, which must have ended. */
json_t *record_run(const Config *config, Simulation *simulation);

/* Returns a placeholder for a run that exited with `exit_status` without writing a result. All
 * metrics are zero. */
json_t *record_missing_result(json_t *config, int exit_status);

/* Returns the "config" of a result: the values in `config` of the options that `command` accepts.
 */
json_t *record_config(const Config *config, CommandId command);

/* Returns the memory model's prediction for `node` and `shape`. Times and message counts are zero.
 */
json_t *record_prediction(json_t *config, const NodeParams *node, const MemoryScenario *shape);

/* Returns a document with empty "points" and "skipped" arrays. */
json_t *record_document(const CommandLine *command_line, json_t *axes);

/* Sets "inputs" and "inputs_unobserved" of `result` from the files that this process has recorded.
 */
void record_input_files(json_t *result);
