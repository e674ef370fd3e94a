/* Proposes the sweep that would support a projection. */
#pragma once

#include "sim/results/result.h"

/* Returns `sweep_command` with more node counts than `runs` have, and with parameter values that
 * approach those of the targets in the projection `document`. The caller frees the string. */
char *sweep_advice_format(const char *sweep_command, const json_t *runs, const json_t *document);
