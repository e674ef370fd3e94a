/* The caches and main memory of a node. */
#pragma once

#include "models/cost/curve.h"

/* Returns the total STREAM Triad bandwidth, in bytes per second, of `active_cores` cores of one
 * NUMA node. `bandwidth` is the l3_bandwidth or memory_bandwidth of a MemorySystemParams. */
double memory_system_get_bandwidth(const Curve *bandwidth, int active_cores);
