/* OpenMP's explicit tasks, and the barriers at which a team completes its tasks. */
#pragma once

#include "sim/threads/omp/team.h"

/* A task construct as GCC describes it. */
typedef struct {
    OmpBody body;
    /* Initializes the task's data. nullptr selects memcpy(). */
    void (*copy)(void *destination, void *source);
    size_t data_bytes, data_alignment;
    bool deferrable, final;
    void **dependences;     /* GCC's array, or nullptr */
    const uint64_t *bounds; /* taskloop only: the first two words of the task's data */
    void **event; /* receives the event handle of a detach clause; nullptr without the clause */
} TaskSpec;

void task_spawn(OmpMember *member, const TaskSpec *spec);

/* Waits for the current task's children. */
void task_wait_children(OmpMember *member);

/* Creates an empty task with `dependences`, which may be nullptr. Waits for the task unless
 * `nowait` is true. */
void task_spawn_empty(OmpMember *member, void **dependences, bool nowait);

/* Fulfills the `event` of a detached task. `thread` need not belong to the task's team. */
void task_fulfill_event(Thread *thread, void *event);

/* Runs one ready child of the current task. Returns false if no child is ready. */
bool task_yield(OmpMember *member);

/* An `is_implicit` group belongs to the task reductions of a worksharing construct. Cancellation
 * applies to the enclosing group instead. */
void task_group_begin(OmpMember *member, bool is_implicit);

/* Also ends the visibility of the task reductions that were registered inside the group. */
void task_group_end(OmpMember *member);
void task_group_cancel(OmpMember *member);
bool task_group_is_cancelled(const OmpMember *member);

/* Waits at the team's barrier. Stops waiting and returns true if the region is cancelled. */
bool team_wait_barrier(OmpMember *member);

/* Waits at the barrier that ends a region. Only the master is woken: workers stay blocked until
 * they are assigned to another region. */
void team_wait_final_barrier(OmpMember *member);

void team_cancel_region(OmpMember *member);
