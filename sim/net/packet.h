/* A message in flight. A packet has only a size; the layer above copies the data. */
#pragma once

#include "sim/net/context.h"

/* Embedded in the higher-level message. The sender sets only the first six fields. */
typedef struct Packet {
    Context *from, *to;
    size_t size_bytes;
    const CostFactors *factors; /* nullptr if all are 1 */
    /* Packets with the same non-zero `order_key` are delivered in send order. Such packets have the
     * same `from` and `to`, unless the run is configured with more than one endpoint. */
    uint64_t order_key;
    /* Called from an event when the last byte has arrived. May free or resend `packet`. */
    void (*on_arrival)(struct Packet *packet);

    Event event;

    /* The fragment that is in flight. */
    const Route *route;
    size_t fragment_bytes;
    Picoseconds head_ps, tail_ps; /* when its first and last bytes reach the next queue */
    uint16_t hop_index;
    uint8_t fragment_count, remaining_fragment_count;
    uint8_t pending_stage_count; /* under `flow`: of the NIC stage and the link stage */

    /* Used only for packets that could be reordered. */
    bool is_tracked, has_predecessor, has_arrived;
    struct Packet *successor, *next_in_bucket;
} Packet;

#define PACKET_FROM_EVENT(pointer) CONTAINER_OF(pointer, Packet, event)

/* Returns the costs of `packet` on the node of `context`, valid until the next lookup there. */
static inline const MessageCosts *packet_get_costs(const Packet *packet, const Context *context)
{
    return cost_cache_lookup(context->costs, packet->size_bytes, packet->factors);
}

/* Returns the size that determines the time of `packet` on a link. */
static inline size_t packet_get_link_bytes(const Packet *packet)
{
    return G_LIKELY(!packet->factors)
               ? packet->size_bytes
               : (size_t)((double)packet->size_bytes * packet->factors->values[COST_TRANSFER]);
}

static inline void packet_post_event(Packet *packet, void (*handler)(Event *event),
                                     Picoseconds time_ps)
{
    packet->event.fire = handler;
    engine_post_event(&packet->event, time_ps);
}
