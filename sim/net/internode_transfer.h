/* A packet's transfer between nodes: through its context's queue, the sender's NIC, the route's
 * links and the receiver's NIC. */
#pragma once

#include "sim/net/packet.h"

/* Submits `packet` to the queue of packet->from at `time_ps`. */
void internode_transfer_start(Packet *packet, Picoseconds time_ps);

/* Returns the number of fragments in which a packet of `size_bytes` is transferred. */
int internode_transfer_count_fragments(size_t size_bytes);
