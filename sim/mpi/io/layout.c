#include "sim/mpi/io/layout.h"

static bool are_blocks_ordered(const Datatype *type, bool allows_overlap)
{
    MPI_Aint min_offset = type->true_lb;
    for (unsigned i = 0; !type->dense && i < type->runs->len; i++) {
        const BlockRun *run = &g_array_index(type->runs, BlockRun, i);
        const Datatype *inner = run->inner_type;
        const MPI_Aint first_offset = run->offset_bytes + (inner ? inner->true_lb : 0);
        const MPI_Aint block_span = inner ? inner->true_extent : run->block_bytes;
        const MPI_Aint min_stride = allows_overlap ? 0 : block_span;
        if (first_offset < min_offset || (run->block_count > 1 && run->stride_bytes < min_stride) ||
            (inner && !are_blocks_ordered(inner, allows_overlap)))
            return false;
        min_offset = first_offset + (run->block_count - 1) * run->stride_bytes + min_stride;
    }
    return true;
}

bool file_layout_accepts_type(const Datatype *type, bool allows_overlap)
{
    return type->size_bytes == 0 ||
           (type->true_lb >= 0 && are_blocks_ordered(type, allows_overlap));
}

void file_layout_clear(FileLayout *layout)
{
    g_clear_pointer(&layout->tile, datatype_unref);
    g_clear_pointer(&layout->run_positions, g_hash_table_unref);
}

static const MPI_Offset *get_run_positions(FileLayout *layout, const Datatype *type)
{
    if (!layout->run_positions)
        layout->run_positions = g_hash_table_new_full(nullptr, nullptr, nullptr, g_free);
    MPI_Offset *positions = g_hash_table_lookup(layout->run_positions, type);
    if (positions)
        return positions;
    positions = g_new0(MPI_Offset, type->runs->len + 1);
    for (unsigned i = 0; i < type->runs->len; i++) {
        const BlockRun *run = &g_array_index(type->runs, BlockRun, i);
        positions[i + 1] = positions[i] + run->block_count * run->block_bytes;
    }
    g_hash_table_insert(layout->run_positions, (void *)type, positions);
    return positions;
}

/* Returns the run of `type` that contains `*position_bytes`, and makes the position relative to
 * that run. */
static BlockRun find_run(FileLayout *layout, const Datatype *type, MPI_Offset *position_bytes)
{
    if (type->dense || type->runs->len == 1)
        return datatype_make_run(type, 1, 0);
    const MPI_Offset *positions = get_run_positions(layout, type);
    unsigned low = 0;
    for (unsigned high = type->runs->len; high - low > 1;) {
        const unsigned middle = low + (high - low) / 2;
        *(positions[middle] <= *position_bytes ? &low : &high) = middle;
    }
    *position_bytes -= positions[low];
    return g_array_index(type->runs, BlockRun, low);
}

FileRange file_layout_find_range(FileLayout *layout, MPI_Offset position_bytes)
{
    const Datatype *tile = layout->tile;
    BlockRun run = tile->contiguous
                       ? (BlockRun){ .offset_bytes = tile->true_lb, .block_bytes = G_MAXINT64 }
                       : (BlockRun){ .stride_bytes = tile->extent,
                                     .block_bytes = tile->size_bytes,
                                     .inner_type = tile };
    __int128 offset_bytes = layout->displacement_bytes;
    for (;; run = find_run(layout, run.inner_type, &position_bytes)) {
        offset_bytes +=
            run.offset_bytes + (__int128)(position_bytes / run.block_bytes) * run.stride_bytes;
        position_bytes %= run.block_bytes;
        if (!run.inner_type)
            break;
    }
    return (FileRange){ (MPI_Offset)CLAMP(offset_bytes + position_bytes, -1, G_MAXINT64),
                        run.block_bytes - position_bytes };
}

MPI_Offset file_layout_find_end(FileLayout *layout, MPI_Offset file_size_bytes)
{
    MPI_Offset low = 0;
    for (MPI_Offset high = layout->tile->size_bytes ? G_MAXINT64 / 2 : 0; low < high;) {
        const MPI_Offset middle = low + (high - low) / 2;
        if (file_layout_find_range(layout, middle).offset_bytes < file_size_bytes)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}
