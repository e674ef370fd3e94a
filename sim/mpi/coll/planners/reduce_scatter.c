#include "sim/mpi/coll/planners/planners.h"

static constexpr size_t LONG_MESSAGE_BYTES = 524288;

static Buffer get_send_vector(const CollArgs *args)
{
    return blocks_get_range(&args->send, 0, args->team.size);
}

/* Returns the blocks that `count` members of the `folded` team represent, starting at member
 * `first`. */
static Buffer get_folded_range(const CollTeam *folded, const BlockBuffer *blocks, int first,
                               int count)
{
    return blocks_get_range(blocks, first + MIN(first, folded->folded_pair_count),
                            first + count + MIN(first + count, folded->folded_pair_count));
}

/* Cost: lg p' alpha + (p'-1)/p' n (beta + gamma).
 * If p is not a power of two, add about 2 alpha + (n + n/p) beta + n gamma. */
static void plan_reduce_scatter_recursive_halving(CollSchedule *schedule, const CollArgs *args)
{
    const int rank = args->team.rank;
    CollArgs folded;
    if (!plan_fold_to_power_of_two(schedule, args, get_send_vector(args), &folded)) {
        schedule_add_recv(schedule, args, rank ^ 1, args->recv.data);
        return;
    }

    const CollTeam *team = &folded.team;
    BlockBuffer partial = args->send, buffers[2] = { partial, partial };
    partial.data.base = folded.send.data.base;
    for (int distance = team->size / 2, round = 0; distance > 0; distance /= 2, round++) {
        const int peer = team->rank ^ distance, first_kept = team->rank & -distance;
        BlockBuffer *incoming = &buffers[round % 2];
        if (round < 2)
            incoming->data.base = schedule_alloc_like(schedule, get_send_vector(args)).base;
        schedule_add_sendrecv(schedule, &folded, peer,
                              get_folded_range(team, &partial, peer & -distance, distance), peer,
                              get_folded_range(team, incoming, first_kept, distance));
        schedule_add_reduce(schedule, get_folded_range(team, &partial, first_kept, distance),
                            get_folded_range(team, incoming, first_kept, distance));
        partial = *incoming;
    }
    if (rank < 2 * team->folded_pair_count)
        schedule_add_send(schedule, args, rank ^ 1, blocks_get_block(&partial, rank ^ 1));
    schedule_add_copy(schedule, args->recv.data, blocks_get_block(&partial, rank));
}

static void plan_pairwise_step(CollSchedule *schedule, const CollArgs *args, Buffer scratch,
                               int iteration)
{
    const int to = coll_team_get_peer(&args->team, iteration + 1);
    schedule_add_sendrecv(schedule, args, to, blocks_get_block(&args->send, to),
                          coll_team_get_peer(&args->team, -iteration - 1), scratch);
    schedule_add_reduce(schedule, scratch, args->recv.data);
}

/* With MPI_IN_PLACE, the result accumulates in scratch memory, because its destination may hold
 * a block that has not been sent yet.
 *
 * Cost: (p-1) alpha + (p-1)/p n (beta + gamma). */
static void plan_reduce_scatter_pairwise(CollSchedule *schedule, const CollArgs *args)
{
    CollArgs accumulate_args = *args;
    if (args->in_place)
        accumulate_args.recv.data = schedule_alloc_like(schedule, args->recv.data);
    schedule_add_copy(schedule, accumulate_args.recv.data,
                      blocks_get_block(&args->send, args->team.rank));
    schedule_add_loop(schedule, &accumulate_args, schedule_alloc_like(schedule, args->recv.data),
                      args->team.size - 1, plan_pairwise_step);
    schedule_add_copy(schedule, args->recv.data, accumulate_args.recv.data);
}

/* Reduces to rank 0, then scatters linearly. On an intercommunicator, the two groups exchange
 * their results before the scatter, which adds alpha + n beta.
 *
 * Cost: reduce(p, n) + (p-1) alpha + (p-1)/p n beta. */
static void plan_reduce_scatter_reduce_then_scatter(CollSchedule *schedule, const CollArgs *args)
{
    Buffer result = plan_local_reduce(schedule, args, get_send_vector(args));
    if (args->remote_size > 0 && args->team.rank == 0) {
        const CollArgs remote_args = coll_args_get_remote(args);
        const Buffer local_result = result;
        result = schedule_alloc_like(schedule, local_result);
        schedule_add_sendrecv(schedule, &remote_args, 0, local_result, 0, result);
    }
    CollArgs scatter_args = *args;
    scatter_args.root = 0;
    scatter_args.send.data.base = result.base;
    plan_scatter_linear(schedule, &scatter_args);
}

static bool is_short_message(const CollArgs *args)
{
    return buffer_get_packed_bytes(get_send_vector(args)) < LONG_MESSAGE_BYTES;
}

static const CollAlgorithm algorithms[] = {
    { "halving", plan_reduce_scatter_recursive_halving, REQUIRES_COMMUTATIVE, is_short_message },
    { "pairwise", plan_reduce_scatter_pairwise, REQUIRES_COMMUTATIVE, nullptr },
    { "reduce-then-scatter", plan_reduce_scatter_reduce_then_scatter, REQUIRES_NOTHING, nullptr },
    { 0 },
};

const Collective coll_reduce_scatter = { "reduce_scatter", algorithms,
                                         plan_reduce_scatter_reduce_then_scatter, false, false };
const Collective coll_reduce_scatter_block = { "reduce_scatter_block", algorithms,
                                               plan_reduce_scatter_reduce_then_scatter, false,
                                               false };
