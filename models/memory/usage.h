/* A node's memory usage by category, and closed-form predictions for a job of any size. */
#pragma once

#include "models/cost/params.h"

typedef enum {
    MEMORY_APPLICATION,
    MEMORY_PROCESSES,
    MEMORY_CONTEXTS,
    MEMORY_CONNECTIONS,
    MEMORY_ADDRESSES,
    MEMORY_SHARED,
    MEMORY_MPI_OBJECTS,
    MEMORY_UNEXPECTED,
    MEMORY_CATEGORY_COUNT,
} MemoryCategory;

/* Returns the key of `category` in the JSON results. */
const char *memory_category_get_name(MemoryCategory category);

/* An integer that is exact up to 2^64, and above that rounds instead of overflowing. */
typedef long double LargeCount;

/* The memory usage of one node at its peak. */
typedef struct {
    LargeCount bytes[MEMORY_CATEGORY_COUNT];
    LargeCount peak_bytes;           /* the sum of `bytes` */
    LargeCount connectionless_bytes; /* the peak under connectionless wiring */
    LargeCount full_bytes;           /* the peak under full wiring */
    LargeCount untouched_bytes;      /* the part of `peak_bytes` that is never resident */
    LargeCount connection_count;     /* the maximum at any time */
    uint64_t ram_bytes;
    Wiring wiring; /* never WIRING_AUTO */
    bool fits;     /* whether `peak_bytes` less `untouched_bytes` fits in `ram_bytes` */
} MemoryUsage;

/* The contexts and nodes that one process must be able to reach, including its own. */
typedef struct {
    int64_t process_context_count, node_context_count, total_context_count;
    int64_t node_count;
} PeerCounts;

/* The resources that one process allocates to reach its peers. */
typedef struct {
    LargeCount connection_count, address_count, shm_pair_count;
} ConnectionCounts;

/* UCX prefers a connectionless transport (DC or UD) to RC in a job with more ranks. */
static constexpr int MAX_CONNECTED_CONTEXT_COUNT = 256;

/* Returns `wiring`, or for WIRING_AUTO the wiring of a process that must reach `peers`. */
Wiring memory_resolve_wiring(Wiring wiring, const PeerCounts *peers);

/* Returns the resources that `wiring` allocates at start-up to reach `peers`. On-demand wiring
 * allocates its connections and addresses later. */
ConnectionCounts memory_count_connections(Wiring wiring, const PeerCounts *peers);

/* The program's own memory demand at one scale. */
typedef struct {
    double process_bytes, thread_bytes; /* application memory per process and per thread */
    double unexpected_bytes;            /* unexpected messages per process */
    double object_bytes;                /* MPI objects per process */
    double untouched_fraction;          /* of the application memory, from 0 to 1 */
    double peer_count;                  /* off-node peer contexts per context; negative for all */
} MemoryDemand;

/* A job with block placement: every node except the last has `processes_per_node` processes. */
typedef struct {
    int64_t process_count;
    int processes_per_node, thread_count;
    int endpoint_count; /* per process, each with a context; 0 counts as 1 */
    MemoryDemand demand;
} MemoryScenario;

/* Returns the usage of the node with the most processes, under node->mpi.wiring. */
MemoryUsage memory_predict_usage(const NodeParams *node, const MemoryScenario *scenario);

static constexpr int MEMORY_MAX_NODE_COUNT = 1000000000;

/* Returns the largest number of fully populated nodes at which `scenario` fits in memory, ignoring
 * scenario->process_count. The result is 0 if a single node does not fit, and at most
 * MEMORY_MAX_NODE_COUNT. */
int64_t memory_find_max_nodes(const NodeParams *node, const MemoryScenario *scenario);
