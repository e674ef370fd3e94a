#include "sim/mpi/coll/hierarchy.h"
#include "sim/mpi/coll/planners/planners.h"

static constexpr size_t SHORT_MESSAGE_BYTES = 2048;

/* Reduces the subtree's data in rank order and returns the buffer that holds the result. Each
 * child's data is the right operand and becomes the new partial result, which saves a copy. */
static Buffer reduce_children(CollSchedule *schedule, const CollArgs *args, BinomialTree tree)
{
    Buffer partial = args->send.data, buffers[2];
    for (int distance = 1, child = 0; distance < tree.subtree_size; distance *= 2, child++) {
        if (child < 2)
            buffers[child] = child == 1 && coll_args_is_root(args)
                                 ? args->recv.data
                                 : schedule_alloc_like(schedule, partial);
        schedule_add_recv(schedule, args, coll_team_get_peer(&args->team, distance),
                          buffers[child % 2]);
        schedule_end_round(schedule);
        schedule_add_reduce(schedule, partial, buffers[child % 2]);
        partial = buffers[child % 2];
    }
    return partial;
}

/* Only a tree rooted at rank 0 preserves rank order, so a non-commutative operation reduces to
 * rank 0, which forwards the result to the root.
 *
 * Cost: lg p (alpha + n beta + n gamma), plus alpha + n beta if the result is forwarded. */
static void plan_reduce_binomial(CollSchedule *schedule, const CollArgs *args)
{
    const int tree_root = args->op->commutative ? args->root : 0;
    const BinomialTree tree = binomial_tree_get_node(&args->team, tree_root);
    const Buffer partial = reduce_children(schedule, args, tree);
    if (tree.parent != MPI_UNDEFINED)
        schedule_add_send(schedule, args, tree.parent, partial);
    else if (coll_args_is_root(args))
        schedule_add_copy(schedule, args->recv.data, partial);
    else
        schedule_add_send(schedule, args, args->root, partial);
    if (tree_root != args->root && coll_args_is_root(args)) {
        schedule_end_round(schedule);
        schedule_add_recv(schedule, args, tree_root, args->recv.data);
    }
    schedule_end_round(schedule);
}

/* The reverse of the k-nomial broadcast: a rank receives from up to three children at once.
 * Cost: lg p / 2 (alpha + 3 n (beta + gamma)). */
void plan_reduce_knomial(CollSchedule *schedule, const CollArgs *args)
{
    constexpr int RADIX = 1 << KNOMIAL_RADIX_BITS;
    const CollTeam *team = &args->team;
    const int position = wrap_index(team->rank - args->root, team->size);
    Buffer partial = args->send.data, buffers[RADIX];
    int distance = 1, child_count = 0;
    for (; distance < team->size && position % (RADIX * distance) == 0; distance *= RADIX) {
        const int first_child = child_count;
        for (int digit = 1; digit < RADIX && position + digit * distance < team->size; digit++) {
            if (child_count < RADIX)
                buffers[child_count] = schedule_alloc_like(schedule, partial);
            schedule_add_recv(schedule, args, coll_team_get_peer(team, digit * distance),
                              buffers[child_count++ % RADIX]);
        }
        schedule_end_round(schedule);
        for (int child = first_child; child < child_count; child++) {
            schedule_add_reduce(schedule, partial, buffers[child % RADIX]);
            partial = buffers[child % RADIX];
        }
    }
    if (position > 0)
        schedule_add_send(schedule, args,
                          coll_team_get_peer(team, -(position % (RADIX * distance))), partial);
    else
        schedule_add_copy(schedule, args->recv.data, partial);
    schedule_end_round(schedule);
}

bool plan_fold_to_power_of_two(CollSchedule *schedule, const CollArgs *args, Buffer data,
                               CollArgs *folded)
{
    const int rank = args->team.rank;
    const int pair_count = args->team.size - round_down_to_power_of_two(args->team.size);
    const bool keeps_odd_ranks = args->root > 0 && args->root % 2 == 1;
    if (rank < 2 * pair_count && rank % 2 != keeps_odd_ranks) {
        schedule_add_send(schedule, args, rank ^ 1, data);
        schedule_end_round(schedule);
        return false;
    }

    *folded = *args;
    folded->team.size -= pair_count;
    folded->team.rank -= MIN(pair_count, (rank + 1) / 2);
    folded->team.folded_pair_count = pair_count;
    folded->team.keeps_odd_ranks = keeps_odd_ranks;
    if (args->root != MPI_UNDEFINED)
        folded->root -= MIN(pair_count, (args->root + 1) / 2);
    folded->send.data = rank < 2 * pair_count ? schedule_alloc_like(schedule, data) : data;
    if (rank < 2 * pair_count) {
        schedule_add_recv(schedule, args, rank ^ 1, folded->send.data);
        schedule_end_round(schedule);
        schedule_add_reduce(schedule, data, folded->send.data);
    }
    return true;
}

static Buffer get_buffer_half(Buffer data, bool is_upper)
{
    const MPI_Count middle = data.count / 2;
    return is_upper ? buffer_get_slice(data, middle, data.count - middle)
                    : buffer_get_slice(data, 0, middle);
}

/* Adjacent ranks exchange first, so the longest messages stay within a node. */
static void plan_halving_step(CollSchedule *schedule, const CollArgs *args, Buffer source,
                              Buffer result, Buffer scratch, int distance)
{
    if (distance == args->team.size) {
        schedule_add_copy(schedule, result, source);
        return;
    }
    const int peer = args->team.rank ^ distance;
    const bool is_upper = args->team.rank & distance, in_place = source.base == result.base;
    const Buffer kept = get_buffer_half(result, is_upper);
    const Buffer incoming = in_place ? buffer_get_slice(scratch, 0, kept.count) : kept;
    schedule_add_sendrecv(schedule, args, peer, get_buffer_half(source, !is_upper), peer, incoming);
    schedule_add_reduce(schedule, in_place ? incoming : get_buffer_half(source, is_upper), kept);

    plan_halving_step(schedule, args, kept, kept, scratch, 2 * distance);

    const bool is_allreduce = args->root == MPI_UNDEFINED;
    const int root_distance = args->team.rank ^ args->root;
    if (is_allreduce || root_distance / distance == 0)
        schedule_add_recv(schedule, args, peer, get_buffer_half(result, !is_upper));
    if (is_allreduce || root_distance / distance == 1)
        schedule_add_send(schedule, args, peer, kept);
    schedule_end_round(schedule);
}

void plan_rabenseifner_phases(CollSchedule *schedule, const CollArgs *args)
{
    const Buffer source = args->send.data, result = args->recv.data;
    const Buffer largest_operand =
        source.base == result.base ? result : get_buffer_half(result, true);
    plan_halving_step(schedule, args, source, result,
                      schedule_alloc_like(schedule, get_buffer_half(largest_operand, true)), 1);
}

/* A recursive-halving reduce-scatter, then a binomial gather.
 * Cost: 2 lg p' alpha + (p'-1)/p' n (2 beta + gamma).
 * If p is not a power of two, add alpha + n beta + n gamma. */
static void plan_reduce_rabenseifner(CollSchedule *schedule, const CollArgs *args)
{
    CollArgs folded;
    if (!plan_fold_to_power_of_two(schedule, args, args->send.data, &folded))
        return;
    if (!coll_args_is_root(args))
        folded.recv.data = schedule_alloc_like(schedule, args->send.data);
    plan_rabenseifner_phases(schedule, &folded);
}

/* Cost: reduce(p_i, n) at each level. */
static void plan_reduce_hierarchical(CollSchedule *schedule, const CollArgs *args)
{
    HierarchyPath path;
    coll_hierarchy_get_path(args->hierarchy, args->team.rank, args->root, &path);
    Buffer partial = args->recv.data;
    if (!coll_args_is_root(args) && path.level_count > 1)
        partial = schedule_alloc_like(schedule, args->send.data);
    for (int level = 0; level < path.level_count; level++) {
        CollArgs level_args = coll_args_get_level(args, &path, level);
        level_args.send.data = level == 0 ? args->send.data : partial;
        level_args.recv.data = partial;
        collective_plan_default(&coll_reduce, schedule, &level_args);
    }
}

Buffer plan_local_reduce(CollSchedule *schedule, const CollArgs *args, Buffer data)
{
    CollArgs local_args = *args;
    local_args.root = 0;
    local_args.send = (BlockBuffer){ .data = data };
    local_args.recv =
        (BlockBuffer){ .data = args->team.rank == 0 ? schedule_alloc_like(schedule, data) : data };
    collective_plan_default(&coll_reduce, schedule, &local_args);
    return local_args.recv.data;
}

/* The p ranks of the non-root group reduce to their rank 0, which sends the result to the root.
 * Cost: reduce(p, n) + alpha + n beta. */
static void plan_reduce_inter(CollSchedule *schedule, const CollArgs *args)
{
    const CollArgs remote_args = coll_args_get_remote(args);
    if (args->root == MPI_ROOT) {
        schedule_add_recv(schedule, &remote_args, 0, args->recv.data);
        return;
    }
    const Buffer result = plan_local_reduce(schedule, args, args->send.data);
    if (args->team.rank == 0)
        schedule_add_send(schedule, &remote_args, args->root, result);
}

bool reduce_is_long_message(const CollArgs *args)
{
    return buffer_get_packed_bytes(args->send.data) > SHORT_MESSAGE_BYTES &&
           args->op->kind != OP_USER &&
           args->send.data.count >= round_down_to_power_of_two(args->team.size);
}

static const CollAlgorithm algorithms[] = {
    { "scatter-gather", plan_reduce_rabenseifner, REQUIRES_COMMUTATIVE, reduce_is_long_message },
    { "hierarchical", plan_reduce_hierarchical, REQUIRES_HIERARCHY, nullptr },
    { "binomial", plan_reduce_binomial, REQUIRES_NOTHING, nullptr },
    { "knomial", plan_reduce_knomial, REQUIRES_COMMUTATIVE, nullptr },
    { 0 },
};

const Collective coll_reduce = { "reduce", algorithms, plan_reduce_inter, false, false };
