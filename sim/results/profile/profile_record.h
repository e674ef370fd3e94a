/* Encodes the profile of a run, as docs/profiling.md describes it. */
#pragma once

#include "sim/results/result.h"
#include "sim/runtime/simulation.h"

/* Adds "critical_path" and "profile" to the `result` of `simulation`, which ran with --profile. */
void profile_record_run(json_t *result, Simulation *simulation);
