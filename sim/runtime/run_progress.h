/* Shows on a terminal how far a long run has come. */
#pragma once

#include "sim/runtime/simulation.h"

/* Enables the display, unless the run is quiet or standard error is not a terminal. */
void run_progress_start(const Simulation *simulation);

/* Redraws the display if that is due. Async-signal-safe. */
void run_progress_update(void);

void run_progress_stop(void);
