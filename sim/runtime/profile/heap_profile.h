/* The heap of each process at its peak, by allocation site, for --profile. */
#pragma once

#include "sim/runtime/profile/allocation_stack.h"

/* Both are called for the running thread. A release must precede that of `block` on the host. */
void heap_profile_add_block(const void *block, size_t size_bytes);
void heap_profile_remove_block(const void *block);

typedef struct {
    AllocationStack stack;
    int64_t peak_bytes;
    int64_t replicated_bytes; /* in blocks of which another process has an equal copy */
    int64_t shareable_bytes;  /* the replicated bytes less one copy */
} AllocationSite;

/* Returns a new array of AllocationSite, summed over the processes on the node `node_name`. The run
 * must have ended. */
GArray *heap_profile_collect_sites(Simulation *simulation, const char *node_name);
