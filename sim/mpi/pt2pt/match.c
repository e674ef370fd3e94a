#include "sim/mpi/pt2pt/match.h"

#include <string.h>

static constexpr uint32_t MAX_LINEAR_SEARCH_LENGTH = 96;
/* An empty queue keeps an array of at most 2^n slots. */
static constexpr int MAX_KEPT_CAPACITY_BITS = 7;

/* In a wildcard pattern, bit 0 selects MPI_ANY_SOURCE and bit 1 selects MPI_ANY_TAG. */
static constexpr int WILDCARD_PATTERN_COUNT = 4;

/* The slots with equal keys, in insertion order. Slot numbers count from 1, and 0 means none.
 * Removed entries stay in their chain until a search passes them. */
typedef struct {
    uint32_t first, last;
} MatchChain;

typedef struct {
    MatchChain *chains;   /* open addressing, with twice the queue's capacity; nullptr if unused */
    uint32_t *successors; /* by slot number */
    uint32_t end;         /* later slots have not been added yet */
} PatternTable;

/* A receive is indexed under its own key, in table 0. A message is indexed under every wildcard
 * pattern that has been searched for. */
typedef struct MatchIndex {
    PatternTable tables[WILDCARD_PATTERN_COUNT];
} MatchIndex;

static MatchKey apply_wildcards(MatchKey key, int pattern)
{
    return (MatchKey){ key.context_id, pattern & 1 ? MPI_ANY_SOURCE : key.source,
                       pattern & 2 ? MPI_ANY_TAG : key.tag };
}

static uint64_t hash_key(MatchKey key)
{
    const uint64_t mixed =
        key.context_id * 0x9e3779b97f4a7c15U + ((uint64_t)key.source << 32 ^ (uint64_t)key.tag);
    return (mixed ^ mixed >> 29) * 0xff51afd7ed558ccdU;
}

/* Returns the chain for `key` in the table of `pattern`, or the unused one at which to start it. */
static MatchChain *find_chain(const MatchQueue *queue, int pattern, MatchKey key)
{
    MatchChain *chains = queue->index->tables[pattern].chains;
    const size_t mask = ((size_t)2 << queue->capacity_bits) - 1;
    size_t i = hash_key(key) >> (63 - queue->capacity_bits);
    for (; chains[i].last; i = (i + 1) & mask) {
        const MatchKey other = apply_wildcards(queue->slots[chains[i].last - 1].key, pattern);
        if (memcmp(&other, &key, sizeof key) == 0)
            break;
    }
    return &chains[i];
}

static void update_table(MatchQueue *queue, int pattern)
{
    PatternTable *table = &queue->index->tables[pattern];
    if (!table->chains) {
        table->chains = g_new0(MatchChain, (size_t)2 << queue->capacity_bits);
        table->successors = g_new0(uint32_t, ((size_t)1 << queue->capacity_bits) + 1);
    }
    for (uint32_t i = MAX(table->end, queue->first); i < queue->end; i++) {
        if (!queue->slots[i].entry)
            continue;
        MatchChain *chain =
            find_chain(queue, pattern, apply_wildcards(queue->slots[i].key, pattern));
        *(chain->first ? &table->successors[chain->last] : &chain->first) = i + 1;
        chain->last = i + 1;
    }
    table->end = queue->end;
}

[[gnu::noinline]] static MatchEntry *find_in_index(MatchQueue *queue, MatchKey key)
{
    if (!queue->index)
        queue->index = g_new0(MatchIndex, 1);
    const int pattern = (key.source == MPI_ANY_SOURCE) | (key.tag == MPI_ANY_TAG) << 1;
    update_table(queue, pattern);
    uint32_t earliest = UINT32_MAX;
    for (int i = 0; i < (queue->holds_receives ? WILDCARD_PATTERN_COUNT : 1); i++) {
        MatchChain *chain = find_chain(queue, pattern, apply_wildcards(key, i));
        while (chain->first && !queue->slots[chain->first - 1].entry)
            chain->first = queue->index->tables[pattern].successors[chain->first];
        if (chain->first)
            earliest = MIN(earliest, chain->first - 1);
    }
    return earliest == UINT32_MAX ? nullptr : queue->slots[queue->found_slot = earliest].entry;
}

static void discard_index(MatchQueue *queue)
{
    for (int i = 0; queue->index && i < WILDCARD_PATTERN_COUNT; i++) {
        g_free(queue->index->tables[i].chains);
        g_free(queue->index->tables[i].successors);
    }
    g_clear_pointer(&queue->index, g_free);
}

/* Drops the removed slots, and resizes the array so that it is at most half full. */
[[gnu::noinline]] static void compact_slots(MatchQueue *queue)
{
    discard_index(queue);
    uint32_t count = 0;
    for (uint32_t i = queue->first; i < queue->end; i++)
        if (queue->slots[i].entry)
            queue->slots[count++] = queue->slots[i];
    queue->first = 0;
    queue->end = count;
    const uint8_t needed_bits = count ? (uint8_t)g_bit_storage(2 * (gulong)count - 1) : 0;
    queue->capacity_bits = MAX(needed_bits, MIN(queue->capacity_bits, MAX_KEPT_CAPACITY_BITS));
    queue->slots = g_renew(MatchSlot, queue->slots, (size_t)1 << queue->capacity_bits);
}

void match_queue_add(MatchQueue *queue, MatchEntry *entry)
{
    if (G_UNLIKELY(!queue->slots || queue->end >> queue->capacity_bits))
        compact_slots(queue);
    entry->sequence = queue->next_sequence++;
    queue->slots[queue->end++] = (MatchSlot){ entry->key, entry->sequence, entry };
    queue->entry_count++;
}

[[gnu::noinline]] static uint32_t find_slot(const MatchQueue *queue, const MatchEntry *entry)
{
    uint32_t low = queue->first, high = queue->end - 1;
    while (low < high) {
        const uint32_t middle = low + (high - low) / 2;
        if (queue->slots[middle].sequence < entry->sequence)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

void match_queue_remove(MatchQueue *queue, MatchEntry *entry)
{
    const bool was_found =
        queue->found_slot < queue->end && queue->slots[queue->found_slot].entry == entry;
    queue->slots[G_LIKELY(was_found) ? queue->found_slot : find_slot(queue, entry)].entry = nullptr;
    if (--queue->entry_count > 0) {
        while (!queue->slots[queue->first].entry)
            queue->first++;
        return;
    }
    queue->first = queue->end = 0;
    if (G_UNLIKELY(queue->index || queue->capacity_bits > MAX_KEPT_CAPACITY_BITS))
        compact_slots(queue);
}

static inline bool is_key_match(const MatchKey *a, const MatchKey *b)
{
    return (a->source == b->source || a->source == MPI_ANY_SOURCE || b->source == MPI_ANY_SOURCE) &&
           (a->tag == b->tag || a->tag == MPI_ANY_TAG || b->tag == MPI_ANY_TAG) &&
           a->context_id == b->context_id;
}

MatchEntry *match_queue_find(MatchQueue *queue, MatchKey key)
{
    const uint32_t end =
        MIN(queue->end, queue->first + (queue->index ? 1 : MAX_LINEAR_SEARCH_LENGTH));
    for (uint32_t i = queue->first; i < end; i++)
        if (is_key_match(&queue->slots[i].key, &key) && queue->slots[i].entry)
            return queue->slots[queue->found_slot = i].entry;
    return G_LIKELY(end == queue->end) ? nullptr : find_in_index(queue, key);
}

uint32_t match_queue_get_search_depth(const MatchQueue *queue, const MatchEntry *found)
{
    if (!found)
        return queue->entry_count;
    return MIN(queue->entry_count - 1, found->sequence - queue->slots[queue->first].sequence);
}
