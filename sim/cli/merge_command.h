/* epsim merge: combines the shards of a sweep. */
#pragma once

#include "sim/config/options.h"

/* Returns the exit status. */
int merge_command_execute(CommandLine *command_line, GError **error);
