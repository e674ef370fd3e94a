/* One rank's schedule for a collective. Steps execute in order; all sends and receives of a round
 * complete before the next round begins. */
#pragma once

#include "sim/mpi/coll/args.h"

typedef enum { STEP_SEND, STEP_RECV, STEP_COPY, STEP_REDUCE, STEP_LOOP } ScheduleStepKind;

typedef struct {
    ScheduleStepKind kind : 8;
    bool ends_round;
    bool is_remote; /* `peer` is in the remote group of an intercommunicator */
    int peer;
    Buffer data; /* the data to send, or the destination */
    union {
        Buffer source; /* a copy's source, or a reduction's left operand */
        struct ScheduleLoop *loop;
        struct Request *request; /* for the executor */
    };
} ScheduleStep;

/* Smaller copies and scratch allocations count as part of the message overhead. */
static constexpr size_t MIN_ACCOUNTED_BYTES = 4096;

static constexpr int SCHEDULE_INLINE_STEPS = 4;

/* A schedule contains a pointer to itself, so it must not be moved. */
typedef struct {
    ScheduleStep *steps;
    int step_count, capacity;
    int planned_count;  /* the planner's steps; a loop iteration's steps follow them */
    int next_step;      /* an index into the planner's steps */
    int next_loop_step; /* an index into the loop iteration's steps */
    int iteration;      /* the next iteration of the current loop */
    struct ScheduleAllocation *allocations;
    size_t scratch_bytes;
    ScheduleStep inline_steps[SCHEDULE_INLINE_STEPS];
} CollSchedule;

typedef void CollPlanner(CollSchedule *schedule, const CollArgs *args);

/* Plans one iteration of a loop. Must not allocate from `schedule`. */
typedef void IterationPlanner(CollSchedule *schedule, const CollArgs *args, Buffer scratch,
                              int iteration);

void schedule_init(CollSchedule *schedule);
void schedule_clear(CollSchedule *schedule);

/* `peer` is an index in args->team. Empty `data` adds no step, unless args->sends_empty_messages is
 * set. */
void schedule_add_send(CollSchedule *schedule, const CollArgs *args, int peer, Buffer data);
void schedule_add_recv(CollSchedule *schedule, const CollArgs *args, int peer, Buffer data);

/* Adds no step if `to` and `from` are the same buffer. */
void schedule_add_copy(CollSchedule *schedule, Buffer to, Buffer from);

/* Adds a step that computes inout = in op inout. */
void schedule_add_reduce(CollSchedule *schedule, Buffer in, Buffer inout);

void schedule_end_round(CollSchedule *schedule);

/* Adds one receive and one send, and ends the round. */
void schedule_add_sendrecv(CollSchedule *schedule, const CollArgs *args, int destination,
                           Buffer send_buffer, int source, Buffer recv_buffer);

/* Adds a loop that calls `planner` for each of `iteration_count` iterations just before the
 * iteration runs, so that a long algorithm needs little memory. Each iteration ends a round. */
void schedule_add_loop(CollSchedule *schedule, const CollArgs *args, Buffer scratch,
                       int iteration_count, IterationPlanner *planner);

/* `schedule` owns the results until schedule_clear(): raw memory, a buffer with the count and type
 * of `prototype`, and a reference to `type`. */
void *schedule_alloc_memory(CollSchedule *schedule, size_t size_bytes);
Buffer schedule_alloc_like(CollSchedule *schedule, Buffer prototype);
void schedule_retain_type(CollSchedule *schedule, Datatype *type);

static inline Buffer schedule_alloc_buffer(CollSchedule *schedule, size_t size_bytes)
{
    return buffer_wrap_bytes(schedule_alloc_memory(schedule, size_bytes), size_bytes);
}

/* Returns `count` blocks from index `first` as one buffer, wrapping around at `block_count`. */
Buffer schedule_create_view(CollSchedule *schedule, const BlockBuffer *blocks, int first, int count,
                            int block_count);

/* Ends the planning phase, if necessary, and resets `schedule` to its first step. */
void schedule_rewind(CollSchedule *schedule);

/* Sets `*steps` to the steps of the next round, which are valid until the next call. Returns the
 * step count, or 0 at the end of `schedule`. */
int schedule_get_next_round(CollSchedule *schedule, ScheduleStep **steps);
