/* Chooses the small runs for a projection within a budget, from the cost of the runs so far.
 *
 * The plan first raises the problem size on two nodes. It then doubles the node count at the
 * largest size at which that is affordable, and spends the remainder on more nodes at larger sizes.
 */
#pragma once

#include <glib.h>

/* All splits at one node count and problem size. */
typedef struct {
    int node_count;
    int level;         /* an index into RunPlan.level_scales */
    double duration_s; /* of the runs, one after the other */
    double peak_bytes; /* of the largest run */
    bool has_failed;
} PlanCell;

typedef struct {
    GArray *level_scales; /* of double: the problem sizes relative to the target, ascending to 1 */
    int max_node_count;
    int max_job_count;
    double budget_s, budget_bytes;
    GArray *cells;  /* of the finished PlanCells, which the caller appends */
    int base_level; /* of the node series; initially negative */
} RunPlan;

/* Stores the next cell, with its predicted cost, in `cell`. Returns false if the plan is complete.
 */
bool run_plan_choose_cell(RunPlan *plan, double elapsed_s, PlanCell *cell);

/* Returns how many runs of `cell` fit in the budget at once. */
int run_plan_get_job_count(const RunPlan *plan, const PlanCell *cell);

/* Returns the lowest level whose runs are worth fitting. */
int run_plan_get_first_fitted_level(const RunPlan *plan);
