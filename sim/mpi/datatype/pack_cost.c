#include "sim/mpi/datatype/pack_cost.h"

#include <math.h>

#include "sim/runtime/simulation.h"

/* On average, the 64-byte lines of a word-aligned block hold this many bytes beyond the block. */
static constexpr double LINE_PADDING_BYTES = 64 - 8;

static double get_block_span(const BlockRun *run)
{
    return (double)(run->inner_type ? run->inner_type->true_extent : run->block_bytes);
}

static PackFootprint get_run_footprint(const BlockRun *run);

static PackFootprint get_item_footprint(const Datatype *type)
{
    PackFootprint footprint = { 0 };
    double previous_end = -INFINITY;
    for (unsigned i = 0; i < type->runs->len; i++) {
        const BlockRun *run = &g_array_index(type->runs, BlockRun, i);
        const PackFootprint run_footprint = get_run_footprint(run);
        const double start =
            (double)run->offset_bytes + (run->inner_type ? (double)run->inner_type->true_lb : 0);
        const double shared_bytes = MAX(0, LINE_PADDING_BYTES - fabs(start - previous_end));
        footprint.block_count += run_footprint.block_count;
        footprint.touched_bytes += run_footprint.touched_bytes - shared_bytes;
        previous_end = start + (double)(run->block_count - 1) * (double)run->stride_bytes +
                       get_block_span(run);
    }
    footprint.touched_bytes =
        MIN(footprint.touched_bytes, (double)type->true_extent + LINE_PADDING_BYTES);
    return footprint;
}

/* Blocks that are close together share lines, so the run's span bounds the sum over its blocks. */
static PackFootprint get_run_footprint(const BlockRun *run)
{
    const PackFootprint block =
        run->inner_type ? get_item_footprint(run->inner_type)
                        : (PackFootprint){ 1, (double)run->block_bytes + LINE_PADDING_BYTES };
    const double block_count = (double)run->block_count;
    const double span_bytes =
        (block_count - 1) * fabs((double)run->stride_bytes) + get_block_span(run);
    return (PackFootprint){ block_count * block.block_count, MIN(block_count * block.touched_bytes,
                                                                 span_bytes + LINE_PADDING_BYTES) };
}

PackFootprint pack_cost_get_footprint(Buffer buffer)
{
    const BlockRun run = datatype_make_run(buffer.type, buffer.count, buffer.type->extent);
    return get_run_footprint(&run);
}

/* The processes of a node usually exchange data in the same phase, with one thread each. */
static PackConcurrency get_concurrency(const Node *node)
{
    const Topology *topology = node->topology;
    const int process_count = MIN(node->placed_process_count, topology->core_count);
    const int l3_count = MAX(1, topology->cores[topology->core_count - 1].l3 + 1);
    return (PackConcurrency){ MAX(1, process_count / l3_count),
                              MAX(1, process_count / topology->numa_count) };
}

Picoseconds pack_cost_compute_time(const Process *process, Buffer buffer, size_t size_bytes)
{
    if (size_bytes == 0 || buffer_get_packed_bytes(buffer) == 0 ||
        process->simulation->config->compute == COMPUTE_NONE)
        return 0;
    const double fraction = (double)size_bytes / (double)buffer_get_packed_bytes(buffer);
    const PackFootprint whole = pack_cost_get_footprint(buffer);
    const Node *node = process->slot.node;
    return packing_compute_time(
        &node->params->memory_system, get_concurrency(node),
        (PackFootprint){ fraction * whole.block_count, fraction * whole.touched_bytes },
        size_bytes);
}
