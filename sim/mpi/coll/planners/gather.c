/* Gather and scatter. A scatter is a gather with the direction of every transfer reversed. */
#include "sim/mpi/coll/planners/planners.h"

typedef enum { TO_ROOT, FROM_ROOT } GatherDirection;

/* One rank's buffers: its own block and, at the root, the blocks of all ranks. */
typedef struct {
    GatherDirection direction;
    Buffer local_block;
    const BlockBuffer *all_blocks;
} GatherBuffers;

static GatherBuffers get_gather_buffers(const CollArgs *args, GatherDirection direction)
{
    return direction == TO_ROOT ? (GatherBuffers){ direction, args->send.data, &args->recv }
                                : (GatherBuffers){ direction, args->recv.data, &args->send };
}

static void copy_local_block(CollSchedule *schedule, const GatherBuffers *buffers, Buffer block)
{
    if (buffers->direction == TO_ROOT)
        schedule_add_copy(schedule, block, buffers->local_block);
    else
        schedule_add_copy(schedule, buffers->local_block, block);
}

static void plan_child_transfer(CollSchedule *schedule, const CollArgs *args,
                                GatherDirection direction, int child, Buffer data)
{
    (direction == TO_ROOT ? schedule_add_recv : schedule_add_send)(schedule, args, child, data);
}

static void plan_parent_transfer(CollSchedule *schedule, const CollArgs *args,
                                 GatherDirection direction, int parent, Buffer data)
{
    (direction == TO_ROOT ? schedule_add_send : schedule_add_recv)(schedule, args, parent, data);
    schedule_end_round(schedule);
}

static void plan_linear_transfers(CollSchedule *schedule, const CollArgs *args,
                                  GatherDirection direction)
{
    const GatherBuffers buffers = get_gather_buffers(args, direction);
    if (!coll_args_is_root(args)) {
        plan_parent_transfer(schedule, args, direction, args->root, buffers.local_block);
        return;
    }
    for (int peer = 0; peer < args->team.size; peer++) {
        if (coll_team_is_self(&args->team, peer))
            copy_local_block(schedule, &buffers, blocks_get_block(buffers.all_blocks, peer));
        else
            plan_child_transfer(schedule, args, direction, peer,
                                blocks_get_block(buffers.all_blocks, peer));
    }
    schedule_end_round(schedule);
}

/* `blocks` has `block_count` blocks, and the subtree's blocks start at index `first`. */
static void plan_subtree_transfers(CollSchedule *schedule, const CollArgs *args,
                                   const GatherBuffers *buffers, BinomialTree tree,
                                   const BlockBuffer *blocks, int first, int block_count)
{
    for (int distance = round_down_to_power_of_two(tree.subtree_size - 1); distance > 0;
         distance /= 2)
        plan_child_transfer(
            schedule, args, buffers->direction, coll_team_get_peer(&args->team, distance),
            schedule_create_view(schedule, blocks, wrap_index(first + distance, block_count),
                                 binomial_tree_get_child_size(tree, distance), block_count));
    copy_local_block(schedule, buffers, blocks_get_block(blocks, first));
    schedule_end_round(schedule);
}

static void plan_binomial_transfers(CollSchedule *schedule, const CollArgs *args,
                                    GatherDirection direction)
{
    const GatherBuffers buffers = get_gather_buffers(args, direction);
    const BinomialTree tree = binomial_tree_get_node(&args->team, args->root);
    if (tree.parent == MPI_UNDEFINED) {
        plan_subtree_transfers(schedule, args, &buffers, tree, buffers.all_blocks, args->root,
                               args->team.size);
    } else if (tree.subtree_size == 1) {
        plan_parent_transfer(schedule, args, direction, tree.parent, buffers.local_block);
    } else {
        const BlockBuffer subtree = {
            schedule_alloc_buffer(schedule,
                                  tree.subtree_size * buffer_get_packed_bytes(buffers.local_block)),
            .split_count = tree.subtree_size
        };
        if (direction == FROM_ROOT)
            plan_parent_transfer(schedule, args, direction, tree.parent, subtree.data);
        plan_subtree_transfers(schedule, args, &buffers, tree, &subtree, 0, tree.subtree_size);
        if (direction == TO_ROOT)
            plan_parent_transfer(schedule, args, direction, tree.parent, subtree.data);
    }
}

/* Cost: lg p alpha + (p-1)/p n beta. */
static void plan_gather_binomial(CollSchedule *schedule, const CollArgs *args)
{
    plan_binomial_transfers(schedule, args, TO_ROOT);
}

/* Cost: (p-1) alpha + (p-1)/p n beta. */
static void plan_gather_linear(CollSchedule *schedule, const CollArgs *args)
{
    plan_linear_transfers(schedule, args, TO_ROOT);
}

/* Cost at the root: q alpha + n beta. */
static void plan_gather_inter_linear(CollSchedule *schedule, const CollArgs *args)
{
    const CollArgs remote_args = coll_args_get_remote(args);
    plan_linear_transfers(schedule, &remote_args, TO_ROOT);
}

/* Cost: lg p alpha + (p-1)/p n beta. */
static void plan_scatter_binomial(CollSchedule *schedule, const CollArgs *args)
{
    plan_binomial_transfers(schedule, args, FROM_ROOT);
}

/* Cost: (p-1) alpha + (p-1)/p n beta. */
void plan_scatter_linear(CollSchedule *schedule, const CollArgs *args)
{
    plan_linear_transfers(schedule, args, FROM_ROOT);
}

/* Cost at the root: q alpha + n beta. */
static void plan_scatter_inter_linear(CollSchedule *schedule, const CollArgs *args)
{
    const CollArgs remote_args = coll_args_get_remote(args);
    plan_linear_transfers(schedule, &remote_args, FROM_ROOT);
}

static const CollAlgorithm gather_algorithms[] = {
    { "binomial", plan_gather_binomial, REQUIRES_NOTHING, nullptr },
    { "linear", plan_gather_linear, REQUIRES_NOTHING, nullptr },
    { 0 },
};

static const CollAlgorithm scatter_algorithms[] = {
    { "binomial", plan_scatter_binomial, REQUIRES_NOTHING, nullptr },
    { "linear", plan_scatter_linear, REQUIRES_NOTHING, nullptr },
    { 0 },
};

/* Only the root knows the counts of a `v` collective, so the binomial tree is not applicable. */
const Collective coll_gather = { "gather", gather_algorithms, plan_gather_inter_linear, false,
                                 false };
const Collective coll_gatherv = { "gatherv", gather_algorithms + 1, plan_gather_inter_linear, true,
                                  false };
const Collective coll_scatter = { "scatter", scatter_algorithms, plan_scatter_inter_linear, false,
                                  true };
const Collective coll_scatterv = { "scatterv", scatter_algorithms + 1, plan_scatter_inter_linear,
                                   true, true };
