/* Divides a sweep into one sweep per node count. */
#pragma once

#include "sim/results/result.h"

/* Returns a new array of sweep documents by ascending node count, each with its own ranking and
 * verdict. The array is empty unless `document` is a sweep with a node-count axis. */
json_t *node_views_split_sweep(const json_t *document);
