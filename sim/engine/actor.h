/* Actors: the coroutines that simulated threads run on. One actor runs at a time, and each
 * has its own errno and floating-point environment. Events run in the default floating-point mode.
 */
#pragma once

#include <stddef.h>

#include "sim/engine/engine.h"
#include "sim/engine/float_state.h"

typedef struct Actor Actor;

/* Runs `body(data)`, starting at `time_ps`. When `body` returns, the actor and its stack
 * are kept for reuse. */
Actor *actor_start(size_t stack_bytes, void (*body)(void *), void *data, Picoseconds time_ps);

/* Terminates the current actor as if its body had returned. */
[[noreturn]] void actor_exit(void);

/* Blocks the current actor, dispatching events and running other actors, until it is woken. */
void actor_block(void);

/* Resumes the blocked `actor` at `time_ps`. If a wakeup is already pending, the earlier time
 * applies. */
void actor_wake(Actor *actor, Picoseconds time_ps);

/* Returns true if a wakeup of `actor` is pending. */
bool actor_is_scheduled(const Actor *actor);

/* Discards `actor`, which is blocked or not yet started, and never runs again. */
void actor_abandon(Actor *actor);

/* Returns after all events up to `time_ps` have fired, with the clock at `time_ps`. */
void actor_wait_until(Picoseconds time_ps);

/* Bracket arithmetic that is done on behalf of `actor`, which may be blocked, so that it uses the
 * actor's rounding mode and raises the actor's exception flags. actor_load_float_state() returns
 * the `outer_state` that actor_store_float_state() restores. */
FloatState actor_load_float_state(const Actor *actor);
void actor_store_float_state(Actor *actor, FloatState outer_state);

/* The usable stack of an actor that has started. Guard pages are directly below `low`. */
typedef struct {
    char *low, *high;
    bool uses_shared_guard; /* the guard pages are protected only while the actor runs */
} StackBounds;

StackBounds actor_get_stack(const Actor *actor);
