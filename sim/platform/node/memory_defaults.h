/* Defaults for the cache and memory properties that depend on a node's topology. */
#pragma once

#include "sim/platform/node/node_type.h"

/* Sets those of node/l3-cache, node/l3-bandwidth and node/memory-bandwidth that are unset. The
 * topology of `node_type` must have been read and its settings parsed. */
void memory_defaults_apply(NodeType *node_type);

/* Extends each bandwidth table of `params` down to one core. A single value becomes a table that
 * rises at a typical core's bandwidth until it reaches that value. */
void memory_defaults_complete_tables(MemorySystemParams *params);
