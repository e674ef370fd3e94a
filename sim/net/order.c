#include "sim/net/order.h"

static constexpr int INITIAL_HASH_BITS = 10;

/* Maps each order key to its most recently sent packet that is tracked and in flight. The hash
 * chains are intrusive, because every message of a run with endpoints uses this table. */
static struct {
    Packet **buckets;
    int hash_bits;
    size_t entry_count;
} last_packets;

/* Returns the link that points to the packet for `order_key`, or the nullptr link that ends its
 * chain.
 */
static Packet **find_bucket_link(uint64_t order_key)
{
    const size_t index = order_key * UINT64_C(0x9e3779b97f4a7c15) >> (64 - last_packets.hash_bits);
    Packet **link = &last_packets.buckets[index];
    while (*link && (*link)->order_key != order_key)
        link = &(*link)->next_in_bucket;
    return link;
}

static void grow_table(void)
{
    Packet **old_buckets = last_packets.buckets;
    const size_t old_bucket_count = old_buckets ? (size_t)1 << last_packets.hash_bits : 0;
    last_packets.hash_bits = old_buckets ? last_packets.hash_bits + 1 : INITIAL_HASH_BITS;
    last_packets.buckets = g_new0(Packet *, (size_t)1 << last_packets.hash_bits);
    for (size_t i = 0; i < old_bucket_count; i++)
        for (Packet *packet = old_buckets[i], *next; packet; packet = next) {
            next = g_steal_pointer(&packet->next_in_bucket);
            *find_bucket_link(packet->order_key) = packet;
        }
    g_free(old_buckets);
}

void order_track_packet(Packet *packet)
{
    if (last_packets.entry_count >= ((size_t)1 << last_packets.hash_bits) / 4)
        grow_table();
    Packet **link = find_bucket_link(packet->order_key), *predecessor = *link;
    packet->is_tracked = true;
    packet->has_predecessor = predecessor != nullptr;
    packet->has_arrived = false;
    packet->successor = nullptr;
    packet->next_in_bucket = predecessor ? predecessor->next_in_bucket : nullptr;
    packet->from->tracked_count++;
    *link = packet;
    if (predecessor)
        predecessor->successor = packet;
    else
        last_packets.entry_count++;
}

/* Returns the next packet sent with the same order key, or nullptr. */
static Packet *deliver_tracked_packet(Packet *packet)
{
    Packet *successor = packet->successor;
    if (successor) {
        successor->has_predecessor = false;
    } else {
        *find_bucket_link(packet->order_key) = packet->next_in_bucket;
        last_packets.entry_count--;
    }
    packet->from->tracked_count--;
    packet->on_arrival(packet);
    return successor;
}

void order_deliver_packet(Event *event)
{
    Packet *packet = PACKET_FROM_EVENT(event);
    if (G_LIKELY(!packet->is_tracked)) {
        packet->on_arrival(packet);
        return;
    }
    packet->has_arrived = true;
    while (packet && packet->has_arrived && !packet->has_predecessor)
        packet = deliver_tracked_packet(packet);
}
