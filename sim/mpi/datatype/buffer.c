#include "sim/mpi/datatype/buffer.h"

#include <string.h>

#include "sim/base/system/memcheck.h"
#include "sim/runtime/memory/residency.h"

/* Small items are copied member by member in tiles of this size, which stay in cache. */
static constexpr MPI_Count TILE_ITEM_COUNT = 128;
static constexpr size_t PAGE_BYTES = 4096;
static constexpr size_t MIN_COMPARED_BYTES = 4 * PAGE_BYTES;

/* The position in the packed side of a pack or unpack operation. */
typedef struct {
    char *packed;
    MPI_Count remaining_bytes;
    bool packing;
} PackCursor;

/* Blocks spaced `stride_bytes` apart. */
typedef struct {
    char *start;
    MPI_Aint stride_bytes;
} StridedBlocks;

bool buffer_omits_payloads;

BufferSpan buffer_get_span(Buffer buffer)
{
    if (buffer_get_packed_bytes(buffer) == 0)
        return (BufferSpan){ 0, 0 };
    const MPI_Aint last_offset = datatype_get_span_bytes(buffer.type, buffer.count - 1);
    return (BufferSpan){ buffer.type->true_lb + MIN(last_offset, 0),
                         buffer.type->true_extent + ABS(last_offset) };
}

/* With a constant `word_bytes`, a block of up to two words is two possibly overlapping moves. */
[[gnu::always_inline]]
static inline void copy_words(StridedBlocks destination, StridedBlocks source,
                              MPI_Count block_count, size_t size_bytes, size_t word_bytes)
{
    if (size_bytes == word_bytes) {
        for (MPI_Count i = 0; i < block_count; i++)
            memcpy(destination.start + i * destination.stride_bytes,
                   source.start + i * source.stride_bytes, word_bytes);
        return;
    }
    for (MPI_Count i = 0; i < block_count; i++) {
        char *destination_block = destination.start + i * destination.stride_bytes;
        const char *source_block = source.start + i * source.stride_bytes;
        memcpy(destination_block, source_block, word_bytes);
        memcpy(destination_block + size_bytes - word_bytes, source_block + size_bytes - word_bytes,
               word_bytes);
    }
}

[[gnu::always_inline]]
static inline void copy_blocks(StridedBlocks destination, StridedBlocks source,
                               MPI_Count block_count, size_t size_bytes)
{
    if (size_bytes > 64)
        copy_words(destination, source, block_count, size_bytes, size_bytes);
    else if (size_bytes >= 32)
        copy_words(destination, source, block_count, size_bytes, 32);
    else if (size_bytes >= 16)
        copy_words(destination, source, block_count, size_bytes, 16);
    else if (size_bytes >= 8)
        copy_words(destination, source, block_count, size_bytes, 8);
    else if (size_bytes >= 4)
        copy_words(destination, source, block_count, size_bytes, 4);
    else if (size_bytes >= 2)
        copy_words(destination, source, block_count, size_bytes, 2);
    else if (size_bytes == 1)
        copy_words(destination, source, block_count, size_bytes, 1);
}

static void transfer_blocks(const PackCursor *cursor, StridedBlocks typed, StridedBlocks packed,
                            MPI_Count block_count, size_t size_bytes)
{
    copy_blocks(cursor->packing ? packed : typed, cursor->packing ? typed : packed, block_count,
                size_bytes);
}

static void advance_cursor(PackCursor *cursor, MPI_Count size_bytes)
{
    cursor->packed += size_bytes;
    cursor->remaining_bytes -= size_bytes;
}

static MPI_Count count_whole_blocks(const PackCursor *cursor, const BlockRun *run)
{
    return run->block_count * run->block_bytes <= cursor->remaining_bytes
               ? run->block_count
               : cursor->remaining_bytes / run->block_bytes;
}

static void transfer_contiguous_blocks(PackCursor *cursor, char *first_block, const BlockRun *run)
{
    const MPI_Count whole_block_count = count_whole_blocks(cursor, run);
    transfer_blocks(cursor, (StridedBlocks){ first_block, run->stride_bytes },
                    (StridedBlocks){ cursor->packed, run->block_bytes }, whole_block_count,
                    run->block_bytes);
    advance_cursor(cursor, whole_block_count * run->block_bytes);
    if (whole_block_count < run->block_count) {
        transfer_blocks(cursor,
                        (StridedBlocks){ first_block + whole_block_count * run->stride_bytes, 0 },
                        (StridedBlocks){ cursor->packed, 0 }, 1, cursor->remaining_bytes);
        advance_cursor(cursor, cursor->remaining_bytes);
    }
}

/* Copies one member of all `item_count` items before the next member, which gives long loops with a
 * fixed block size. */
static void transfer_tile(PackCursor *cursor, StridedBlocks items, MPI_Count item_count,
                          const Datatype *item_type)
{
    StridedBlocks packed = { cursor->packed, item_type->size_bytes };
    for (unsigned i = 0; i < item_type->runs->len; i++) {
        const BlockRun *member = &g_array_index(item_type->runs, BlockRun, i);
        for (MPI_Count block_index = 0; block_index < member->block_count; block_index++) {
            char *first_block = address_add_offset(
                items.start, member->offset_bytes + block_index * member->stride_bytes);
            transfer_blocks(cursor, (StridedBlocks){ first_block, items.stride_bytes }, packed,
                            item_count, member->block_bytes);
            packed.start += member->block_bytes;
        }
    }
    advance_cursor(cursor, item_count * item_type->size_bytes);
}

/* The hot loop for irregular types. Copies consecutive runs that consist of one contiguous block,
 * and returns the first run that has another form or exceeds cursor->remaining_bytes. */
static const BlockRun *transfer_single_blocks(PackCursor *cursor, void *base, const BlockRun *run,
                                              const BlockRun *end)
{
    char *packed = cursor->packed;
    const char *limit = packed + cursor->remaining_bytes;
    const bool packing = cursor->packing;
    for (; run < end && run->block_count == 1 && !run->inner_type &&
           run->block_bytes <= limit - packed;
         run++) {
        char *typed = address_add_offset(base, run->offset_bytes);
        copy_blocks((StridedBlocks){ packing ? packed : typed, 0 },
                    (StridedBlocks){ packing ? typed : packed, 0 }, 1, run->block_bytes);
        packed += run->block_bytes;
    }
    advance_cursor(cursor, packed - cursor->packed);
    return run;
}

static void transfer_run(PackCursor *cursor, void *base, const BlockRun *run)
{
    char *first_block = address_add_offset(base, run->offset_bytes);
    if (!run->inner_type) {
        transfer_contiguous_blocks(cursor, first_block, run);
        return;
    }
    const MPI_Count tiled_item_count = run->inner_type->has_few_blocks && run->block_count > 2
                                           ? count_whole_blocks(cursor, run)
                                           : 0;
    for (MPI_Count item_index = 0; item_index < tiled_item_count; item_index += TILE_ITEM_COUNT)
        transfer_tile(
            cursor,
            (StridedBlocks){ address_add_offset(first_block, item_index * run->stride_bytes),
                             run->stride_bytes },
            MIN(TILE_ITEM_COUNT, tiled_item_count - item_index), run->inner_type);

    const BlockRun *runs = &g_array_index(run->inner_type->runs, BlockRun, 0),
                   *end = runs + run->inner_type->runs->len;
    for (MPI_Count item_index = tiled_item_count;
         item_index < run->block_count && cursor->remaining_bytes > 0; item_index++) {
        void *item_start = address_add_offset(first_block, item_index * run->stride_bytes);
        for (const BlockRun *next = runs;
             (next = transfer_single_blocks(cursor, item_start, next, end)) < end; next++)
            transfer_run(cursor, item_start, next);
    }
}

static void transfer_buffer(Buffer typed, void *packed, size_t size_bytes, bool packing)
{
    const BlockRun run = datatype_make_run(typed.type, typed.count, typed.type->extent);
    transfer_run(&(PackCursor){ packed, (MPI_Count)size_bytes, packing }, typed.base, &run);
}

[[gnu::noinline]] static void copy_noncontiguous(Buffer destination, Buffer source,
                                                 size_t size_bytes)
{
    if (buffer_is_contiguous(destination)) {
        transfer_buffer(source, buffer_get_start(destination), size_bytes, true);
    } else if (buffer_is_contiguous(source)) {
        transfer_buffer(destination, buffer_get_start(source), size_bytes, false);
    } else {
        char *packed = g_malloc(size_bytes);
        transfer_buffer(source, packed, size_bytes, true);
        transfer_buffer(destination, packed, size_bytes, false);
        g_free(packed);
    }
}

/* Skips pages that are already equal, so that payloads that the program never writes use no host
 * memory. While pages differ, geometrically growing chunks are copied without comparison. */
static void copy_changed_pages(char *destination, const char *source, size_t size_bytes)
{
    residency_mark_written(destination, size_bytes);
    size_t chunk_bytes = PAGE_BYTES;
    for (size_t offset = 0, step_bytes; offset < size_bytes; offset += step_bytes) {
        step_bytes =
            MIN(PAGE_BYTES - (uintptr_t)(destination + offset) % PAGE_BYTES, size_bytes - offset);
        if (memcmp(destination + offset, source + offset, step_bytes) == 0) {
            chunk_bytes = PAGE_BYTES;
            continue;
        }
        step_bytes = MIN(step_bytes + chunk_bytes - PAGE_BYTES, size_bytes - offset);
        memcpy(destination + offset, source + offset, step_bytes);
        chunk_bytes *= 4;
    }
}

[[gnu::noinline]] static void copy_long_bytes(char *destination, const char *source,
                                              size_t size_bytes)
{
    const size_t distance_bytes = ABS((intptr_t)destination - (intptr_t)source);
    /* Memcheck would report the comparison as a use of uninitialized memory. */
    if (distance_bytes < size_bytes || RUNNING_ON_VALGRIND)
        memmove(destination, source, size_bytes);
    else
        copy_changed_pages(destination, source, size_bytes);
}

static inline void copy_bytes(char *destination, const char *source, size_t size_bytes)
{
    if (size_bytes == sizeof(uint64_t))
        memmove(destination, source, sizeof(uint64_t));
    else if (size_bytes < MIN_COMPARED_BYTES)
        memmove(destination, source, size_bytes);
    else
        copy_long_bytes(destination, source, size_bytes);
}

void buffer_copy(Buffer destination, Buffer source, size_t size_bytes)
{
    void *destination_start = buffer_get_start(destination),
         *source_start = buffer_get_start(source);
    if (size_bytes == 0 || buffer_omits_payloads || !destination_start || !source_start)
        return;
    if (buffer_is_contiguous(destination) && buffer_is_contiguous(source))
        copy_bytes(destination_start, source_start, size_bytes);
    else
        copy_noncontiguous(destination, source, size_bytes);
}
