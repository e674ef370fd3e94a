/* The static charts and tables of a run's page. The page's script draws the others. */
#pragma once

#include "traces/analysis/summary.h"

/* Draws nothing if the run's `result` has no profile. */
void chart_draw_profile(const json_t *result, FILE *page);

void chart_draw_matrix(const TraceSummary *summary, FILE *page);
