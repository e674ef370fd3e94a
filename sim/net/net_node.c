#include "sim/net/net_node.h"

#include "sim/engine/engine.h"

struct Net {
    GHashTable *nodes;       /* by Node */
    GHashTable *cost_caches; /* by NodeParams */
    int next_context_id;
};

DECLARE_ATTACHMENT(Simulation, struct Net, simulation_find_net, simulation_attach_net)
DEFINE_ATTACHMENT(Simulation, simulation_find_net)

static struct Net *get_net(Simulation *simulation)
{
    if (!simulation_find_net(simulation)) {
        simulation_attach_net(simulation, g_new0(struct Net, 1));
        simulation_find_net(simulation)->nodes = g_hash_table_new(nullptr, nullptr);
        simulation_find_net(simulation)->cost_caches = g_hash_table_new(nullptr, nullptr);
    }
    return simulation_find_net(simulation);
}

static CostCache *get_cost_cache(struct Net *net, const NodeParams *params, int stripe_count)
{
    CostCache *costs = g_hash_table_lookup(net->cost_caches, params);
    if (!costs) {
        costs = cost_cache_new(params, stripe_count);
        g_hash_table_insert(net->cost_caches, (void *)params, costs);
    }
    return costs;
}

static TraceId create_port_trace(const NetNode *net_node, int index, int stripe_count)
{
    const Simulation *simulation = net_node->simulation;
    if (!simulation->tracer)
        return 0;
    g_autofree char *name = stripe_count > 1 ? g_strdup_printf("NICs 0-%d", stripe_count - 1)
                                             : g_strdup_printf("NIC %d", index);
    return trace_create_container(simulation->tracer, TRACE_NIC,
                                  simulation->node_traces[net_node->node->index], name, -1,
                                  engine_get_time());
}

static NetNode *net_node_new(Simulation *simulation, const Node *node)
{
    const int nic_count = node->params->nic.count;
    const int stripe_count = simulation->config->nic_choice == NIC_STRIPED ? nic_count : 1;
    NetNode *net_node = g_new0(NetNode, 1);
    net_node->simulation = simulation;
    net_node->node = node;
    net_node->uses_flow_model = simulation->config->network == NETWORK_FLOW;
    net_node->costs = get_cost_cache(simulation_find_net(simulation), node->params, stripe_count);
    net_node->port_count = nic_count / stripe_count;
    net_node->ports = g_new0(NicPort, net_node->port_count);
    net_node->numa_memories = g_new0(FifoResource, node->topology->numa_count);
    /* Folding in the high bits maps both adjacent nodes and nodes a power of two apart to different
     * cache entries. */
    const unsigned index = node->index;
    net_node->route_cache_index =
        (index + index / (1 << ROUTE_CACHE_BITS) * 7) % (1 << ROUTE_CACHE_BITS);
    for (int i = 0; i < net_node->port_count; i++) {
        nic_init(&net_node->ports[i].nic, node->params, stripe_count);
        net_node->ports[i].trace = create_port_trace(net_node, i, stripe_count);
        if (net_node->port_count > 1 && node->params->nic.bandwidth.point_count == 0)
            net_node->ports[i].link_divisor = net_node->port_count;
        net_node->ports[i].contexts = g_ptr_array_new();
    }
    return net_node;
}

NetNode *net_get_node(Simulation *simulation, const Node *node)
{
    GHashTable *nodes = get_net(simulation)->nodes;
    NetNode *net_node = g_hash_table_lookup(nodes, node);
    if (!net_node) {
        net_node = net_node_new(simulation, node);
        g_hash_table_insert(nodes, (void *)node, net_node);
    }
    return net_node;
}

static int choose_nearest_port(const NetNode *net_node, int core, int round_robin_index)
{
    const Topology *topology = net_node->node->topology;
    g_autofree int *nearest = g_new(int, net_node->port_count);
    Distance min_distance = DISTANCE_COUNT;
    int nearest_count = 0;
    for (int nic = 0; nic < net_node->port_count; nic++) {
        const Distance distance = topology_get_nic_distance(topology, core, nic);
        if (distance < min_distance) {
            min_distance = distance;
            nearest_count = 0;
        }
        if (distance == min_distance)
            nearest[nearest_count++] = nic;
    }
    g_assert(nearest_count > 0);
    return nearest[round_robin_index % nearest_count];
}

NicPort *net_node_choose_port(NetNode *net_node, const ProcessBinding *binding, int context_index,
                              int core)
{
    const NicChoice choice = net_node->simulation->config->nic_choice;
    const int round_robin_index =
        (choice == NIC_BY_LOCAL_RANK ? binding->local_rank : binding->node_rank) + context_index;
    return &net_node->ports[choice == NIC_NEAREST
                                ? choose_nearest_port(net_node, core, round_robin_index)
                                : round_robin_index % net_node->port_count];
}

Distance net_node_get_port_distance(const NetNode *net_node, const NicPort *port, int core)
{
    const int first_nic = (int)(port - net_node->ports);
    Distance max_distance = DISTANCE_NUMA;
    for (int nic = first_nic; nic < first_nic + port->nic.stripe_count; nic++)
        max_distance =
            MAX(max_distance, topology_get_nic_distance(net_node->node->topology, core, nic));
    return max_distance;
}

int net_node_allocate_context_id(const NetNode *net_node)
{
    return simulation_find_net(net_node->simulation)->next_context_id++;
}
