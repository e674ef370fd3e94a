/* epsim sweep: simulates and ranks many configurations. */
#pragma once

#include "sim/sweep/grid.h"

/* Returns the exit status. */
int sweep_command_execute(CommandLine *command_line, GError **error);

/* The GridResolveFunc of a sweep. */
json_t *sweep_command_resolve_point(const CommandLine *command_line, const GridPoint *point,
                                    GError **reason);

/* The ChildMain that executes the `epsim run` command `argv` in the calling process. */
void sweep_command_run_child(char **argv);
