/* The summary that `epsim run` prints after the program has ended. */
#pragma once

#include <stdio.h>

#include "sim/results/result.h"

void summary_print(const json_t *result, FILE *stream);

/* Returns the summary's line on the peak memory of the run `result`. The caller frees the string.
 */
char *summary_format_memory(const json_t *result);
