/* The event loop's interface to actors. Private to the engine. */
#pragma once

#include "sim/engine/engine.h"

/* The `due_ps` of an event that is not pending. */
static constexpr Picoseconds NOT_PENDING = -1;

/* Fires events until a wakeup event, whose `fire` is nullptr, is due, and returns the wakeup event.
 */
Event *dispatch_run_until_wakeup(void);

/* Returns the next event if it is known to be a wakeup, and otherwise nullptr. */
Event *dispatch_peek_wakeup(void);

/* Advances the clock to `time_ps` if no event is due by then. Returns true on success. */
bool dispatch_try_advance_clock(Picoseconds time_ps);

void dispatch_set_stall_callback(void (*stall_callback)(void *data), void *data);
