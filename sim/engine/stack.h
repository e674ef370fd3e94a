/* The stacks of actors, and their guard pages. Private to the engine. */
#pragma once

#include "sim/engine/actor.h"

/* Unused stacks of one size. A zeroed arena is empty. */
typedef struct {
    char *start;
    size_t free_count, total_count;
} StackArena;

/* Returns a stack from `arena` with `usable_bytes`, which must be the same in each call, and a
 * reserve for the simulator's frames. Stacks are never freed. */
StackBounds stack_allocate(StackArena *arena, size_t usable_bytes);

/* Moves the shared guard to `stack`, which has no dedicated guard. Call before each use of `stack`.
 */
void stack_move_shared_guard(const StackBounds *stack);
