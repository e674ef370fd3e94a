#include "models/memory/usage.h"

#include <math.h>
#include <stdckdint.h>

const char *memory_category_get_name(MemoryCategory category)
{
    static const char *const names[MEMORY_CATEGORY_COUNT] = {
        [MEMORY_APPLICATION] = "application", [MEMORY_PROCESSES] = "processes",
        [MEMORY_CONTEXTS] = "contexts",       [MEMORY_CONNECTIONS] = "connections",
        [MEMORY_ADDRESSES] = "addresses",     [MEMORY_SHARED] = "shared_memory",
        [MEMORY_MPI_OBJECTS] = "mpi_objects", [MEMORY_UNEXPECTED] = "unexpected",
    };
    return names[category];
}

Wiring memory_resolve_wiring(Wiring wiring, const PeerCounts *peers)
{
    if (wiring != WIRING_AUTO)
        return wiring;
    return peers->total_context_count > MAX_CONNECTED_CONTEXT_COUNT ? WIRING_CONNECTIONLESS
                                                                    : WIRING_ON_DEMAND;
}

ConnectionCounts memory_count_connections(Wiring wiring, const PeerCounts *peers)
{
    wiring = memory_resolve_wiring(wiring, peers);
    const LargeCount process_context_count = peers->process_context_count;
    ConnectionCounts counts = {
        .address_count = wiring == WIRING_ON_DEMAND ? 0 : peers->total_context_count,
        .shm_pair_count =
            process_context_count * (peers->node_context_count - peers->process_context_count),
    };
    if (wiring == WIRING_FULL || wiring == WIRING_PLATFORM_DEFAULT)
        counts.connection_count =
            process_context_count * (peers->total_context_count - peers->node_context_count);
    else if (wiring == WIRING_PER_NODE)
        counts.connection_count = process_context_count * (peers->node_count - 1);
    return counts;
}

/* Assumes the worst case, in which no two contexts of the process have a peer in common. */
static void add_on_demand_connections(ConnectionCounts *counts, const PeerCounts *peers,
                                      double peer_count)
{
    const LargeCount remote_context_count = peers->total_context_count - peers->node_context_count;
    counts->connection_count =
        peers->process_context_count *
        (peer_count < 0 ? remote_context_count : fminl(peer_count, remote_context_count));
    counts->address_count = fminl(counts->connection_count, remote_context_count);
}

MemoryUsage memory_predict_usage(const NodeParams *node, const MemoryScenario *scenario)
{
    const int64_t context_count = scenario->endpoint_count > 1 ? scenario->endpoint_count : 1;
    const int64_t local_process_count = scenario->process_count < scenario->processes_per_node
                                            ? scenario->process_count
                                            : scenario->processes_per_node;
    int64_t total_context_count;
    if (ckd_mul(&total_context_count, scenario->process_count, context_count))
        total_context_count = INT64_MAX;
    const PeerCounts peers = {
        .process_context_count = context_count,
        .node_context_count = local_process_count * context_count,
        .total_context_count = total_context_count,
        .node_count = (scenario->process_count + scenario->processes_per_node - 1) /
                      scenario->processes_per_node,
    };
    const MemoryDemand *demand = &scenario->demand;
    const Wiring wiring = memory_resolve_wiring(node->mpi.wiring, &peers);
    ConnectionCounts counts = memory_count_connections(wiring, &peers);
    if (wiring == WIRING_ON_DEMAND)
        add_on_demand_connections(&counts, &peers, demand->peer_count);

    const MemoryParams *unit_costs = &node->memory;
    const LargeCount process_count = local_process_count;
    MemoryUsage usage = { .connection_count = roundl(process_count * counts.connection_count),
                          .ram_bytes = node->ram_bytes,
                          .wiring = wiring };
    usage.bytes[MEMORY_APPLICATION] =
        roundl(process_count *
               (demand->process_bytes + (LargeCount)scenario->thread_count * demand->thread_bytes));
    usage.bytes[MEMORY_PROCESSES] = process_count * unit_costs->process_bytes;
    usage.bytes[MEMORY_CONTEXTS] = process_count * context_count * unit_costs->context_bytes;
    usage.bytes[MEMORY_CONNECTIONS] = usage.connection_count * unit_costs->connection_bytes;
    usage.bytes[MEMORY_ADDRESSES] =
        roundl(process_count * counts.address_count) * unit_costs->address_bytes;
    usage.bytes[MEMORY_SHARED] = process_count * counts.shm_pair_count * unit_costs->shm_pair_bytes;
    usage.bytes[MEMORY_MPI_OBJECTS] = roundl(process_count * demand->object_bytes);
    usage.bytes[MEMORY_UNEXPECTED] = roundl(process_count * demand->unexpected_bytes);

    for (MemoryCategory category = 0; category < MEMORY_CATEGORY_COUNT; category++) {
        usage.peak_bytes += usage.bytes[category];
        if (category != MEMORY_CONNECTIONS && category != MEMORY_ADDRESSES)
            usage.connectionless_bytes += usage.bytes[category];
    }
    usage.connectionless_bytes +=
        process_count * peers.total_context_count * unit_costs->address_bytes;
    usage.full_bytes = usage.connectionless_bytes +
                       process_count * unit_costs->connection_bytes *
                           memory_count_connections(WIRING_FULL, &peers).connection_count;
    usage.untouched_bytes = roundl(usage.bytes[MEMORY_APPLICATION] * demand->untouched_fraction);
    usage.fits = usage.peak_bytes - usage.untouched_bytes <= node->ram_bytes;
    return usage;
}

int64_t memory_find_max_nodes(const NodeParams *node, const MemoryScenario *scenario)
{
    MemoryScenario candidate = *scenario;
    int64_t max_fitting = 0, min_exceeding = (int64_t)MEMORY_MAX_NODE_COUNT + 1;
    while (min_exceeding - max_fitting > 1) {
        const int64_t node_count = max_fitting + (min_exceeding - max_fitting) / 2;
        candidate.process_count = node_count * scenario->processes_per_node;
        if (memory_predict_usage(node, &candidate).fits)
            max_fitting = node_count;
        else
            min_exceeding = node_count;
    }
    return max_fitting;
}
