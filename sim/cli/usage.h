/* The descriptions of the subcommands, for help, manual pages and shell completion. */
#pragma once

#include "sim/config/options.h"

/* The description of epsim itself. */
extern const CommandUsage main_usage;

/* Terminated by a row whose name is nullptr. */
extern const CommandUsage usage_table[];

/* Returns nullptr if there is no subcommand `name`. */
const CommandUsage *usage_find_command(const char *name);

void usage_print_help(void);
