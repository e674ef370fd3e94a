/* Carries the memory stalls of a run over to another working set, through the node's caches. */
#pragma once

#include "models/cost/params.h"
#include "models/scaling/model.h"

/* The threads that share a node's memory system. */
typedef struct {
    const MemorySystemParams *params;
    double l3_thread_count, numa_thread_count; /* per L3 cache and per NUMA node */
} CacheSharing;

typedef struct {
    double working_set_bytes; /* per thread */
    double slowdown;          /* the compute time over the core time; at least 1 */
    double miss_bytes_per_s;  /* the traffic beyond L2, per second of core time */
} CacheSample;

/* Returns the slowdown of the code of `sample` with `working_set_bytes` per thread. */
Estimate cache_pressure_predict_slowdown(const CacheSharing *sharing, const CacheSample *sample,
                                         double working_set_bytes);
