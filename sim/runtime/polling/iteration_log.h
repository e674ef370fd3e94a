/* The operations of one iteration of a loop, compared with those of the previous iteration.
 *
 * The log holds every input of an iteration: its loop-carried registers, the values that it loads
 * and the outcomes of its calls. Two consecutive iterations with equal logs store equal values, so
 * the second leaves the state that it found. All later iterations then repeat it, until another
 * thread, an event or the clock changes an input. */
#pragma once

#include "sim/engine/actor.h"
#include "sim/runtime/polling/poll_instrumentation.h"
#include "sim/runtime/simulation.h"

typedef struct {
    void *address;
    uint64_t value; /* for a load or an update, the memory's contents before the operation */
    uint8_t kind;   /* an OperationKind */
    uint8_t size_bytes;
    /* Set by iteration_log_create_plan() on the first access to `address` after the park. */
    bool is_input;
    uint64_t parked_value; /* the contents of an input when the thread parked */
} Operation;

typedef struct {
    Operation *operations; /* from `next_index` on, those of the previous iteration */
    int count, capacity, next_index;
    StackBounds callee_stack; /* the part of the stack below the loop's frame */
    const char *stack_high;
} IterationLog;

typedef enum {
    OPERATION_REPEATED,
    OPERATION_VALUE_CHANGED,
    OPERATION_PATH_CHANGED, /* the kind or the address differs */
    OPERATION_LOG_FULL,
} OperationChange;

/* How a thread waits in a loop whose log repeats. */
typedef struct {
    int park_index; /* the thread parks before this operation; -1 if it may not park */
    bool makes_calls, takes_lock, increments_memory;
    bool reads_clock; /* other than to compare it with a deadline */
    bool has_deadline;
    bool parks_in_sleep;
} ParkPlan;

/* Appends `operation`, and returns how it differs from its counterpart in the previous iteration.
 * Reads the value of a load or an update from memory. OPERATION_LOOP_HEADER ends the iteration. */
OperationChange iteration_log_append(IterationLog *log, Operation operation);

/* Plans where to park in the complete `log`: at an operation where the loop holds the fewest locks,
 * and at a clock read only if `may_park_in_clock_read`. */
ParkPlan iteration_log_create_plan(IterationLog *log, bool may_park_in_clock_read);

/* Records the contents of the inputs of `log`. Returns false if the next iteration would load a
 * different value than the previous one did. */
bool iteration_log_capture_inputs(IterationLog *log, const ParkPlan *plan);

/* Returns true if an input has changed since iteration_log_capture_inputs(). */
bool iteration_log_has_changed_input(const IterationLog *log, const ParkPlan *plan);

/* Returns the first deadline of `log` that is not before `start_ps`, or NEVER. */
Picoseconds iteration_log_find_deadline(const IterationLog *log, Picoseconds start_ps);

/* Applies the increments of `iteration_count` iterations to memory. */
void iteration_log_apply_increments(const IterationLog *log, uint64_t iteration_count);
