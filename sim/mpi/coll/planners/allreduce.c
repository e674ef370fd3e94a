#include "sim/mpi/coll/hierarchy.h"
#include "sim/mpi/coll/planners/allgather_phase.h"
#include "sim/mpi/coll/planners/planners.h"

/* Open MPI's segment size. */
static constexpr size_t RING_SEGMENT_BYTES = 1 << 20;

/* Runs `planner` on a power-of-two subset of the ranks, then sends the result to the excluded
 * ranks. */
static void plan_on_power_of_two(CollSchedule *schedule, const CollArgs *args, CollPlanner *planner)
{
    const int rank = args->team.rank;
    CollArgs folded;
    if (plan_fold_to_power_of_two(schedule, args, args->send.data, &folded)) {
        planner(schedule, &folded);
        if (rank < 2 * folded.team.folded_pair_count)
            schedule_add_send(schedule, args, rank ^ 1, args->recv.data);
    } else {
        schedule_add_recv(schedule, args, rank ^ 1, args->recv.data);
    }
    schedule_end_round(schedule);
}

/* Both peers use the lower rank's data as the left operand, so all ranks get bitwise identical
 * results. */
static void plan_recursive_doubling(CollSchedule *schedule, const CollArgs *args)
{
    Buffer partial = args->recv.data, incoming = schedule_alloc_like(schedule, partial);
    schedule_add_copy(schedule, partial, args->send.data);
    for (int distance = 1; distance < args->team.size; distance *= 2) {
        const int peer = args->team.rank ^ distance;
        schedule_add_sendrecv(schedule, args, peer, partial, peer, incoming);
        const Buffer left = peer < args->team.rank ? incoming : partial;
        partial = peer < args->team.rank ? partial : incoming;
        incoming = left;
        schedule_add_reduce(schedule, left, partial);
    }
    schedule_add_copy(schedule, args->recv.data, partial);
}

/* Cost: lg p' (alpha + n beta + n gamma).
 * If p is not a power of two, add 2 alpha + 2 n beta + n gamma. */
static void plan_allreduce_recursive_doubling(CollSchedule *schedule, const CollArgs *args)
{
    plan_on_power_of_two(schedule, args, plan_recursive_doubling);
}

/* A recursive-halving reduce-scatter, then a recursive-doubling allgather.
 * Cost: 2 lg p' alpha + (p'-1)/p' n (2 beta + gamma).
 * If p is not a power of two, add 2 alpha + 2 n beta + n gamma. */
static void plan_allreduce_rabenseifner(CollSchedule *schedule, const CollArgs *args)
{
    plan_on_power_of_two(schedule, args, plan_rabenseifner_phases);
}

static void plan_ring_reduce_step(CollSchedule *schedule, const CollArgs *args, Buffer scratch,
                                  int iteration)
{
    const CollTeam *team = &args->team;
    const Buffer partial = blocks_get_block(&args->recv, coll_team_get_peer(team, -iteration - 2));
    scratch.count = partial.count;
    schedule_add_sendrecv(schedule, args, coll_team_get_peer(team, 1),
                          blocks_get_block(&args->recv, coll_team_get_peer(team, -iteration - 1)),
                          coll_team_get_peer(team, -1), scratch);
    schedule_add_reduce(schedule, scratch, partial);
}

/* A ring reduce-scatter, then a ring allgather.
 * Cost: 2 (p-1) alpha + (p-1)/p n (2 beta + gamma). */
static void plan_allreduce_ring(CollSchedule *schedule, const CollArgs *args)
{
    const int size = args->team.size;
    CollArgs block_args = *args;
    block_args.recv.split_count = size;
    schedule_add_copy(schedule, args->recv.data, args->send.data);
    schedule_add_loop(schedule, &block_args,
                      schedule_alloc_like(schedule, blocks_get_block(&block_args.recv, size - 1)),
                      size - 1, plan_ring_reduce_step);
    plan_allgather_phase_ring(schedule, &block_args);
}

/* The ring algorithm on s successive segments, whose blocks have at most RING_SEGMENT_BYTES.
 * Cost: 2 s (p-1) alpha + (p-1)/p n (2 beta + gamma). */
static void plan_allreduce_segmented_ring(CollSchedule *schedule, const CollArgs *args)
{
    const size_t size_bytes = buffer_get_packed_bytes(args->recv.data),
                 pass_bytes = RING_SEGMENT_BYTES * args->team.size;
    const int segment_count = (int)MAX((size_bytes + pass_bytes - 1) / pass_bytes, 1);
    const BlockBuffer send = { args->send.data, .split_count = segment_count },
                      recv = { args->recv.data, .split_count = segment_count };
    for (int i = 0; i < segment_count; i++) {
        CollArgs segment_args = *args;
        segment_args.send.data = blocks_get_block(&send, i);
        segment_args.recv.data = blocks_get_block(&recv, i);
        plan_allreduce_ring(schedule, &segment_args);
    }
}

/* Cost: reduce(p, n) + bcast(p, n). */
static void plan_allreduce_reduce_bcast(CollSchedule *schedule, const CollArgs *args)
{
    CollArgs rooted_args = *args;
    rooted_args.root = 0;
    collective_plan_default(&coll_reduce, schedule, &rooted_args);
    plan_local_bcast(schedule, args, args->recv.data);
}

/* A k-nomial reduction and broadcast.
 * Cost: lg p / 2 (2 alpha + 3 n (2 beta + gamma)). */
static void plan_allreduce_knomial(CollSchedule *schedule, const CollArgs *args)
{
    CollArgs rooted_args = *args;
    rooted_args.root = 0;
    plan_reduce_knomial(schedule, &rooted_args);
    plan_bcast_knomial(schedule, &rooted_args);
}

/* Cost: allreduce(p_i, n) at the top level, plus reduce(p_i, n) + bcast(p_i, n) at each lower
 * level. */
static void plan_allreduce_hierarchical(CollSchedule *schedule, const CollArgs *args)
{
    const int top_level = args->hierarchy->level_count - 1;
    HierarchyPath path;
    coll_hierarchy_get_path(args->hierarchy, args->team.rank, MPI_UNDEFINED, &path);
    for (int level = 0; level < path.level_count; level++) {
        CollArgs level_args = coll_args_get_level(args, &path, level);
        if (level > 0)
            level_args.send.data = args->recv.data;
        if (level == top_level)
            level_args.root = MPI_UNDEFINED;
        collective_plan_default(level == top_level ? &coll_allreduce : &coll_reduce, schedule,
                                &level_args);
    }
    for (int level = MIN(path.level_count, top_level); level-- > 0;) {
        const CollArgs level_args = coll_args_get_level(args, &path, level);
        collective_plan_default(&coll_bcast, schedule, &level_args);
    }
}

/* Each group reduces to its rank 0, which exchanges results with the remote rank 0 and broadcasts.
 * Cost: max(reduce(p, n), reduce(q, n)) + alpha + n beta + bcast(p, n). */
static void plan_allreduce_inter(CollSchedule *schedule, const CollArgs *args)
{
    const CollArgs remote_args = coll_args_get_remote(args);
    const Buffer local_result = plan_local_reduce(schedule, args, args->send.data);
    if (args->team.rank == 0)
        schedule_add_sendrecv(schedule, &remote_args, 0, local_result, 0, args->recv.data);
    plan_local_bcast(schedule, args, args->recv.data);
}

static const CollAlgorithm algorithms[] = {
    { "scatter-allgather", plan_allreduce_rabenseifner, REQUIRES_COMMUTATIVE,
      reduce_is_long_message },
    { "hierarchical", plan_allreduce_hierarchical, REQUIRES_HIERARCHY, nullptr },
    { "doubling", plan_allreduce_recursive_doubling, REQUIRES_NOTHING, nullptr },
    { "ring", plan_allreduce_ring, REQUIRES_COMMUTATIVE, nullptr },
    { "segmented-ring", plan_allreduce_segmented_ring, REQUIRES_COMMUTATIVE, nullptr },
    { "reduce-bcast", plan_allreduce_reduce_bcast, REQUIRES_NOTHING, nullptr },
    { "knomial", plan_allreduce_knomial, REQUIRES_COMMUTATIVE, nullptr },
    { 0 },
};

const Collective coll_allreduce = { "allreduce", algorithms, plan_allreduce_inter, false, false };
