/* Draws the runs, fits and intervals of a projection document. */
#pragma once

#include "sim/results/result.h"

void projection_charts_append(GString *html, const json_t *document);
