/* Moves packets between contexts, through shared memory or the network, and computes the costs. */
#pragma once

#include "sim/net/packet.h"

/* Returns the size in bytes of the largest message between `from` and `to` that needs no rendezvous
 * handshake. */
size_t transport_get_eager_limit(const Context *from, const Context *to);

/* Sends `packet`, charging `thread` the send overhead under the lock of packet->from, starting at
 * `time_ps`. Returns the time at which the core is free again. */
Picoseconds transport_send_packet(Packet *packet, Thread *thread, Picoseconds time_ps);

/* Sends `packet` at `time_ps` without using a core, as a NIC does for remote memory access. */
void transport_start_dma(Packet *packet, Picoseconds time_ps);

/* Returns the core time to receive a packet of `size_bytes`, with the sender and cost factors of
 * `packet`, on `to`. The caller charges this time under the lock of `to`. */
Picoseconds transport_compute_receive_cost(const Packet *packet, const Context *to,
                                           size_t size_bytes);

/* Returns the latency of the hardware acknowledgement of the delivered `packet`, without queueing.
 */
Picoseconds transport_compute_ack_time(const Packet *packet);
