/* The lines of a summary that describe a profile. */
#pragma once

#include <stdio.h>

#include "sim/results/result.h"

/* Prints nothing if `result` has no profile. */
void profile_print_summary(const json_t *result, FILE *stream);

/* Returns "[CALL] in FUNCTION at FILE:LINE" for a `site` of a profile. The caller frees it. */
char *profile_format_site(const json_t *site);
