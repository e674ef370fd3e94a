/* Enforces packet order where the queues on the path do not preserve it. */
#pragma once

#include "sim/net/packet.h"

void order_track_packet(Packet *packet);

/* Must be called when `packet` is sent. `may_be_overtaken` means that a later packet could arrive
 * first; all later packets from the same context are then tracked too, until no tracked packet is
 * in flight. */
static inline void order_register_packet(Packet *packet, bool may_be_overtaken)
{
    packet->is_tracked = false;
    if (G_UNLIKELY(may_be_overtaken || packet->from->is_multipath || packet->from->tracked_count) &&
        packet->order_key)
        order_track_packet(packet);
}

/* Handles the arrival of a packet's last byte. The packet is delivered after all earlier packets
 * with the same order key. */
void order_deliver_packet(Event *event);
