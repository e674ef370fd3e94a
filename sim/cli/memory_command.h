/* epsim memory: predicts the memory per node without running a program. */
#pragma once

#include "sim/config/options.h"

/* Returns the exit status. */
int memory_command_execute(CommandLine *command_line, GError **error);
