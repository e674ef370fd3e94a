/* The program's heap. Blocks come from the host's allocator, and their sizes are tracked as
 * application memory of the running thread. On failure the functions return nullptr and set errno.
 */
#pragma once

#include <stddef.h>
#include <stdint.h>

#include "sim/runtime/program_hooks.h"

void *heap_allocate(size_t bytes);
void *heap_allocate_zeroed(size_t bytes);
void *heap_allocate_aligned(size_t alignment, size_t bytes);

/* `block` may also be nullptr, or an untracked block that the C library allocated for the program.
 */
void *heap_resize(void *block, size_t bytes);
void heap_free(void *block);
size_t heap_get_block_size(void *block);

/* Starts tracking `block`, allocated by the C library, as `bytes` bytes. `block` may be nullptr.
 * Returns the block's new address; never fails. */
void *heap_track_block(void *block, size_t bytes);

/* Stops tracking `block`, which may be nullptr, and returns its tracked size. */
size_t heap_untrack_block(void *block);

/* Records `delta_bytes` that the running thread allocated (or freed, if negative) by other means,
 * such as mmap(). */
void heap_record_change(int64_t delta_bytes);

/* Accounts `event` of the running thread without accessing its block. */
void heap_replay_event(HeapEvent event);
