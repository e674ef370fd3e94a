/* Recognizes counters: variables that a loop increments and does not otherwise use. A counter does
 * not keep a loop from being idle, since skipped iterations can be added to it. */
#pragma once

#include "sim/cc/plugin/gcc_headers.h"

enum class Recurrence {
    OTHER,
    INDUCTION, /* changes by a nonzero constant in every iteration */
    COUNTER,   /* an induction variable that the loop does not otherwise use */
};

/* Classifies the register that `phi`, in the header of `loop`, carries. */
Recurrence classify_recurrence(const class loop *loop, gphi *phi);

struct MemoryIncrement {
    tree step = NULL_TREE;
    bool is_used_after_loop = false;
};

/* Returns a null step unless `store` completes `memory += constant` within one basic block, and the
 * innermost loop uses neither the old nor the new value. */
MemoryIncrement match_memory_increment(gimple *store);

/* Returns true if `load` reads the old value of such an increment. */
bool is_increment_load(gimple *load);
