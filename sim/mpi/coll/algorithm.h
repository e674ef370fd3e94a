/* The table of a collective's algorithms, and the rule that selects the default. */
#pragma once

#include "sim/mpi/coll/hierarchy.h"
#include "sim/mpi/coll/schedule.h"
#include "sim/mpi/coll/selection/rules.h"

/* The preconditions of an algorithm, as bit flags. */
typedef enum {
    REQUIRES_NOTHING = 0,
    REQUIRES_POWER_OF_TWO = 1,
    REQUIRES_COMMUTATIVE = 2,
    REQUIRES_HIERARCHY = 4, /* in rank order, unless the operation is commutative */
    REQUIRES_OUT_OF_PLACE = 8,
    REQUIRES_EVEN_SIZE = 16,
    REQUIRES_ORDERED_HIERARCHY = 32,
    REQUIRES_UNIFORM_NODES = 64, /* several nodes, with equally many consecutive ranks each */
} CollRequirement;

typedef struct CollAlgorithm {
    const char *name;
    CollPlanner *plan;
    unsigned requirements;
    bool (*is_preferred)(const CollArgs *args); /* nullptr means always */
} CollAlgorithm;

typedef struct Collective {
    const char *name;
    /* The default is the first entry that is applicable and preferred. One entry has no
     * requirements and is always preferred, so later entries run only when selected. A zeroed entry
     * terminates the array. */
    const CollAlgorithm *algorithms;
    CollPlanner *plan_inter;
    bool allows_short_blocks; /* a block may be shorter than its receive buffer */
    bool is_sized_by_recv;    /* rules test the size of a block of recv, rather than of send */
} Collective;

static inline unsigned algorithm_get_satisfied_requirements(const CollArgs *args)
{
    const int size = args->team.size;
    const bool is_commutative = !args->op || args->op->commutative;
    const bool is_hierarchical =
        args->hierarchy && (is_commutative || args->hierarchy->is_rank_ordered);
    return ((size & (size - 1)) == 0 ? REQUIRES_POWER_OF_TWO : 0) |
           (is_commutative ? REQUIRES_COMMUTATIVE : 0) |
           (is_hierarchical ? REQUIRES_HIERARCHY : 0) |
           (args->in_place ? 0 : REQUIRES_OUT_OF_PLACE) | (size % 2 ? 0 : REQUIRES_EVEN_SIZE) |
           (args->hierarchy && args->hierarchy->is_rank_ordered ? REQUIRES_ORDERED_HIERARCHY : 0) |
           (args->hierarchy && args->hierarchy->has_uniform_nodes ? REQUIRES_UNIFORM_NODES : 0);
}

static inline bool algorithm_is_applicable(const CollAlgorithm *algorithm, const CollArgs *args)
{
    return (algorithm->requirements & ~algorithm_get_satisfied_requirements(args)) == 0;
}

/* Returns the algorithm that args->rules select or, if they select none, the default. */
const CollAlgorithm *collective_get_default(const Collective *collective, const CollArgs *args);

/* Appends that algorithm of `collective` over args->team to `schedule`. */
void collective_plan_default(const Collective *collective, CollSchedule *schedule,
                             const CollArgs *args);

/* Plans a whole MPI call into `schedule`. Uses `forced` if it is not nullptr and is applicable to
 * `args`. */
void collective_plan_call(const Collective *collective, const CollAlgorithm *forced,
                          CollSchedule *schedule, const CollArgs *args);
