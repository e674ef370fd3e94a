/* Reports what each thread of a deadlocked run is waiting for. */
#pragma once

#include "sim/runtime/simulation.h"

/* Prints the deadlock report, grouping threads that are blocked in the same call. */
void deadlock_print_report(Simulation *simulation);

/* Appends only the thread groups to `report`: the current call of every live thread. */
void deadlock_list_threads(Simulation *simulation, GString *report);
