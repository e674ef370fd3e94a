#include "sim/net/wireup/peer_set.h"

#include <glib.h>

static void grow_table(PeerSet *set)
{
    const PeerSet old = *set;
    set->capacity = MAX(4, 2 * old.capacity);
    set->blocks = g_new0(PeerBlock, set->capacity);
    for (uint32_t i = 0; i < old.capacity; i++)
        if (old.blocks[i].key)
            *peer_set_find_block(set, old.blocks[i].key) = old.blocks[i];
    g_free(old.blocks);
}

bool peer_set_add(PeerSet *set, PeerId peer)
{
    if (peer_set_contains(set, peer))
        return false;
    if (2 * set->block_count >= set->capacity)
        grow_table(set);
    PeerBlock *block = peer_set_find_block(set, peer_get_block_key(peer));
    set->block_count += !block->key;
    block->key = peer_get_block_key(peer);
    block->bits |= UINT64_C(1) << (uint32_t)peer.id % 64;
    set->peer_count++;
    return true;
}

void peer_set_clear(PeerSet *set)
{
    g_free(set->blocks);
    *set = (PeerSet){ 0 };
}
