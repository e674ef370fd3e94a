#include "sim/mpi/coll/scratch.h"

#include <glib.h>

#include "sim/base/pool.h"

static constexpr size_t SMALL_BLOCK_BYTES = 128;
static constexpr size_t MAX_CACHED_BYTES = 256 << 20;

static Pool small_blocks = { .item_bytes = SMALL_BLOCK_BYTES };

/* List i holds free blocks of 2^i bytes, linked through their first word. */
static void *free_lists[64];
static size_t cached_bytes;

static unsigned get_size_class(size_t size_bytes)
{
    return 64 - __builtin_clzll(size_bytes - 1);
}

void *scratch_alloc(size_t size_bytes)
{
    if (size_bytes <= SMALL_BLOCK_BYTES)
        return pool_get(&small_blocks);
    if (size_bytes > MAX_CACHED_BYTES)
        return g_malloc(size_bytes);
    const unsigned size_class = get_size_class(size_bytes);
    void **block = free_lists[size_class];
    if (!block)
        return g_malloc((size_t)1 << size_class);
    free_lists[size_class] = *block;
    cached_bytes -= (size_t)1 << size_class;
    return block;
}

/* The program has changed its message size, so cached blocks of other size classes are unlikely to
 * be reused. */
static void free_other_classes(unsigned size_class)
{
    for (unsigned other_class = 0; other_class < G_N_ELEMENTS(free_lists); other_class++)
        while (other_class != size_class && free_lists[other_class])
            g_free(scratch_alloc((size_t)1 << other_class));
}

void scratch_free(void *memory, size_t size_bytes)
{
    if (size_bytes <= SMALL_BLOCK_BYTES) {
        pool_put(&small_blocks, memory);
        return;
    }
    const unsigned size_class = get_size_class(size_bytes);
    const size_t class_bytes = (size_t)1 << size_class;
    if (cached_bytes + class_bytes > MAX_CACHED_BYTES)
        free_other_classes(size_class);
    if (cached_bytes + class_bytes > MAX_CACHED_BYTES) {
        g_free(memory);
        return;
    }
    *(void **)memory = free_lists[size_class];
    free_lists[size_class] = memory;
    cached_bytes += class_bytes;
}
