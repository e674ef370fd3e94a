/* Orders sibling tasks by their depend clauses. */
#pragma once

#include <glib.h>

#include "sim/base/picoseconds.h"

/* A task's node in the dependence graph. Reference-counted with g_rc_box, since the node may
 * outlive the task. */
typedef struct DependenceNode {
    void *task;            /* nullptr in a node that joins a set of concurrent accesses */
    int predecessor_count; /* unfinished predecessors only */
    /* The latest end time of a predecessor; once `finished`, the task's own end time. */
    Picoseconds ready_time_ps;
    bool blocked, finished;
    GPtrArray *successors;     /* of DependenceNode */
    GPtrArray *exclusive_sets; /* the join nodes of the task's mutexinoutset dependences */

    /* Join nodes of mutexinoutset dependences only. */
    bool locked;
    GQueue lock_waiters; /* of DependenceNode */
} DependenceNode;

/* Returns the first kind in GCC's array `dependences` that is unknown, or 0 if all are known. A
 * zeroed depend object yields -1, like a destroyed one. */
intptr_t dependences_find_unknown_kind(void **dependences);

/* Adds `task` as a successor of the conflicting earlier tasks in `*accesses`, which is created if
 * nullptr. `dependences` is in either of GCC's formats. The task may run unless the returned node
 * is `blocked`. dependences_finish_task() releases the node. */
DependenceNode *dependences_add_task(GHashTable **accesses, void *task, void **dependences);

typedef void UnblockTaskFunction(void *task, Picoseconds ready_time_ps);

/* Marks the task of `node` as finished at `time_ps`, and calls `unblock_task` for each task that
 * may now run. */
void dependences_finish_task(DependenceNode *node, Picoseconds time_ps,
                             UnblockTaskFunction *unblock_task);
