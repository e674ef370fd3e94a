#include "sim/mpi/coll/planners/allgather_phase.h"
#include "sim/mpi/coll/planners/planners.h"

static constexpr size_t SHORT_MESSAGE_BYTES = 81920;
static constexpr size_t LONG_MESSAGE_BYTES = 524288;

static void copy_local_block(CollSchedule *schedule, const CollArgs *args)
{
    schedule_add_copy(schedule, blocks_get_block(&args->recv, args->team.rank), args->send.data);
}

/* Cost: lg p alpha + (p-1)/p n beta. */
static void plan_allgather_recursive_doubling(CollSchedule *schedule, const CollArgs *args)
{
    copy_local_block(schedule, args);
    plan_allgather_phase_recursive_doubling(schedule, args);
}

/* Cost: lg p alpha + (p-1)/p n beta, for any p. */
static void plan_allgather_bruck(CollSchedule *schedule, const CollArgs *args)
{
    copy_local_block(schedule, args);
    plan_allgather_phase_bruck(schedule, args);
}

/* Cost: (p-1) alpha + (p-1)/p n beta. */
static void plan_allgather_ring(CollSchedule *schedule, const CollArgs *args)
{
    copy_local_block(schedule, args);
    plan_allgather_phase_ring(schedule, args);
}

/* Adds a transfer of the blocks of the pair of ranks that is `distance` pairs after the caller's.
 * The blocks of an allgatherv need not be adjacent, and are separate messages. */
static void add_pair_transfer(
    CollSchedule *schedule, const CollArgs *args,
    typeof(schedule_add_send) *add_transfer, // NOLINT(readability-redundant-parentheses)
    int peer, int distance)
{
    const int first = wrap_index((args->team.rank & ~1) + 2 * distance, args->team.size);
    if (!args->recv.irregular) {
        add_transfer(schedule, args, peer, blocks_get_range(&args->recv, first, first + 2));
        return;
    }
    add_transfer(schedule, args, peer, blocks_get_block(&args->recv, first));
    add_transfer(schedule, args, peer, blocks_get_block(&args->recv, first + 1));
}

/* Chen's neighbour exchange. A rank alternates between its two neighbours, and forwards the pair of
 * blocks that it received last. p must be even.
 * Cost: p/2 alpha + (p-1)/p n beta. */
static void plan_neighbor_exchange_step(CollSchedule *schedule, const CollArgs *args,
                                        [[maybe_unused]] Buffer scratch, int iteration)
{
    const int direction = (args->team.rank + iteration) % 2 ? -1 : 1;
    const int peer = coll_team_get_peer(&args->team, direction);
    if (iteration == 0) {
        schedule_add_sendrecv(schedule, args, peer, blocks_get_block(&args->recv, args->team.rank),
                              peer, blocks_get_block(&args->recv, peer));
        return;
    }
    add_pair_transfer(schedule, args, schedule_add_recv, peer, direction * ((iteration + 1) / 2));
    add_pair_transfer(schedule, args, schedule_add_send, peer, -direction * (iteration / 2));
}

static void plan_allgather_neighbor_exchange(CollSchedule *schedule, const CollArgs *args)
{
    copy_local_block(schedule, args);
    schedule_add_loop(schedule, args, buffer_wrap_bytes(nullptr, 0), args->team.size / 2,
                      plan_neighbor_exchange_step);
}

/* Returns the blocks of `count` members of `team` from index `first`, wrapping around. A member
 * holds the blocks from its own rank up to the next member's. */
static Buffer create_member_view(CollSchedule *schedule, const CollArgs *args,
                                 const HierarchyLevel *level, const CollTeam *team, int first,
                                 int count)
{
    const int size = args->team.size;
    const int position = (int)(team->ranks - level->ranks) + first;
    const int end = position + count >= level->member_count
                        ? size + level->ranks[position + count - level->member_count]
                        : level->ranks[position + count];
    return schedule_create_view(schedule, &args->recv, level->ranks[position],
                                end - level->ranks[position], size);
}

static void plan_level_gather(CollSchedule *schedule, const CollArgs *args,
                              const HierarchyLevel *level, const CollArgs *level_args)
{
    const CollTeam *team = &level_args->team;
    const BinomialTree tree = binomial_tree_get_node(team, 0);
    for (int distance = 1; distance < tree.subtree_size; distance *= 2)
        schedule_add_recv(schedule, level_args, team->rank + distance,
                          create_member_view(schedule, args, level, team, team->rank + distance,
                                             binomial_tree_get_child_size(tree, distance)));
    schedule_end_round(schedule);
    if (tree.parent != MPI_UNDEFINED)
        schedule_add_send(
            schedule, level_args, tree.parent,
            create_member_view(schedule, args, level, team, team->rank, tree.subtree_size));
    schedule_end_round(schedule);
}

static void plan_level_bruck(CollSchedule *schedule, const CollArgs *args,
                             const HierarchyLevel *level, const CollArgs *level_args)
{
    const CollTeam *team = &level_args->team;
    for (int distance = 1; distance < team->size; distance *= 2) {
        const int count = MIN(distance, team->size - distance),
                  from = coll_team_get_peer(team, distance);
        schedule_add_sendrecv(schedule, level_args, coll_team_get_peer(team, -distance),
                              create_member_view(schedule, args, level, team, team->rank, count),
                              from, create_member_view(schedule, args, level, team, from, count));
    }
}

/* A binomial gather at each lower level, Bruck's algorithm at the top level, and binomial
 * broadcasts back down, so that each block enters a node once.
 *
 * Cost: lg p_i alpha + n beta at the top level, plus lg p_i (2 alpha + n beta) at each lower level.
 */
static void plan_allgather_hierarchical(CollSchedule *schedule, const CollArgs *args)
{
    const int top_level = args->hierarchy->level_count - 1;
    HierarchyPath path;
    coll_hierarchy_get_path(args->hierarchy, args->team.rank, MPI_UNDEFINED, &path);
    copy_local_block(schedule, args);
    for (int level = 0; level < path.level_count; level++) {
        const CollArgs level_args = coll_args_get_level(args, &path, level);
        (level == top_level ? plan_level_bruck : plan_level_gather)(
            schedule, args, &args->hierarchy->levels[level], &level_args);
    }
    const Buffer all_blocks =
        schedule_create_view(schedule, &args->recv, 0, args->team.size, args->team.size);
    for (int level = MIN(path.level_count, top_level); level-- > 0;) {
        CollArgs level_args = coll_args_get_level(args, &path, level);
        level_args.recv = (BlockBuffer){ .data = all_blocks };
        plan_bcast_binomial(schedule, &level_args);
    }
}

/* Rank 0 of each group gathers the q remote blocks and broadcasts them in its own group.
 * Cost: q alpha + n beta + bcast(p, n). */
static void plan_allgather_inter(CollSchedule *schedule, const CollArgs *args)
{
    const CollArgs remote_args = coll_args_get_remote(args);
    for (int peer = 0; args->team.rank == 0 && peer < args->remote_size; peer++)
        schedule_add_recv(schedule, &remote_args, peer, blocks_get_block(&args->recv, peer));
    schedule_add_send(schedule, &remote_args, 0, args->send.data);
    schedule_end_round(schedule);
    plan_local_bcast(schedule, args,
                     schedule_create_view(schedule, &remote_args.recv, 0, args->remote_size,
                                          remote_args.team.size));
}

static bool is_long_message(const CollArgs *args)
{
    const int size = args->team.size;
    const BlockBuffer *blocks = &args->recv;
    const size_t size_bytes =
        blocks->irregular ? (size_t)(blocks->irregular->total_count * blocks->data.type->size_bytes)
                          : size * buffer_get_packed_bytes(blocks->data);
    return allgather_is_ring_preferred(
        args, size_bytes,
        round_down_to_power_of_two(size) == size ? LONG_MESSAGE_BYTES : SHORT_MESSAGE_BYTES);
}

static const CollAlgorithm algorithms[] = {
    { "ring", plan_allgather_ring, REQUIRES_NOTHING, is_long_message },
    { "doubling", plan_allgather_recursive_doubling, REQUIRES_POWER_OF_TWO, nullptr },
    { "bruck", plan_allgather_bruck, REQUIRES_NOTHING, nullptr },
    { "neighbor-exchange", plan_allgather_neighbor_exchange, REQUIRES_EVEN_SIZE, nullptr },
    { "hierarchical", plan_allgather_hierarchical, REQUIRES_ORDERED_HIERARCHY, nullptr },
    { 0 },
};

const Collective coll_allgather = { "allgather", algorithms, plan_allgather_inter, false, true };
const Collective coll_allgatherv = { "allgatherv", algorithms, plan_allgather_inter, false, true };
