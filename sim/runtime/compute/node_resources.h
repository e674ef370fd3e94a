/* The cores, caches and memory bandwidth of each simulated node, and the threads that use them. */
#pragma once

#include "models/compute/reuse_stack.h"
#include "sim/runtime/compute/code_site.h"
#include "sim/runtime/compute/fair_share.h"
#include "sim/runtime/thread.h"

/* Contention that costs less than this factor is charged without simulating it. */
static constexpr double NEGLIGIBLE_SLOWDOWN = 1.05;

/* Computation that is ready to be charged. Times are on the simulated core. */
typedef struct {
    double core_ps;       /* code that no memory contention can slow down */
    double overlapped_ps; /* core time of one loop equivalent to those with the traffic below */
    double l3_bytes, memory_bytes;
    double memory_bound_ps; /* under --memory-bound: time that needs one core's bandwidth */
} ComputeLoad;

/* The compute state of one thread, created on first use and never freed. */
typedef struct ThreadCompute {
    int core;
    int numa, l3, package; /* of `core` */
    ReuseStack reuse_stack;
    ComputeLoad deferred_load; /* too short to be worth an event so far */
    float *numa_bytes;         /* the memory traffic since the last charge, by home NUMA node */
    ShareRequest request;
} ThreadCompute;

/* The time per byte of traffic for one thread, alone and while all other threads compete. */
typedef struct {
    double l3_ps, memory_ps, contended_l3_ps, contended_memory_ps;
    double local_memory_ps; /* while only the threads of its own NUMA node compete */
} TrafficCosts;

ThreadCompute *thread_get_compute(Thread *thread);

/* Returns the index, within its node, of the core that `thread` runs on. */
int node_get_thread_core(const Thread *thread);

/* Moves the live `thread` to one of `cores`, a non-empty array of int core indices. */
void node_bind_thread(Thread *thread, const GArray *cores);

/* Adds `delta` to the threads that compete for the resources of the core of `thread`. */
void node_add_contender(const Thread *thread, int delta);

/* Returns true if the node of `thread` has more competing threads than cores. */
bool node_is_oversubscribed(const Thread *thread);

CacheCapacity node_get_cache_capacity(Thread *thread);
TrafficCosts node_get_traffic_costs(Thread *thread);

/* Adds `traffic` of `thread`, to memory in the NUMA node `home_numa`, to `site`. */
void node_add_site_traffic(Thread *thread, CodeSite *site, CacheTraffic traffic, int home_numa);

/* Executes `load` on the running `thread` from its clock on, blocking if other threads may compete,
 * and returns the completion time. Loads that are very short are accumulated and run together. */
Picoseconds node_execute_load(Thread *thread, const ComputeLoad *load);

/* Withdraws any pending load of `thread`, which is ending, and frees its cache state. */
void node_release_thread(Thread *thread);
