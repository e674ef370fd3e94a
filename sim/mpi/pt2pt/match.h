/* Matching queues. A queue holds either receives, whose keys may contain wildcards, or messages.
 * It stores the keys in one array, so that a search does not touch the entries. Searches are linear
 * until one exceeds a length limit, and then use an index. */
#pragma once

#include <glib.h>
#include <mpi.h>

typedef struct {
    uint64_t context_id; /* the communicator ID, stream indexes and context offset */
    int64_t source, tag; /* of equal width, so that the key has no padding */
} MatchKey;

typedef struct {
    MatchKey key;
    uint64_t sequence;
} MatchEntry;

typedef struct {
    MatchKey key;
    uint64_t sequence;
    MatchEntry *entry; /* nullptr once the entry has been removed */
} MatchSlot;

/* A zero-initialized queue is an empty message queue. */
typedef struct {
    MatchSlot *slots;    /* in insertion order */
    uint32_t first, end; /* the slots in use; the one at `first` has an entry */
    uint32_t entry_count;
    uint32_t found_slot; /* of the last successful search */
    uint8_t capacity_bits;
    bool holds_receives;
    uint64_t next_sequence;
    struct MatchIndex *index; /* discarded when the slots move */
} MatchQueue;

/* The caller sets entry->key before adding `entry`. */
void match_queue_add(MatchQueue *queue, MatchEntry *entry);
void match_queue_remove(MatchQueue *queue, MatchEntry *entry);

/* Returns the earliest entry that matches `key` without removing the entry, or nullptr. */
MatchEntry *match_queue_find(MatchQueue *queue, MatchKey key);

/* Returns the number of entries that a linear search skips to reach `found`, or the queue length if
 * `found` is nullptr. Runs in constant time, and therefore overestimates if intermediate entries
 * have been removed. */
uint32_t match_queue_get_search_depth(const MatchQueue *queue, const MatchEntry *found);
