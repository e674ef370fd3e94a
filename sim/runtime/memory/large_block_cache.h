/* A cache of large blocks that programs have recently freed. glibc would normally reuse such
 * blocks, but the engine configures it to mmap each one, and the resulting page faults would be
 * measured as computation. */
#pragma once

#include <stddef.h>

/* Removes and returns a cached block of at least `bytes` bytes with `alignment`, or nullptr. */
void *large_block_cache_get(size_t alignment, size_t bytes);

/* Takes ownership of `block`, from malloc(), and caches or frees it. `bytes` is its size, or 0 if
 * unknown. */
void large_block_cache_put(void *block, size_t bytes);
