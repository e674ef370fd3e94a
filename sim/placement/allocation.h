/* Selects the hosts of a run and the process count of each. The cost is independent of the host
 * count, and nothing is printed. */
#pragma once

#include "sim/platform/platform.h"

/* Consecutive hosts of one group with the same number of processes. */
typedef struct {
    const HostGroup *group;
    IntRange host_indexes;
    int ppn;           /* processes per host */
    const char *alias; /* the host file's name for the range's single host, or nullptr */
} NodeRange;

/* Returns the name of host `host_index` in `node_range`. The caller frees the string. */
char *node_range_format_name(const NodeRange *node_range, int host_index);

typedef struct {
    GArray *node_ranges; /* of NodeRange, in order of node index */
    /* Of SlotRun: the order in which ranks take the nodes; nullptr if --map-by determines it. */
    GArray *slot_runs;
    /* Of the first node with the maximum process count, config->ppn. Owned by the platform. */
    const NodeParams *params;
    /* The range with the most threads per core, if that ratio exceeds 1; otherwise nullptr. */
    const NodeRange *oversubscribed_range;
} Allocation;

/* Resolves the unspecified node, ppn, process and thread counts of `config`. Returns nullptr with
 * `error` set if the counts are inconsistent, or if `platform` lacks the hosts or the routes
 * between them. */
Allocation *allocation_resolve(const Platform *platform, RunConfig *config, GError **error);

void allocation_free(Allocation *allocation);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Allocation, allocation_free)
