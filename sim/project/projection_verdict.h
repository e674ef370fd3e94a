/* Describes in prose which split to use at each target, and where that changes. */
#pragma once

#include "sim/results/result.h"

/* Ranks the points of the projection `document`, and adds its "verdict" and "notes". `advice` is
 * the sweep that would support the points that `runs` do not. */
void projection_verdict_add(json_t *document, const json_t *runs, const char *advice);
