/* A node's hwloc topology, flattened into tables. Cores, caches, NUMA nodes and packages are
 * numbered from 0 in hwloc's logical order; NUMA nodes without cores are omitted. */
#pragma once

#include <glib.h>
#include <stdint.h>

#include "sim/base/int_range.h"

static constexpr int MAX_NODE_CORES = 4096;
static constexpr int MAX_NODE_NICS = 256;

typedef struct {
    int l3, numa, package;
} CoreLocation;

typedef struct Topology {
    int core_count, numa_count, package_count, nic_count;
    CoreLocation *cores;
    IntRange *numas, *packages; /* the core range of each NUMA node and package */
    IntRange *nics;             /* the range of local cores of each NIC */
    uint64_t ram_bytes;         /* 0 if unspecified */
    uint64_t l2_bytes;          /* per core; 0 if unspecified */
    int64_t l3_bytes;           /* per L3 cache; 0 if there is none, -1 if unspecified */
    char *synthetic;            /* a file's topology as a synthetic string; nullptr if irregular */
} Topology;

/* The smallest topology level that contains two cores, or a core and a NIC. */
typedef enum {
    DISTANCE_L3,
    DISTANCE_NUMA,
    DISTANCE_PACKAGE,
    DISTANCE_NODE,
    DISTANCE_COUNT
} Distance;

/* Returns a topology with one package, NUMA node and L3 cache, and no NIC. The package and NUMA
 * tables have a capacity of `core_count` entries. */
Topology *topology_new_flat(int core_count);

void topology_free(Topology *topology);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Topology, topology_free)

/* Returns the number of cores that share the L3 cache of core 0. */
int topology_count_l3_cores(const Topology *topology);

/* Sets `nic_count` NICs, assigned round-robin to `numas` if `numa_count` is positive, else to the
 * locations of the NICs that hwloc found, else distributed evenly over the NUMA nodes. */
void topology_set_nics(Topology *topology, int nic_count, const int *numas, int numa_count);

static inline Distance topology_get_distance(const Topology *topology, int core, int other_core)
{
    const CoreLocation *a = &topology->cores[core];
    const CoreLocation *b = &topology->cores[other_core];
    if (a->numa == b->numa && a->package == b->package)
        return a->l3 == b->l3 ? DISTANCE_L3 : DISTANCE_NUMA;
    return a->package == b->package ? DISTANCE_PACKAGE : DISTANCE_NODE;
}

/* Returns the distance from `core` to `nic`. The minimum is DISTANCE_NUMA, for a local core. */
static inline Distance topology_get_nic_distance(const Topology *topology, int core, int nic)
{
    const IntRange local_cores = topology->nics[nic];
    if (int_range_contains(local_cores, core))
        return DISTANCE_NUMA;
    return MAX(DISTANCE_PACKAGE, topology_get_distance(topology, core, local_cores.first));
}
