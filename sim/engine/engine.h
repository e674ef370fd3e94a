/* The simulated clock and its events. There is one engine per host process, and it runs once. */
#pragma once

#include <stddef.h>

#include "sim/base/picoseconds.h"

/* Embedded in the object that owns the event. `fire` runs while some actor is blocked, and
 * must not block. Events with equal times fire in posting order. */
typedef struct Event {
    void (*fire)(struct Event *event);
    Picoseconds due_ps; /* private to the engine */
} Event;

/* Returns the time of the latest event. Thread clocks are never earlier than this time. */
Picoseconds engine_get_time(void);

/* Schedules `event` at `time_ps`, which must not be in the past. Posting a pending event
 * reschedules it. A rescheduled or cancelled event must stay allocated for the rest of the run. */
void engine_post_event(Event *event, Picoseconds time_ps);
void engine_cancel_event(Event *event);

/* Returns a lower bound on the time of the next event; NEVER if no event is pending. */
Picoseconds engine_get_next_event_time(void);

/* Returns the number of pending events, in time proportional to that number. */
size_t engine_count_pending_events(void);

/* Keeps SimGrid's clock synchronized. `clock_sync_callback` is called on an actor before each
 * advance of the clock to `end_ps` (NEVER when no event is pending). The callback runs SimGrid
 * until `end_ps` and returns true, or posts events and returns false earlier. */
void engine_set_clock_sync_callback(bool (*clock_sync_callback)(Picoseconds end_ps));

/* Runs actors and events until engine_stop(). `stall_callback(data)` is called in event context
 * whenever no event is pending, and must post an event, wake an actor or stop the engine. */
void engine_run(void (*stall_callback)(void *data), void *data);

/* Abandons every actor and returns from engine_run(). Async-signal-safe. */
[[noreturn]] void engine_stop(void);
