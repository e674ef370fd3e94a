/* Describes in prose which point of each comparison group of a sweep is best, and why. */
#pragma once

#include "sim/results/result.h"

/* Annotates the points of the sweep `document` with their ranking and adds its "verdict". */
void verdict_add_to_document(json_t *document);
