/* `epsim project`: predicts time and memory at sizes that were not simulated. */
#pragma once

#include "sim/config/options.h"

/* Returns the exit status, and may set `error`. */
int project_command_execute(CommandLine *command_line, GError **error);
