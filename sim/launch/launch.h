/* Parses the programs of a command line: PROGRAM [ARG...] [: -n N PROGRAM [ARG...]]... */
#pragma once

#include <glib.h>

#include "sim/config/config.h"

/* Sets config->apps, whose arguments point into `operands`. With several programs, the process
 * count of `config` changes from that of the first program to the total. */
bool launch_parse_programs(char *const *operands, RunConfig *config, GError **error);

void launch_clear_programs(RunConfig *config);

bool launch_check_algorithms(const RunConfig *config, GError **error);

/* Returns the paths of the programs in `operands`; the caller frees the vector. Returns nullptr and
 * sets `error` unless every program is a script or was built by epsim-cc. */
GStrv launch_find_programs(char *const *operands, GError **error);
