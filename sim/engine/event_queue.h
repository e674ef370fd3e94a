/* The pending events, ordered by time and then by posting order. The earliest are in a short sorted
 * array, and the rest in a radix heap, which requires monotonic time. */
#pragma once

#include <stddef.h>

#include "sim/engine/engine.h"

typedef struct {
    Picoseconds time_ps;
    Event *event;
} QueueEntry;

typedef struct {
    QueueEntry *entries;
    uint32_t count, capacity;
    Picoseconds min_time_ps;
} QueueBucket;

/* A zeroed queue is empty. */
typedef struct {
    QueueBucket front;        /* sorted; all are earlier than the entries of `buckets` */
    uint32_t popped_count;    /* from the start of `front` */
    Picoseconds front_end_ps; /* earlier entries belong to `front` */
    Picoseconds floor_ps;     /* at most the time of the last popped entry */
    uint64_t occupied_mask;   /* one bit per non-empty bucket */
    /* Bucket n holds the times whose highest bit that differs from `floor_ps` is bit n - 1. */
    QueueBucket buckets[64];
} EventQueue;

/* `time_ps` must be at least queue->floor_ps, which may be lowered while `queue` is empty. */
void event_queue_push(EventQueue *queue, Picoseconds time_ps, Event *event);

/* Fills the empty front of `queue`, which must not be empty itself. */
void event_queue_refill_front(EventQueue *queue);

static inline bool event_queue_is_empty(const EventQueue *queue)
{
    return queue->front.count == 0 && queue->occupied_mask == 0;
}

/* Removes and returns the earliest entry. `queue` must not be empty. */
static inline QueueEntry event_queue_pop(EventQueue *queue)
{
    if (queue->front.count == 0)
        event_queue_refill_front(queue);
    const QueueEntry entry = queue->front.entries[queue->popped_count++];
    if (queue->popped_count == queue->front.count)
        queue->popped_count = queue->front.count = 0;
    return entry;
}

/* Returns the event that follows the next `distance` events, or nullptr if that is not known yet.
 */
static inline Event *event_queue_peek(const EventQueue *queue, uint32_t distance)
{
    const uint32_t index = queue->popped_count + distance;
    return index < queue->front.count ? queue->front.entries[index].event : nullptr;
}

static inline Picoseconds event_queue_get_min_time(const EventQueue *queue)
{
    if (queue->front.count)
        return queue->front.entries[queue->popped_count].time_ps;
    return queue->occupied_mask ? queue->buckets[__builtin_ctzll(queue->occupied_mask)].min_time_ps
                                : NEVER;
}

/* Returns the number of entries whose event has been neither cancelled nor rescheduled. */
size_t event_queue_count_pending(const EventQueue *queue);
