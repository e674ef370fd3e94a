/* States in prose the result of a memory document. */
#pragma once

#include "sim/results/result.h"

/* Returns a new array of sentences about the points with the highest node count: a summary, then
 * the memory, wiring and RAM of each point. */
json_t *memory_verdict_describe(const json_t *document);
