/* The initial environment of a process. */
#pragma once

#include "sim/runtime/process.h"

/* Returns the simulator's environment plus the rank and size variables that MPI launchers set.
 * `process` owns the array; the strings are shared among processes. */
char **environment_new(const Process *process);

/* Returns the address of the "`name`=VALUE" entry of `environment`, or nullptr. */
char **environment_find_entry(char **environment, const char *name);

/* Returns true if the string at address `entry` is shared among the processes' environments. */
bool environment_is_shared_entry(const char *entry);
