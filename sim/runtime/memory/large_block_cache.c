#include "sim/runtime/memory/large_block_cache.h"

#include <glib.h>
#include <malloc.h>
#include <stdint.h>
#include <stdlib.h>

#include "sim/base/diag.h"

/* The block size limits are the range of glibc's dynamic mmap threshold. */
static constexpr size_t MIN_BLOCK_BYTES = 128 << 10;
static constexpr size_t MAX_BLOCK_BYTES = 32 << 20;
static constexpr size_t MAX_CACHED_BYTES = 128 << 20;
static constexpr int MAX_CACHED_BLOCKS = 32;

static GQueue cached_blocks; /* most recently freed first */
static size_t cached_bytes;

static bool is_cacheable_size(size_t bytes)
{
    return bytes >= MIN_BLOCK_BYTES && bytes <= MAX_BLOCK_BYTES;
}

static void *remove_cached_block(GList *link)
{
    void *block = link->data;
    cached_bytes -= malloc_usable_size(block);
    g_queue_delete_link(&cached_blocks, link);
    return block;
}

void *large_block_cache_get(size_t alignment, size_t bytes)
{
    for (GList *link = is_cacheable_size(bytes) ? cached_blocks.head : nullptr; link;
         link = link->next) {
        const size_t capacity = malloc_usable_size(link->data);
        if (capacity >= bytes && capacity / 2 <= bytes &&
            !((uintptr_t)link->data & (alignment - 1)))
            return remove_cached_block(link);
    }
    return nullptr;
}

void large_block_cache_put(void *block, size_t bytes)
{
    if (G_UNLIKELY(bytes == 0) && g_queue_find(&cached_blocks, block)) {
        diag_print("free(): double free detected");
        abort();
    }
    if (G_LIKELY(!is_cacheable_size(bytes))) {
        free(block);
        return;
    }
    g_queue_push_head(&cached_blocks, block);
    cached_bytes += malloc_usable_size(block);
    while (cached_blocks.length > MAX_CACHED_BLOCKS || cached_bytes > MAX_CACHED_BYTES)
        free(remove_cached_block(cached_blocks.tail));
}
