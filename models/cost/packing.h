/* The time to pack or unpack a datatype: the longer of a loop over its blocks, and moving the cache
 * lines that are read and written, at the bandwidth of the smallest level of the memory system that
 * holds them. */
#pragma once

#include "models/cost/params.h"

/* The memory accesses of the typed side of a pack or unpack operation. */
typedef struct {
    double block_count;   /* contiguous blocks */
    double touched_bytes; /* in the cache lines that the blocks overlap */
} PackFootprint;

/* The cores that are assumed to pack at the same time, including the caller's. */
typedef struct {
    int per_l3, per_numa;
} PackConcurrency;

/* Returns the time for one core to move `packed_bytes` between `footprint` and a contiguous buffer,
 * in either direction. */
Picoseconds packing_compute_time(const MemorySystemParams *params, PackConcurrency concurrency,
                                 PackFootprint footprint, size_t packed_bytes);
