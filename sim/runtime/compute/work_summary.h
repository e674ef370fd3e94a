/* Describes a compute interval without reference to the simulated node, so that it can be charged
 * on another platform without running the program. */
#pragma once

#include "models/compute/reuse_stack.h"
#include "sim/runtime/compute/work_sampler.h"

/* The traffic of one site that has the same working set and the same home. */
typedef struct {
    uint32_t site_index;
    uint32_t home_thread; /* the index of the thread that first touched the memory */
    /* The reuse distances in a private and in a shared cache, on a logarithmic scale. */
    uint32_t private_distance, shared_distance;
    double bytes;
} TrafficClass;

typedef struct {
    int64_t work;
    double siteless_ns, timed_ns; /* host time of counted code without a site, and of other code */
    int64_t fault_count;
    GArray *site_ns; /* of double: the host's core time of each site */
    GArray *traffic; /* of TrafficClass */
} WorkSummary;

/* While this is set, the cache model also resolves the reuse distances that are irrelevant to the
 * simulated node's caches, and reports its traffic to work_summary_add_traffic(). */
extern bool work_summary_is_enabled;

/* Returns the one WorkSummary, emptied. */
WorkSummary *work_summary_reset(void);

/* Adds `bytes` that `site` has moved in the current visit of `entry`. */
void work_summary_add_traffic(const CodeSite *site, const ChunkEntry *entry, float bytes);

/* Returns the index of the thread that first touched `chunk` of the process of `thread`, which is
 * `thread` itself if `is_first_touch` is set. */
int work_summary_get_home_thread(const Thread *thread, uint64_t chunk, bool is_first_touch);

/* Summarizes the `interval` of `thread` that sampler_end_interval() has just ended. The summary is
 * valid until the next call. */
const WorkSummary *work_summary_take(const Thread *thread, const ComputeInterval *interval);

/* Returns the interval that `summary` describes on the node of the running `thread`, for
 * compute_charge_interval(). `threads` holds the threads of its process by index, including every
 * home thread. */
ComputeInterval work_summary_restore(Thread *thread, const WorkSummary *summary,
                                     Thread *const *threads);
