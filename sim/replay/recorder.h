/* Records a run under --record or --try-record. Without those, the functions do nothing. */
#pragma once

#include <jansson.h>

#include "sim/runtime/simulation.h"

/* Must precede simulation_run(). Returns false and sets `error` if the file cannot be written. */
bool recorder_start(const RunConfig *config, GError **error);

/* Completes the recording and adds "replay" to `result`, the result of `simulation`. Under
 * --record, sets `error` and writes no file if the run cannot be replayed. */
void recorder_finish(const Simulation *simulation, json_t *result, GError **error);
