/* The stages of a calibration, in the order in which they run. Each fits the series of its kinds,
 * given the properties of the earlier stages, and adds properties and lines of the report. */
#pragma once

#include "sim/calibrate/calibration.h"

void calibration_fit_network(Calibration *calibration);
void calibration_fit_shm(Calibration *calibration);
void calibration_fit_triad(Calibration *calibration);
void calibration_fit_threads(Calibration *calibration);
void calibration_fit_memory(Calibration *calibration);

/* Fails if the user has set invalid rules. */
bool calibration_fit_collectives(Calibration *calibration, GError **error);
