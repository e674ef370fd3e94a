/* Runs a recording in place of a program. If the program of the run is not a recording, the
 * functions do nothing.
 *
 * A replay issues the recorded calls, and compares all that they return with the recording. At the
 * first difference the program might have taken another path, so the replay exits with an error. */
#pragma once

#include <jansson.h>

#include "sim/runtime/simulation.h"

/* Must precede simulation_run(). Returns false and sets `error` if the recording is invalid or does
 * not fit `config` and `machine`. */
bool replayer_start(const RunConfig *config, const Machine *machine, GError **error);

/* Checks that `simulation` has consumed the recording, and adds "replay" to its `result`. */
void replayer_finish(const Simulation *simulation, json_t *result);
