#include "sim/mpi/coll/hierarchy.h"
#include "sim/mpi/coll/planners/allgather_phase.h"
#include "sim/mpi/coll/planners/pipeline.h"
#include "sim/mpi/coll/planners/planners.h"

static constexpr size_t SHORT_MESSAGE_BYTES = 12288;
static constexpr size_t LONG_MESSAGE_BYTES = 524288;
static constexpr int MIN_SCATTER_RANKS = 8;

/* Sends to the largest subtree first, since that subtree has the most rounds left. A rank's parent
 * is its position relative to the root, with the lowest non-zero digit in base 2^`radix_bits`
 * cleared. */
static inline void plan_tree_bcast(CollSchedule *schedule, const CollArgs *args, int radix_bits)
{
    const CollTeam *team = &args->team;
    const int position = wrap_index(team->rank - args->root, team->size), radix = 1 << radix_bits;
    const int bit_count = (int)(position ? (unsigned)__builtin_ctz(position)
                                         : g_bit_storage(team->size - 1) + radix_bits - 1);
    const int level_shift = bit_count / radix_bits * radix_bits;
    if (position > 0) {
        schedule_add_recv(schedule, args,
                          coll_team_get_peer(team, -(position & (radix - 1) << level_shift)),
                          args->recv.data);
        schedule_end_round(schedule);
    }
    for (int distance = 1 << level_shift >> radix_bits; distance > 0; distance >>= radix_bits)
        for (int digit = 1; digit < radix && position + digit * distance < team->size; digit++)
            schedule_add_send(schedule, args, coll_team_get_peer(team, digit * distance),
                              args->recv.data);
    schedule_end_round(schedule);
}

/* Cost: lg p (alpha + n beta). */
void plan_bcast_binomial(CollSchedule *schedule, const CollArgs *args)
{
    plan_tree_bcast(schedule, args, 1);
}

/* Cost: lg p / 2 (alpha + 3 n beta). */
void plan_bcast_knomial(CollSchedule *schedule, const CollArgs *args)
{
    plan_tree_bcast(schedule, args, KNOMIAL_RADIX_BITS);
}

static void plan_scatter_in_place(CollSchedule *schedule, const CollArgs *args)
{
    const CollTeam *team = &args->team;
    const BinomialTree tree = binomial_tree_get_node(team, args->root);
    if (tree.parent != MPI_UNDEFINED) {
        schedule_add_recv(
            schedule, args, tree.parent,
            schedule_create_view(schedule, &args->recv, team->rank, tree.subtree_size, team->size));
        schedule_end_round(schedule);
    }
    for (int distance = round_down_to_power_of_two(tree.subtree_size - 1); distance > 0;
         distance /= 2) {
        const int child = coll_team_get_peer(team, distance);
        schedule_add_send(schedule, args, child,
                          schedule_create_view(schedule, &args->recv, child,
                                               binomial_tree_get_child_size(tree, distance),
                                               team->size));
    }
    schedule_end_round(schedule);
}

/* Ranks may use different datatypes, so the blocks are ranges of the packed bytes. Runs
 * `plan_first`, unless it is nullptr, and then `plan_second` on those blocks. */
static void plan_on_packed_bytes(CollSchedule *schedule, const CollArgs *args,
                                 CollPlanner *plan_first, CollPlanner *plan_second)
{
    const Buffer data = args->recv.data;
    const bool needs_packing = !buffer_is_contiguous(data);
    const Buffer packed =
        needs_packing ? schedule_alloc_buffer(schedule, buffer_get_packed_bytes(data))
                      : buffer_wrap_bytes(buffer_get_start(data), buffer_get_packed_bytes(data));
    CollArgs block_args = *args;
    block_args.recv = (BlockBuffer){ packed, .split_count = args->team.size };
    if (needs_packing && coll_args_is_root(args))
        schedule_add_copy(schedule, packed, data);
    if (plan_first)
        plan_first(schedule, &block_args);
    plan_second(schedule, &block_args);
    if (needs_packing && !coll_args_is_root(args))
        schedule_add_copy(schedule, data, packed);
}

/* A binomial scatter, then a recursive-doubling allgather.
 * Cost: 2 lg p alpha + 2 (p-1)/p n beta. */
static void plan_bcast_scatter_recursive_doubling_allgather(CollSchedule *schedule,
                                                            const CollArgs *args)
{
    plan_on_packed_bytes(schedule, args, plan_scatter_in_place,
                         plan_allgather_phase_recursive_doubling);
}

/* A binomial scatter, then Bruck's allgather.
 * Cost: 2 lg p alpha + 2 (p-1)/p n beta, for any p. */
static void plan_bcast_scatter_bruck_allgather(CollSchedule *schedule, const CollArgs *args)
{
    plan_on_packed_bytes(schedule, args, plan_scatter_in_place, plan_allgather_phase_bruck);
}

/* Van de Geijn's algorithm: a binomial scatter, then a ring allgather.
 * Cost: (lg p + p-1) alpha + 2 (p-1)/p n beta. */
static void plan_bcast_scatter_ring_allgather(CollSchedule *schedule, const CollArgs *args)
{
    plan_on_packed_bytes(schedule, args, plan_scatter_in_place, plan_allgather_phase_ring);
}

static void plan_bcast_pipeline(CollSchedule *schedule, const CollArgs *args)
{
    plan_on_packed_bytes(schedule, args, nullptr, plan_segmented_chain);
}

static void plan_bcast_binary_tree(CollSchedule *schedule, const CollArgs *args)
{
    plan_on_packed_bytes(schedule, args, nullptr, plan_segmented_binary_tree);
}

/* Cost: bcast(p_i, n) at each level. */
static void plan_bcast_hierarchical(CollSchedule *schedule, const CollArgs *args)
{
    HierarchyPath path;
    coll_hierarchy_get_path(args->hierarchy, args->team.rank, args->root, &path);
    for (int level = path.level_count; level-- > 0;) {
        const CollArgs level_args = coll_args_get_level(args, &path, level);
        collective_plan_default(&coll_bcast, schedule, &level_args);
    }
}

void plan_local_bcast(CollSchedule *schedule, const CollArgs *args, Buffer data)
{
    CollArgs local_args = *args;
    local_args.root = 0;
    local_args.recv = (BlockBuffer){ .data = data };
    local_args.op = nullptr;
    collective_plan_default(&coll_bcast, schedule, &local_args);
}

/* The root sends to rank 0 of the other group, which broadcasts among its p ranks.
 * Cost: alpha + n beta + bcast(p, n). */
static void plan_bcast_inter(CollSchedule *schedule, const CollArgs *args)
{
    const CollArgs remote_args = coll_args_get_remote(args);
    if (args->root == MPI_ROOT) {
        schedule_add_send(schedule, &remote_args, 0, args->recv.data);
        return;
    }
    if (args->team.rank == 0)
        schedule_add_recv(schedule, &remote_args, args->root, args->recv.data);
    schedule_end_round(schedule);
    plan_local_bcast(schedule, args, args->recv.data);
}

static bool is_short_message(const CollArgs *args)
{
    return buffer_get_packed_bytes(args->recv.data) < SHORT_MESSAGE_BYTES ||
           args->team.size < MIN_SCATTER_RANKS;
}

static bool is_long_message(const CollArgs *args)
{
    const int size = args->team.size;
    return allgather_is_ring_preferred(
        args, buffer_get_packed_bytes(args->recv.data),
        round_down_to_power_of_two(size) == size ? LONG_MESSAGE_BYTES : SHORT_MESSAGE_BYTES);
}

static const CollAlgorithm algorithms[] = {
    { "hierarchical", plan_bcast_hierarchical, REQUIRES_HIERARCHY, nullptr },
    { "binomial", plan_bcast_binomial, REQUIRES_NOTHING, is_short_message },
    { "scatter-ring", plan_bcast_scatter_ring_allgather, REQUIRES_NOTHING, is_long_message },
    { "scatter-doubling", plan_bcast_scatter_recursive_doubling_allgather, REQUIRES_POWER_OF_TWO,
      nullptr },
    { "scatter-bruck", plan_bcast_scatter_bruck_allgather, REQUIRES_NOTHING, nullptr },
    { "knomial", plan_bcast_knomial, REQUIRES_NOTHING, nullptr },
    { "binary", plan_bcast_binary_tree, REQUIRES_NOTHING, nullptr },
    { "pipeline", plan_bcast_pipeline, REQUIRES_NOTHING, nullptr },
    { 0 },
};

const Collective coll_bcast = { "bcast", algorithms, plan_bcast_inter, false, true };
