/* Estimates the duration of a collective at any size from the schedules that the simulator's own
 * planners produce there, so that a change of algorithm beyond the runs is predicted. */
#pragma once

#include "models/scaling/exchange.h"
#include "sim/mpi/coll/selection/policy.h"
#include "sim/platform/node/node_topology.h"

/* Planning takes time and memory in proportion to the rank count. */
static constexpr int COLLECTIVE_COST_MAX_RANKS = 1 << 24;

typedef struct {
    const char *name;
    CollPolicy *policy;
    const Topology *topology;
    double block_bytes;
    int rank_count;
    int ranks_per_node, ranks_per_process; /* consecutive ranks */
    double node_stride;                    /* between the indexes of the ranks' nodes */
} ProjectedCall;

/* Returns the seconds that `call` takes until its last rank ends, if all start at once, or 0 for a
 * neighbourhood collective. */
double collective_cost_estimate(const ProjectedCall *call, const ExchangeMachine *machine);
