/* Helpers and planners that several collectives share.
 *
 * Each planner's comment gives its critical path in the Hockney model, with these symbols:
 *
 *   alpha  the latency of one message
 *   beta   the transfer time per byte
 *   gamma  the reduction time per byte
 *   p      the number of ranks in the team
 *   p'     the largest power of two that is at most p
 *   q      the number of ranks in the remote group of an intercommunicator
 *   p_i    the size of a team at level i of the hierarchy
 *   n      the size in bytes of the whole vector; in a collective with one block per rank, the
 *          total size of the blocks in one buffer, which are assumed to be equal
 *   lg p   ceil(log2(p))
 *
 * bcast(p, n), reduce(p, n) and the like are the costs of the default algorithms. A rank
 * can send one message and receive one message at a time, so a formula is an upper bound where
 * the latencies of a round overlap. Local copies and contention are omitted. The formulas are
 * only documentation: simulated time comes from executing the schedule. */
#pragma once

#include "sim/mpi/coll/collectives.h"

/* A rank's node in a binomial tree. Its children are at rank + distance for each power of two
 * `distance` below `subtree_size`. A child's subtree consists of binomial_tree_get_child_size()
 * consecutive ranks. */
typedef struct {
    int parent;       /* MPI_UNDEFINED at the root */
    int subtree_size; /* including this rank */
} BinomialTree;

static inline BinomialTree binomial_tree_get_node(const CollTeam *team, int root)
{
    const int relative_rank = wrap_index(team->rank - root, team->size),
              lowest_bit = relative_rank & -relative_rank;
    if (relative_rank == 0)
        return (BinomialTree){ MPI_UNDEFINED, team->size };
    return (BinomialTree){ coll_team_get_peer(team, -lowest_bit),
                           MIN(lowest_bit, team->size - relative_rank) };
}

static inline int binomial_tree_get_child_size(BinomialTree tree, int distance)
{
    return MIN(distance, tree.subtree_size - distance);
}

/* K-nomial trees have radix 4, as in Open MPI and Cray MPICH. */
static constexpr int KNOMIAL_RADIX_BITS = 2;

CollPlanner plan_bcast_binomial, plan_bcast_knomial, plan_reduce_knomial, plan_scatter_linear;

/* Broadcasts `data` from rank 0 of the local group.
 * Cost: bcast(p, n). */
void plan_local_bcast(CollSchedule *schedule, const CollArgs *args, Buffer data);

/* Reduces `data` to rank 0 of the local group, and returns the buffer that holds the result on
 * that rank.
 *
 * Cost: reduce(p, n). */
Buffer plan_local_reduce(CollSchedule *schedule, const CollArgs *args, Buffer data);

/* Combines pairs of ranks so that p' ranks remain, including the root. Returns false on a rank
 * that has sent its `data` to rank ^ 1 and is excluded. On the other ranks, sets `folded` to the
 * arguments among the remaining ranks, with the partial result in send.data.
 *
 * Cost: alpha + n beta + n gamma, or 0 if p is a power of two. */
bool plan_fold_to_power_of_two(CollSchedule *schedule, const CollArgs *args, Buffer data,
                               CollArgs *folded);

/* Reduces send.data into recv.data by a recursive-halving reduce-scatter, followed by a binomial
 * gather to the root or, without a root, a recursive-doubling allgather. p must be a power of two.
 * Cost: 2 lg p alpha + (p-1)/p n (2 beta + gamma). */
CollPlanner plan_rabenseifner_phases;

/* Returns true if Rabenseifner's algorithm is preferable to sending whole vectors for `args`. */
bool reduce_is_long_message(const CollArgs *args);
