/* Recovery and diagnosis when no event is pending and no thread is runnable. */
#pragma once

#include "sim/runtime/simulation.h"

/* Allows threads inside MPI to make progress on the other endpoints of their process, with a
 * warning, and releases finalize barriers that wait only for exited processes. Returns true if
 * either made progress. */
bool stall_resolve(Simulation *simulation);

/* Appends the first few likely causes of a deadlock to `report`: mismatched envelopes, mismatched
 * collectives and endpoints without a progress thread. */
void stall_explain(Simulation *simulation, GString *report);
