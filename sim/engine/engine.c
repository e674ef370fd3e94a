#include <glib.h>

#include "sim/base/system/prefetch.h"
#include "sim/engine/dispatch.h"
#include "sim/engine/event_queue.h"

/* Most events are near the start of a message of this size. */
static constexpr size_t PREFETCHED_EVENT_BYTES = 256;

static struct {
    Picoseconds now_ps;
    bool (*clock_sync_callback)(Picoseconds end_ps);
    void (*stall_callback)(void *data);
    void *stall_data;
    EventQueue queue;
} engine;

Picoseconds engine_get_time(void)
{
    return engine.now_ps;
}

void engine_post_event(Event *event, Picoseconds time_ps)
{
    g_assert(time_ps >= engine.now_ps);
    event->due_ps = MAX(time_ps, engine.queue.floor_ps);
    event_queue_push(&engine.queue, event->due_ps, event);
}

/* The queue entry remains, and is skipped because its time no longer matches `due_ps`. */
void engine_cancel_event(Event *event)
{
    event->due_ps = NOT_PENDING;
}

Picoseconds engine_get_next_event_time(void)
{
    return event_queue_get_min_time(&engine.queue);
}

size_t engine_count_pending_events(void)
{
    return event_queue_count_pending(&engine.queue);
}

void engine_set_clock_sync_callback(bool (*clock_sync_callback)(Picoseconds end_ps))
{
    engine.clock_sync_callback = clock_sync_callback;
}

void dispatch_set_stall_callback(void (*stall_callback)(void *data), void *data)
{
    engine.stall_callback = stall_callback;
    engine.stall_data = data;
}

bool dispatch_try_advance_clock(Picoseconds time_ps)
{
    if (engine_get_next_event_time() <= time_ps ||
        (engine.clock_sync_callback && time_ps > engine.now_ps))
        return false;
    engine.now_ps = MAX(engine.now_ps, time_ps);
    return true;
}

Event *dispatch_peek_wakeup(void)
{
    Event *event = event_queue_peek(&engine.queue, 0);
    return event && !event->fire ? event : nullptr;
}

Event *dispatch_run_until_wakeup(void)
{
    for (;;) {
        if (G_UNLIKELY(engine.clock_sync_callback) &&
            engine_get_next_event_time() > engine.now_ps &&
            !engine.clock_sync_callback(engine_get_next_event_time()))
            continue;
        if (G_UNLIKELY(event_queue_is_empty(&engine.queue))) {
            /* Cancelled entries may have advanced the queue's floor past the clock. */
            engine.queue.floor_ps = engine.now_ps;
            engine.stall_callback(engine.stall_data);
            continue;
        }

        const QueueEntry entry = event_queue_pop(&engine.queue);
        Event *event = entry.event;
        const Event *later_event = event_queue_peek(&engine.queue, 1);
        if (later_event)
            cache_prefetch(later_event, PREFETCHED_EVENT_BYTES);
        if (event->due_ps != entry.time_ps)
            continue;
        engine.now_ps = entry.time_ps;
        event->due_ps = NOT_PENDING;
        if (!event->fire)
            return event;
        event->fire(event);
    }
}
