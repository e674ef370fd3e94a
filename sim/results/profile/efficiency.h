/* The multiplicative efficiencies of the POP Centre of Excellence for hybrid codes. */
#pragma once

#include "sim/results/profile/site_times.h"

/* Returns the object "profile.efficiency" of `simulation`, which ran for `run_ps` after start-up.
 */
json_t *efficiency_encode(const Simulation *simulation, double run_ps);
