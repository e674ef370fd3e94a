#include "sim/mpi/coll/planners/pipeline.h"

/* Open MPI's segment sizes. */
static constexpr MPI_Count TREE_SEGMENT_BYTES = 1024;
static constexpr MPI_Count CHAIN_SEGMENT_BYTES = 128 * 1024;
static constexpr MPI_Count MAX_SEGMENT_COUNT = 512;

/* Receives segment `index` from the parent in a tree of `radix`, and forwards it to the children.
 */
static void forward_segment(CollSchedule *schedule, const CollArgs *args, int radix, int index)
{
    const int size = args->team.size, position = wrap_index(args->team.rank - args->root, size);
    const Buffer segment = blocks_get_block(&args->recv, index);
    if (position > 0) {
        schedule_add_recv(schedule, args, wrap_index(args->root + (position - 1) / radix, size),
                          segment);
        schedule_end_round(schedule);
    }
    for (int child = radix * position + 1; child <= radix * (position + 1) && child < size; child++)
        schedule_add_send(schedule, args, wrap_index(args->root + child, size), segment);
}

static void plan_chain_step(CollSchedule *schedule, const CollArgs *args,
                            [[maybe_unused]] Buffer scratch, int iteration)
{
    forward_segment(schedule, args, 1, iteration);
}

static void plan_tree_step(CollSchedule *schedule, const CollArgs *args,
                           [[maybe_unused]] Buffer scratch, int iteration)
{
    forward_segment(schedule, args, 2, iteration);
}

static void plan_segments(CollSchedule *schedule, const CollArgs *args, MPI_Count segment_bytes,
                          IterationPlanner *planner)
{
    CollArgs segment_args = *args;
    const MPI_Count segment_count = (args->recv.data.count + segment_bytes - 1) / segment_bytes;
    segment_args.recv.split_count = (int)CLAMP(segment_count, 1, MAX_SEGMENT_COUNT);
    schedule_add_loop(schedule, &segment_args, buffer_wrap_bytes(nullptr, 0),
                      segment_args.recv.split_count, planner);
}

void plan_segmented_chain(CollSchedule *schedule, const CollArgs *args)
{
    plan_segments(schedule, args, CHAIN_SEGMENT_BYTES, plan_chain_step);
}

void plan_segmented_binary_tree(CollSchedule *schedule, const CollArgs *args)
{
    plan_segments(schedule, args, TREE_SEGMENT_BYTES, plan_tree_step);
}
