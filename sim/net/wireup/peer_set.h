/* A sparse set of peers, each identified by a process or node id and a context index. The set is
 * queried for every packet and may contain every rank, so 64 consecutive ids share a bitmap word. A
 * zeroed set is empty. */
#pragma once

#include <stdint.h>

typedef struct {
    int id, context_index;
} PeerId;

typedef struct {
    uint64_t key; /* 0 in an empty block */
    uint64_t bits;
} PeerBlock;

typedef struct {
    PeerBlock *blocks;
    uint32_t capacity, block_count; /* in blocks; `capacity` is a power of two */
    int64_t peer_count;
} PeerSet;

static inline uint64_t peer_get_block_key(PeerId peer)
{
    return (uint64_t)(uint32_t)peer.context_index << 32 | ((uint32_t)peer.id / 64 + 1);
}

/* Returns the block for `key`, or the empty block in which to insert `key`. set->blocks must not be
 * nullptr. */
static inline PeerBlock *peer_set_find_block(const PeerSet *set, uint64_t key)
{
    const uint32_t mask = set->capacity - 1;
    uint32_t index = key * UINT64_C(0x9e3779b97f4a7c15) >> 40 & mask;
    while (set->blocks[index].key != key && set->blocks[index].key)
        index = (index + 1) & mask;
    return &set->blocks[index];
}

static inline bool peer_set_contains(const PeerSet *set, PeerId peer)
{
    return set->blocks &&
           peer_set_find_block(set, peer_get_block_key(peer))->bits >> (uint32_t)peer.id % 64 & 1;
}

/* Adds `peer` to `set`. Returns true if `peer` was not yet a member. */
bool peer_set_add(PeerSet *set, PeerId peer);

void peer_set_clear(PeerSet *set);
