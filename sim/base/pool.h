/* A free-list allocator for fixed-size, per-message objects. Memory is never returned to the
 * system. */
#pragma once

#include <stddef.h>

typedef struct {
    size_t item_bytes;
    void *free_list;
} Pool;

#define POOL_INIT(Type) { .item_bytes = sizeof(Type) }

void pool_refill(Pool *pool);

/* Returns an uninitialized item from `pool`. */
static inline void *pool_get(Pool *pool)
{
    if (!pool->free_list)
        pool_refill(pool);
    void **item = pool->free_list;
    pool->free_list = *item;
    return item;
}

static inline void pool_put(Pool *pool, void *item)
{
    *(void **)item = pool->free_list;
    pool->free_list = item;
}
