#include "sim/mpi/coll/algorithm.h"

const CollAlgorithm *collective_get_default(const Collective *collective, const CollArgs *args)
{
    const CollAlgorithm *selected = coll_rules_select_algorithm(args->rules, collective, args);
    if (selected)
        return selected;
    const unsigned unsatisfied = ~algorithm_get_satisfied_requirements(args);
    const CollAlgorithm *algorithm = collective->algorithms;
    while ((algorithm->requirements & unsatisfied) ||
           (algorithm->is_preferred && !algorithm->is_preferred(args)))
        algorithm++;
    return algorithm;
}

void collective_plan_default(const Collective *collective, CollSchedule *schedule,
                             const CollArgs *args)
{
    collective_get_default(collective, args)->plan(schedule, args);
}

void collective_plan_call(const Collective *collective, const CollAlgorithm *forced,
                          CollSchedule *schedule, const CollArgs *args)
{
    if (args->root == MPI_PROC_NULL)
        return;
    if (args->remote_size > 0)
        collective->plan_inter(schedule, args);
    else if (forced && algorithm_is_applicable(forced, args))
        forced->plan(schedule, args);
    else
        collective_plan_default(collective, schedule, args);
}
