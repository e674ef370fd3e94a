/* Per-node network state: the node's NICs and a cache of its routes. */
#pragma once

#include "models/cost/nic.h"
#include "sim/runtime/process.h"

/* One NIC of a node. With striping, a single port represents all NICs of the node. */
typedef struct {
    Nic nic;
    TraceId trace;
    int link_divisor;    /* if not 0, the port's bandwidth is its link's divided by this value */
    GPtrArray *contexts; /* the contexts open on this port */
} NicPort;

static constexpr int ROUTE_CACHE_BITS = 6;

typedef struct NetNode {
    Simulation *simulation;
    const Node *node;
    CostCache *costs;
    bool uses_flow_model;       /* the run uses the `flow` model */
    unsigned route_cache_index; /* this node's index in other nodes' `route_cache` */
    int port_count;
    NicPort *ports;
    FifoResource *numa_memories; /* the bandwidth of each NUMA node, for long copies */
    struct {
        const struct NetNode *to;
        const Route *route;
    } route_cache[1 << ROUTE_CACHE_BITS];
} NetNode;

/* Returns the network state of `node`, creating it on first use. */
NetNode *net_get_node(Simulation *simulation, const Node *node);

/* Returns the port that the run's NIC selection policy assigns to context `context_index` of the
 * process with `binding`. `core` is the core that uses the context. */
NicPort *net_node_choose_port(NetNode *net_node, const ProcessBinding *binding, int context_index,
                              int core);

/* Returns the distance from `core` to `port`; with striping, to the farthest NIC. */
Distance net_node_get_port_distance(const NetNode *net_node, const NicPort *port, int core);

static inline Picoseconds distance_get_latency(const DistanceParams *distance_params,
                                               Distance distance)
{
    switch (distance) {
    case DISTANCE_NUMA:
        return distance_params->l3_latency_ps;
    case DISTANCE_PACKAGE:
        return distance_params->numa_latency_ps;
    case DISTANCE_NODE:
        return distance_params->package_latency_ps;
    default:
        return 0;
    }
}

/* Returns a context id that is unique in the run, counting from 0. */
int net_node_allocate_context_id(const NetNode *net_node);

static inline const Route *net_node_get_route(NetNode *from, const NetNode *to)
{
    if (G_UNLIKELY(from->route_cache[to->route_cache_index].to != to)) {
        from->route_cache[to->route_cache_index].to = to;
        from->route_cache[to->route_cache_index].route =
            fabric_get_route(from->node->host, to->node->host);
    }
    return from->route_cache[to->route_cache_index].route;
}
