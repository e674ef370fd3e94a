#include "sim/engine/event_queue.h"

#include <glib.h>
#include <string.h>

/* A bucket of at most this many entries is sorted instead of being distributed over lower ones. */
static constexpr uint32_t MAX_SORTED_COUNT = 24;
/* An insertion that would move more entries than this empties the front into the radix heap. */
static constexpr uint32_t MAX_SHIFT_COUNT = 48;

[[gnu::noinline]] static void grow_bucket(QueueBucket *bucket)
{
    bucket->capacity = MAX(64, 2 * bucket->capacity);
    bucket->entries = g_renew(QueueEntry, bucket->entries, bucket->capacity);
}

static inline void insert_into_heap(EventQueue *queue, QueueEntry entry)
{
    const unsigned index =
        63 - __builtin_clzll((uint64_t)(entry.time_ps ^ queue->floor_ps) << 1 | 1);
    QueueBucket *bucket = &queue->buckets[index];
    if (G_UNLIKELY(bucket->count == bucket->capacity))
        grow_bucket(bucket);
    bucket->min_time_ps = bucket->count ? MIN(bucket->min_time_ps, entry.time_ps) : entry.time_ps;
    bucket->entries[bucket->count++] = entry;
    queue->occupied_mask |= UINT64_C(1) << index;
}

/* Inserts `entry` into the sorted range from `first` to `end`, which grows by one. */
static inline void insert_sorted(const QueueEntry *first, QueueEntry *end, QueueEntry entry)
{
    for (; end > first && end[-1].time_ps > entry.time_ps; end--)
        *end = end[-1];
    *end = entry;
}

[[gnu::noinline]] static void make_room_in_front(EventQueue *queue)
{
    QueueBucket *front = &queue->front;
    if (queue->popped_count <= front->count / 2) {
        grow_bucket(front);
        return;
    }
    front->count -= queue->popped_count;
    memmove(front->entries, front->entries + queue->popped_count,
            front->count * sizeof(QueueEntry));
    queue->popped_count = 0;
}

[[gnu::noinline]] static void spill_front(EventQueue *queue, QueueEntry new_entry)
{
    for (uint32_t i = queue->popped_count; i < queue->front.count; i++)
        insert_into_heap(queue, queue->front.entries[i]);
    insert_into_heap(queue, new_entry);
    queue->popped_count = queue->front.count = 0;
    queue->front_end_ps = 0;
}

void event_queue_push(EventQueue *queue, Picoseconds time_ps, Event *event)
{
    const QueueEntry entry = { time_ps, event };
    QueueBucket *front = &queue->front;
    const uint32_t length = front->count - queue->popped_count;
    if (time_ps >= queue->front_end_ps) {
        if (queue->occupied_mask || length >= MAX_SORTED_COUNT || time_ps == NEVER) {
            insert_into_heap(queue, entry);
            return;
        }
        queue->front_end_ps = time_ps + 1;
    } else if (G_UNLIKELY(length > MAX_SHIFT_COUNT) &&
               front->entries[front->count - MAX_SHIFT_COUNT].time_ps > time_ps) {
        spill_front(queue, entry);
        return;
    }
    if (G_UNLIKELY(front->count == front->capacity))
        make_room_in_front(queue);
    insert_sorted(front->entries + queue->popped_count, front->entries + front->count++, entry);
}

void event_queue_refill_front(EventQueue *queue)
{
    QueueBucket *bucket = &queue->buckets[__builtin_ctzll(queue->occupied_mask)];
    queue->floor_ps = bucket->min_time_ps;
    queue->occupied_mask &= queue->occupied_mask - 1;
    if (bucket->count <= MAX_SORTED_COUNT) {
        for (uint32_t i = 1; i < bucket->count; i++)
            insert_sorted(bucket->entries, bucket->entries + i, bucket->entries[i]);
    } else if (bucket != queue->buckets) {
        for (uint32_t i = 0; i < bucket->count; i++)
            insert_into_heap(queue, bucket->entries[i]);
        bucket->count = 0;
        bucket = queue->buckets;
        queue->occupied_mask &= ~UINT64_C(1);
    }
    const QueueBucket empty = queue->front;
    queue->front = *bucket;
    *bucket = empty;
    queue->front_end_ps = MIN(queue->front.entries[queue->front.count - 1].time_ps, NEVER - 1) + 1;
}

static size_t count_pending(const QueueBucket *bucket, uint32_t first)
{
    size_t count = 0;
    for (uint32_t i = first; i < bucket->count; i++)
        count += bucket->entries[i].event->due_ps == bucket->entries[i].time_ps;
    return count;
}

size_t event_queue_count_pending(const EventQueue *queue)
{
    size_t count = count_pending(&queue->front, queue->popped_count);
    for (size_t i = 0; i < G_N_ELEMENTS(queue->buckets); i++)
        count += count_pending(&queue->buckets[i], 0);
    return count;
}
