/* With many ranks, a rank's objects are rarely in the cache. Requesting all their lines at once
 * overlaps the misses. */
#pragma once

#include <stddef.h>

/* `size_bytes` should be a constant. `start` need not be valid. */
[[gnu::always_inline]] static inline void cache_prefetch(const void *start, size_t size_bytes)
{
    constexpr size_t LINE_BYTES = 64;
#pragma GCC unroll 16
    for (size_t offset = 0; offset < size_bytes; offset += LINE_BYTES)
        __builtin_prefetch((const char *)start + offset);
}
