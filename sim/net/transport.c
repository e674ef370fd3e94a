#include "sim/net/transport.h"

#include "sim/net/internode_transfer.h"
#include "sim/net/order.h"
#include "sim/net/wireup/wireup.h"

static bool is_same_node(const Context *from, const Context *to)
{
    return from->net_node == to->net_node;
}

size_t transport_get_eager_limit(const Context *from, const Context *to)
{
    const NodeParams *params = from->costs->params;
    return is_same_node(from, to) ? params->shm.eager_limit_bytes : params->mpi.eager_limit_bytes;
}

static Distance get_core_distance(const Context *from, const Context *to)
{
    return topology_get_distance(from->net_node->node->topology, from->core, to->core);
}

static Picoseconds compute_shm_latency(const Packet *packet)
{
    const Context *from = packet->from, *to = packet->to;
    const ShmParams *shm = &from->costs->params->shm;
    const Picoseconds latency_ps =
        from == to
            ? 0
            : shm->latency_ps + distance_get_latency(&shm->distance, get_core_distance(from, to));
    return packet->factors ? scale_duration(latency_ps, packet->factors->values[COST_SHM])
                           : latency_ps;
}

static Picoseconds compute_shm_copy_time(const Context *from, const Context *to,
                                         const MessageCosts *costs)
{
    return get_core_distance(from, to) == DISTANCE_NODE
               ? scale_duration(costs->shm_copy_ps,
                                from->costs->params->shm.distance.package_slowdown)
               : costs->shm_copy_ps;
}

/* If `packet` is ordered, raises `time_ps` to at least `*ready_ps`, the time of the context's
 * previous ordered packet, and updates `*ready_ps`. Returns the resulting time. */
static Picoseconds enforce_send_order(const Packet *packet, Picoseconds *ready_ps,
                                      Picoseconds time_ps)
{
    if (packet->order_key)
        time_ps = *ready_ps = MAX(time_ps, *ready_ps);
    return time_ps;
}

static void send_by_shm(Packet *packet, Picoseconds time_ps, Picoseconds copy_ps)
{
    Context *from = packet->from;
    time_ps += wireup_ensure_connection(from, packet->to, time_ps);
    time_ps = enforce_send_order(packet, &from->shm_ready_ps, time_ps) + copy_ps;
    enforce_send_order(packet, &from->shm_ready_ps, time_ps);
    order_register_packet(packet, false);
    packet_post_event(packet, order_deliver_packet, time_ps + compute_shm_latency(packet));
}

static void send_by_nic(Packet *packet, Picoseconds time_ps, Picoseconds delay_ps)
{
    Context *from = packet->from;
    time_ps +=
        wireup_ensure_connection(from, packet->to, time_ps) + delay_ps + from->nic_latency_ps;
    internode_transfer_start(packet, enforce_send_order(packet, &from->nic_ready_ps, time_ps));
}

Picoseconds transport_send_packet(Packet *packet, Thread *thread, Picoseconds time_ps)
{
    Context *from = packet->from;
    const MessageCosts *costs = packet_get_costs(packet, from);
    if (is_same_node(from, packet->to)) {
        time_ps =
            context_charge_time(from, thread, time_ps, costs->shm_overhead_ps + costs->shm_copy_ps);
        send_by_shm(packet, time_ps, 0);
    } else {
        time_ps = context_charge_time(
            from, thread, time_ps, nic_compute_send_overhead(&from->port->nic.contention, costs));
        send_by_nic(packet, time_ps, costs->delay_ps);
    }
    return time_ps;
}

/* The bandwidth of the receiver's NUMA node limits the number of concurrent copies. */
static void start_copy(Event *event)
{
    Packet *packet = PACKET_FROM_EVENT(event);
    const Context *to = packet->to;
    const Node *node = to->net_node->node;
    const MessageCosts *costs = packet_get_costs(packet, to);
    const Picoseconds occupancy_ps =
        scale_duration(costs->shm_copy_ps, 1 / node->params->saturating_core_count);
    FifoResource *memory = &to->net_node->numa_memories[node->topology->cores[to->core].numa];
    const Picoseconds wait_ps =
        fifo_reserve_time(memory, engine_get_time(), occupancy_ps) - engine_get_time();
    send_by_shm(packet, engine_get_time(),
                MAX(compute_shm_copy_time(packet->from, to, costs), wait_ps + occupancy_ps));
}

/* A receiver copies one long message at a time out of its senders' memory. */
static void enqueue_copy(Event *event)
{
    Packet *packet = PACKET_FROM_EVENT(event);
    Context *to = packet->to;
    const Picoseconds copy_ps =
        compute_shm_copy_time(packet->from, to, packet_get_costs(packet, to));
    packet_post_event(packet, start_copy,
                      fifo_reserve_time(&to->copy_queue, engine_get_time(), copy_ps));
}

void transport_start_dma(Packet *packet, Picoseconds time_ps)
{
    const Context *from = packet->from, *to = packet->to;
    const MessageCosts *costs = packet_get_costs(packet, from);
    if (!is_same_node(from, to))
        send_by_nic(packet, time_ps, costs->delay_ps);
    else if (packet->order_key || packet->size_bytes == 0)
        send_by_shm(packet, time_ps, compute_shm_copy_time(from, to, costs));
    else
        packet_post_event(packet, enqueue_copy, time_ps);
}

Picoseconds transport_compute_receive_cost(const Packet *packet, const Context *to,
                                           size_t size_bytes)
{
    const Context *from = packet->from;
    const MessageCosts *costs = cost_cache_lookup(to->costs, size_bytes, packet->factors);
    if (!is_same_node(from, to))
        return nic_compute_receive_overhead(&to->port->nic.contention, costs);
    const bool is_already_copied = size_bytes > to->costs->params->shm.eager_limit_bytes;
    return costs->shm_overhead_ps +
           (is_already_copied ? 0 : compute_shm_copy_time(from, to, costs));
}

Picoseconds transport_compute_ack_time(const Packet *packet)
{
    const Context *from = packet->to, *to = packet->from;
    if (is_same_node(from, to))
        return 0;
    return cost_cache_lookup(from->costs, 0, nullptr)->delay_ps +
           net_node_get_route(from->net_node, to->net_node)->latency_ps + to->nic_latency_ps;
}
