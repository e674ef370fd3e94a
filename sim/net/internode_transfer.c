/* Cut-through forwarding: a fragment's head advances as soon as a queue starts to serve the
 * fragment, and its tail follows at the rate of the slowest resource so far. Each queue is reserved
 * when the head arrives, so reservations are in time order. */
#include "sim/net/internode_transfer.h"

#include "sim/engine/flow.h"
#include "sim/net/order.h"

static constexpr size_t MIN_FRAGMENT_BYTES = 8 * 1024;
static constexpr size_t MAX_FRAGMENT_COUNT = 16;

static void handle_queue_arrival(Event *event);
static void handle_hop_arrival(Event *event);

static Picoseconds compute_fragment_time(const Packet *packet, Picoseconds message_time_ps)
{
    return G_LIKELY(packet->fragment_count == 1) ? message_time_ps
                                                 : message_time_ps / packet->fragment_count;
}

/* Returns how long the current fragment occupies `port`, which connects to the route at
 * `hop_index`. */
static Picoseconds compute_port_occupancy(const NicPort *port, const Packet *packet,
                                          const MessageCosts *costs, int hop_index)
{
    const Picoseconds duration_ps =
        compute_fragment_time(packet, nic_compute_occupancy(&port->nic.contention, costs));
    if (G_LIKELY(port->link_divisor == 0) || packet->route->hop_count == 0)
        return duration_ps;
    const double ps_per_byte =
        packet->route->hops[hop_index].link->ps_per_byte * port->link_divisor;
    return MAX(duration_ps, link_compute_transfer_time(packet->fragment_bytes, ps_per_byte));
}

/* Returns the time at which the fragment's head leaves `resource`. */
static Picoseconds traverse_resource(Packet *packet, FifoResource *resource, Picoseconds time_ps,
                                     Picoseconds duration_ps)
{
    const Picoseconds start_ps = fifo_reserve_time(resource, time_ps, duration_ps);
    packet->tail_ps = MAX(packet->tail_ps, start_ps + duration_ps);
    return start_ps;
}

/* For a fragment after the first, `time_ps` may be in the past. The fragment then uses the time
 * during which its queues were idle. */
static void schedule_head_arrival(Packet *packet, void (*handler)(Event *event),
                                  Picoseconds time_ps)
{
    packet->head_ps = time_ps;
    if (G_LIKELY(time_ps >= engine_get_time()))
        packet_post_event(packet, handler, time_ps);
    else
        handler(&packet->event);
}

/* Under the `flow` model, SimGrid's solver models the links and fragments traverse only the NICs.
 */
static bool uses_flow_model(const Packet *packet)
{
    return packet->pending_stage_count > 0;
}

static void complete_flow_stage(void *data)
{
    Packet *packet = data;
    if (--packet->pending_stage_count == 0)
        order_deliver_packet(&packet->event);
}

static void complete_nic_stage(Event *event)
{
    complete_flow_stage(PACKET_FROM_EVENT(event));
}

static Picoseconds get_last_hop_latency(const Packet *packet)
{
    const Route *route = packet->route;
    return route->hop_count && !uses_flow_model(packet)
               ? route->hops[route->hop_count - 1].latency_ps
               : route->latency_ps;
}

/* Times the next fragment to reach the last queue directly after the current fragment, by starting
 * it one route latency earlier. Long messages thus interleave on shared resources, and a single
 * message leaves no idle gaps. */
static void send_next_fragment(Packet *packet, Picoseconds head_ps, Picoseconds arrival_ps)
{
    const Route *route = packet->route;
    if (packet->remaining_fragment_count == 1)
        packet->fragment_bytes += packet_get_link_bytes(packet) % packet->fragment_count;
    packet->head_ps = route->has_fatpipe_bottleneck
                          ? arrival_ps - route->latency_ps
                          : head_ps - route->latency_ps + get_last_hop_latency(packet);
    packet_post_event(packet, handle_queue_arrival, MAX(packet->head_ps, engine_get_time()));
}

/* The receiving NIC serves the fragment from `service_start_ps`. */
static inline void finish_fragment(Packet *packet, Picoseconds service_start_ps)
{
    const Picoseconds arrival_ps =
        packet->tail_ps + get_last_hop_latency(packet) + packet->to->nic_latency_ps;
    if (G_UNLIKELY(--packet->remaining_fragment_count > 0))
        send_next_fragment(packet, service_start_ps, arrival_ps);
    else
        packet_post_event(packet,
                          uses_flow_model(packet) ? complete_nic_stage : order_deliver_packet,
                          MAX(arrival_ps, engine_get_time()));
}

/* A message's flow starts only when both NICs serve the message. If the messages queued behind it
 * shared the links in the meantime, all would arrive simultaneously and too late. */
static void start_flow(Event *event)
{
    Packet *packet = PACKET_FROM_EVENT(event);
    flow_start(packet->from->net_node->node->host, packet->to->net_node->node->host,
               MAX(packet_get_link_bytes(packet), 1), complete_flow_stage, packet);
    finish_fragment(packet, engine_get_time());
}

/* Reserves the receiving NIC before the last hop's latency instead of after, which saves an event.
 */
static void traverse_receiver_nic(Packet *packet, Picoseconds time_ps)
{
    const Context *to = packet->to;
    const Picoseconds duration_ps = compute_port_occupancy(
        to->port, packet, packet_get_costs(packet, to), packet->route->hop_count - 1);
    const Picoseconds start_ps =
        traverse_resource(packet, &to->port->nic.receive_queue, time_ps, duration_ps);
    if (G_UNLIKELY(packet->pending_stage_count == 2) &&
        packet->remaining_fragment_count == packet->fragment_count)
        packet_post_event(packet, start_flow, start_ps);
    else
        finish_fragment(packet, start_ps);
}

static void handle_node_arrival(Event *event)
{
    traverse_receiver_nic(PACKET_FROM_EVENT(event), PACKET_FROM_EVENT(event)->head_ps);
}

static void forward_to_node(Packet *packet, const FifoResource *upstream, Picoseconds time_ps)
{
    if (fifo_register_upstream(&packet->to->port->nic.receive_queue, upstream))
        traverse_receiver_nic(packet, time_ps);
    else
        schedule_head_arrival(packet, handle_node_arrival, time_ps);
}

static void traverse_hop(Packet *packet, Picoseconds time_ps)
{
    const RouteHop *hop = &packet->route->hops[packet->hop_index++];
    Link *link = hop->link;
    const Picoseconds start_ps =
        traverse_resource(packet, &link->resource, time_ps,
                          link_compute_transfer_time(packet->fragment_bytes, link->ps_per_byte));
    if (packet->hop_index == packet->route->hop_count) {
        forward_to_node(packet, &link->resource, start_ps);
        return;
    }
    packet->tail_ps += hop->latency_ps;
    schedule_head_arrival(packet, handle_hop_arrival, start_ps + hop->latency_ps);
}

static void handle_hop_arrival(Event *event)
{
    traverse_hop(PACKET_FROM_EVENT(event), PACKET_FROM_EVENT(event)->head_ps);
}

static void forward_to_route(Packet *packet, const FifoResource *nic, Picoseconds time_ps)
{
    const Route *route = packet->route;
    if (G_UNLIKELY(route->has_fatpipe_bottleneck))
        packet->tail_ps =
            MAX(packet->tail_ps,
                time_ps + link_compute_transfer_time(packet->fragment_bytes, route->ps_per_byte));
    if (G_UNLIKELY(route->hop_count == 0 || uses_flow_model(packet))) {
        forward_to_node(packet, nic, time_ps);
        return;
    }
    packet->hop_index = 0;
    packet->tail_ps += route->initial_latency_ps;
    if (fifo_register_upstream(&route->hops[0].link->resource, nic) &&
        route->initial_latency_ps == 0)
        traverse_hop(packet, time_ps);
    else
        schedule_head_arrival(packet, handle_hop_arrival, time_ps + route->initial_latency_ps);
}

static void trace_nic_load(const Packet *packet, int64_t delta_bytes, Picoseconds time_ps)
{
    const Context *from = packet->from;
    trace_add_to_variable(from->net_node->simulation->tracer, from->port->trace, delta_bytes,
                          time_ps);
}

static uint64_t get_connection_key(const Packet *packet)
{
    return (uint64_t)(packet->from->id + 1) << 32 | (uint32_t)packet->to->id;
}

static void traverse_sender_nic(Packet *packet, const MessageCosts *costs, Picoseconds time_ps)
{
    NicPort *port = packet->from->port;
    Nic *nic = &port->nic;
    Picoseconds duration_ps = compute_port_occupancy(port, packet, costs, 0);
    if (G_UNLIKELY(nic->connection_cache))
        duration_ps += nic_fetch_connection(nic, get_connection_key(packet));
    const Picoseconds start_ps =
        traverse_resource(packet, &nic->transmit_queue, time_ps, duration_ps);
    if (G_UNLIKELY(port->trace) && packet->remaining_fragment_count == 1)
        trace_nic_load(packet, -(int64_t)packet->size_bytes,
                       MAX(packet->tail_ps, engine_get_time()));
    forward_to_route(packet, &nic->transmit_queue, start_ps);
}

static void handle_nic_arrival(Event *event)
{
    Packet *packet = PACKET_FROM_EVENT(event);
    traverse_sender_nic(packet, packet_get_costs(packet, packet->from), packet->head_ps);
}

static void handle_queue_arrival(Event *event)
{
    Packet *packet = PACKET_FROM_EVENT(event);
    Context *from = packet->from;
    Nic *nic = &from->port->nic;
    const Picoseconds time_ps = packet->head_ps;
    const MessageCosts *costs = packet_get_costs(packet, from);
    nic_record_send(nic, &from->active_period, engine_get_time());

    packet->tail_ps = time_ps;
    const Picoseconds duration_ps =
        compute_fragment_time(packet, scale_duration(costs->context_ps, from->queue_slowdown));
    const Picoseconds start_ps = traverse_resource(packet, from->queue, time_ps, duration_ps);
    if (start_ps == time_ps)
        traverse_sender_nic(packet, costs, time_ps);
    else
        schedule_head_arrival(packet, handle_nic_arrival, start_ps);
}

int internode_transfer_count_fragments(size_t size_bytes)
{
    return (int)CLAMP(size_bytes / MIN_FRAGMENT_BYTES, 1, MAX_FRAGMENT_COUNT);
}

void internode_transfer_start(Packet *packet, Picoseconds time_ps)
{
    NetNode *net_node = packet->from->net_node;
    const Route *route = net_node_get_route(net_node, packet->to->net_node);
    const bool use_flow_model = net_node->uses_flow_model;
    const int fragment_count = internode_transfer_count_fragments(packet->size_bytes);
    packet->route = route;
    packet->head_ps = time_ps;
    packet->fragment_count = packet->remaining_fragment_count = (uint8_t)fragment_count;
    const size_t link_bytes = packet_get_link_bytes(packet);
    packet->fragment_bytes = fragment_count == 1 ? link_bytes : link_bytes / fragment_count;
    packet->pending_stage_count = !use_flow_model ? 0 : packet->size_bytes > 0 ? 2 : 1;
    order_register_packet(packet,
                          use_flow_model || fragment_count > 1 || route->has_fatpipe_bottleneck);
    if (G_UNLIKELY(packet->from->port->trace))
        trace_nic_load(packet, (int64_t)packet->size_bytes, time_ps);
    packet_post_event(packet, handle_queue_arrival, time_ps);
}
