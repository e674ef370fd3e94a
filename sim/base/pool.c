#include "sim/base/pool.h"

#include <glib.h>

#include "sim/base/system/host_heap.h"

static constexpr size_t BATCH_ITEM_COUNT = 128;
static constexpr size_t CACHE_LINE_BYTES = 64;

void pool_refill(Pool *pool)
{
    const size_t stride_bytes =
        (pool->item_bytes + CACHE_LINE_BYTES - 1) / CACHE_LINE_BYTES * CACHE_LINE_BYTES;
    char *batch = g_aligned_alloc(BATCH_ITEM_COUNT, stride_bytes, CACHE_LINE_BYTES);
    host_heap_advise_growth();
    for (size_t i = BATCH_ITEM_COUNT; i-- > 0;)
        pool_put(pool, batch + i * stride_bytes);
}
