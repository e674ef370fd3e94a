/* The "scaling" object of a run's result: the measurements that `epsim project` fits. */
#pragma once

#include "sim/results/result.h"
#include "sim/runtime/simulation.h"

/* `simulation` must have ended. Returns a new reference. */
json_t *scaling_record_run(Simulation *simulation);
