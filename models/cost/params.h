/* The parameters of one node type and its MPI stack. Curve values are in seconds, bytes per second
 * or messages per second. */
#pragma once

#include <stdint.h>

#include "models/cost/curve.h"
#include "models/cost/storage.h"
#include "sim/config/config.h"

/* The added cost of distance within a node. Only the outermost boundary crossed applies. */
typedef struct {
    Picoseconds l3_latency_ps, numa_latency_ps, package_latency_ps;
    double package_slowdown; /* multiplies a message's transfer time */
} DistanceParams;

typedef struct {
    int count;                      /* nic/count */
    int context_count;              /* nic/contexts: hardware contexts per NIC */
    bool share_contexts;            /* nic/share-contexts: allow sharing when exhausted */
    Curve message_rate;             /* nic/message-rate */
    Curve bandwidth;                /* nic/bandwidth */
    Curve context_bandwidth;        /* nic/context-bandwidth */
    Curve context_rate;             /* nic/context-message-rate */
    Curve latency;                  /* nic/latency: a send delay that occupies no resource */
    Curve contention;               /* nic/crowding: rate divisor, by active contexts */
    int connection_cache_size;      /* nic/connection-cache: entries; 0 for no limit */
    Picoseconds connection_miss_ps; /* nic/connection-miss: fetching a connection's state */
    DistanceParams distance;        /* nic/cross-... */
} NicParams;

/* The communicators that --context-per communicator gives a context of their own. */
typedef enum { CONTEXT_COMMS_BLOCKING_INTRA = 1, CONTEXT_COMMS_ALL } ContextCommunicators;

typedef struct {
    Curve send_overhead;         /* mpi/send-overhead */
    Curve recv_overhead;         /* mpi/recv-overhead */
    uint64_t eager_limit_bytes;  /* mpi/eager-limit: the largest eager message */
    Picoseconds lock_handoff_ps; /* mpi/lock-handoff */
    Picoseconds lock_waiter_ps;  /* mpi/lock-waiter: hand-off cost per extra waiter */
    Curve contention;            /* mpi/crowding: overhead factor, by active contexts */
    Curve contended_overhead;    /* mpi/crowded-overhead: per send under contention */
    Picoseconds match_cost_ps;   /* mpi/match-cost: per queue entry traversed */
    Picoseconds poll_cost_ps;    /* mpi/poll-cost: per unsuccessful test or probe */
    Curve reduce_bandwidth;      /* mpi/reduce-bandwidth: of reduction operations */
    Wiring wiring;               /* mpi/wiring, or --wiring */
    bool async_progress;         /* mpi/async-progress */
    Picoseconds init_time_ps;    /* mpi/init-time: a process's first init */
    Picoseconds connect_time_ps; /* mpi/connect-time: setting up one connection */
    Picoseconds address_time_ps; /* mpi/address-time: resolving one address */
    Picoseconds lookup_time_ps;  /* mpi/lookup-time: a process set or name query */
    Picoseconds spawn_time_ps;   /* mpi/spawn-time */

    int library, measured_library; /* mpi/library, mpi/measured-library: 0, or 1 + an index into
                                      library_names */
    char *collective_rules;        /* mpi/collectives; may be nullptr */
    char *measured_rules;          /* mpi/measured-collectives; may be nullptr */
    Curve alltoall_congestion;     /* link/alltoall-congestion: transfer factor, by node count */
    Curve collective_jitter;       /* mpi/collective-jitter: overhead factor, by node count */
    Curve result_bandwidth;        /* mpi/allgather-bandwidth */
    Picoseconds block_ps;          /* mpi/block-cost */
    int context_limit;             /* mpi/context-limit: per process; 0 if unknown */
    ContextCommunicators context_communicators; /* mpi/context-communicators */
    Picoseconds thread_multiple_ps;             /* mpi/thread-multiple-cost: per lock acquisition */
    double multi_context_slowdown;              /* mpi/multi-context-slowdown */
} MpiStackParams;

typedef struct {
    Picoseconds latency_ps;     /* shm/latency */
    Curve bandwidth;            /* shm/bandwidth */
    uint64_t eager_limit_bytes; /* shm/eager-limit */
    Curve overhead;             /* shm/overhead: per end; defaults to MPI's at 0 bytes */
    DistanceParams distance;    /* shm/cross-... */
} ShmParams;

/* The memory cost of one instance of each resource. */
typedef struct {
    uint64_t process_bytes, context_bytes, connection_bytes, address_bytes,
        shm_pair_bytes; /* memory/... */
    int profile;        /* memory/profile: 0, or 1 + an index into memory_profile_names */
} MemoryParams;

/* The bandwidths are those that STREAM Triad reports without non-temporal stores, by the number of
 * active cores in one NUMA node. Each table begins at one core. */
typedef struct {
    uint64_t l2_bytes;         /* node/l2-cache: per core */
    uint64_t l3_bytes;         /* node/l3-cache: per L3 cache of the topology; may be 0 */
    Curve l3_bandwidth;        /* node/l3-bandwidth */
    Curve memory_bandwidth;    /* node/memory-bandwidth */
    double remote_slowdown;    /* node/remote-slowdown: of memory in another package */
    Picoseconds page_fault_ps; /* node/page-fault-time: per 4 KiB first touched */
} MemorySystemParams;

typedef struct {
    int core_count;
    uint64_t ram_bytes;           /* node/memory */
    double saturating_core_count; /* node/saturating-cores: per NUMA node */
    MemorySystemParams memory_system;
    NicParams nic;
    MpiStackParams mpi;
    ShmParams shm;
    StorageParams storage;
    MemoryParams memory;
} NodeParams;
