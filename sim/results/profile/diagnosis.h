/* Ranks the causes of lost time by what their removal would gain. */
#pragma once

#include "sim/results/profile/site_times.h"

/* Returns the array "profile.diagnosis" of `simulation`, whose critical path has `times`. */
json_t *diagnosis_encode(const Simulation *simulation, const SiteTimes *times);
