/* The communication phase of an allgather, which is also the last phase of a long broadcast and of
 * a ring allreduce. */
#pragma once

#include "sim/mpi/coll/schedule.h"

/* These planners fill all blocks of args->recv, given that each rank holds its own block. The root,
 * if there is one, already holds all blocks and receives none. */
CollPlanner plan_allgather_phase_recursive_doubling, plan_allgather_phase_bruck,
    plan_allgather_phase_ring;

/* Returns true if a ring is preferable to a logarithmic algorithm: `total_bytes` is at least
 * `threshold_bytes`, and the average block is large enough. */
bool allgather_is_ring_preferred(const CollArgs *args, size_t total_bytes, size_t threshold_bytes);
