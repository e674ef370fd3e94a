#include "sim/runtime/memory/heap.h"
#include "sim/runtime/compute/first_touch.h"

#include <errno.h>
#include <malloc.h>
#include <stdckdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#include "sim/base/system/host_heap.h"
#include "sim/runtime/memory/large_block_cache.h"
#include "sim/runtime/memory/memory_tracker.h"
#include "sim/runtime/memory/residency.h"
#include "sim/runtime/profile/heap_profile.h"
#include "sim/runtime/profile/profiler.h"

/* Each block ends with a trailer that holds the requested size. malloc_usable_size() depends on the
 * simulator's other allocations, so using it would let tracing change the results. */
typedef uint64_t SizeTrailer;

/* Smaller changes are accounted over the whole compute interval in which they occur. */
static constexpr int64_t MIN_TIMESTAMPED_BYTES = 1 << 20;

static constexpr size_t PAGE_BYTES = 4096;
static constexpr size_t MIN_OVERSIZE_BYTES = 1 << 26;
static constexpr int MAX_RAM_MULTIPLE = 16;

/* Maps addresses to sizes for blocks that a simulated node could hold but the host's allocator
 * refused. These blocks are MAP_NORESERVE mappings and have no trailer. */
static GHashTable *oversize_blocks;

[[gnu::noinline]] static void record_timestamped_change(int64_t delta_bytes)
{
    const int saved_errno = errno;
    CALL_PROGRAM_HOOK(begin_heap_event, thread_current,
                      (HeapEvent){ HEAP_CHANGE, .bytes = delta_bytes });
    Thread *thread = thread_enter(thread_current->call_name, thread_current->call_site);
    memory_tracker_record_heap_change(thread, delta_bytes);
    memory_tracker_flush_thread(thread, thread->clock_ps);
    thread_leave(thread);
    CALL_PROGRAM_HOOK(end_heap_event, thread);
    errno = saved_errno;
}

void heap_record_change(int64_t delta_bytes)
{
    Thread *thread = thread_current;
    if (!thread)
        return;
    first_touch_record_heap_change(delta_bytes);
    if (G_LIKELY(llabs(thread->heap.net_bytes + delta_bytes) < MIN_TIMESTAMPED_BYTES))
        memory_tracker_record_heap_change(thread, delta_bytes);
    else
        record_timestamped_change(delta_bytes);
}

/* Returns the size of the chunk in which glibc stores a small block: a multiple of 16 with an
 * 8-byte header. For the nodes of lists and trees that is much more than `bytes`. An untracked
 * block has 0 `bytes`. */
static inline int64_t get_chunk_bytes(size_t bytes)
{
    constexpr size_t HEADER_BYTES = 8;
    constexpr size_t ALIGNMENT = 16;
    constexpr size_t MIN_CHUNK_BYTES = 32;
    if (bytes == 0)
        return 0;
    return (int64_t)MAX((bytes + HEADER_BYTES + ALIGNMENT - 1) & -ALIGNMENT, MIN_CHUNK_BYTES);
}

[[gnu::noinline]] static void record_large_block(HeapEvent event, size_t initialized_bytes)
{
    const bool is_allocation = event.kind == HEAP_ALLOCATE;
    CALL_PROGRAM_HOOK(begin_heap_event, thread_current, event);
    Thread *thread = is_allocation
                         ? residency_begin_allocation(event.block, event.bytes, initialized_bytes)
                         : residency_begin_free(event.block, event.bytes);
    if (profile_is_on() && is_allocation)
        heap_profile_add_block(event.block, event.bytes);
    else if (profile_is_on())
        heap_profile_remove_block(event.block);
    heap_record_change(is_allocation ? event.bytes : -event.bytes);
    residency_end_change(thread);
    CALL_PROGRAM_HOOK(end_heap_event, thread_current);
}

void heap_replay_event(HeapEvent event)
{
    if (event.kind == HEAP_CHANGE)
        record_timestamped_change(event.bytes);
    else
        record_large_block(event, event.bytes);
}

/* The first `initialized_bytes` of `block` hold data. */
static inline void record_allocation(void *block, size_t bytes, size_t initialized_bytes)
{
    if (G_UNLIKELY(bytes >= RESIDENCY_MIN_BYTES)) {
        record_large_block((HeapEvent){ HEAP_ALLOCATE, block, (int64_t)bytes },
                           MIN(bytes, initialized_bytes));
        return;
    }
    if (profile_is_on())
        heap_profile_add_block(block, bytes);
    heap_record_change(get_chunk_bytes(bytes));
}

/* Must precede the release of `block` on the host. */
static inline void record_release(void *block, size_t bytes)
{
    if (G_UNLIKELY(bytes >= RESIDENCY_MIN_BYTES)) {
        record_large_block((HeapEvent){ HEAP_RELEASE, block, (int64_t)bytes }, 0);
        return;
    }
    if (profile_is_on())
        heap_profile_remove_block(block);
    heap_record_change(-get_chunk_bytes(bytes));
}

static size_t add_trailer_size(size_t bytes)
{
    size_t total_bytes;
    return ckd_add(&total_bytes, bytes, sizeof(SizeTrailer)) ? SIZE_MAX : total_bytes;
}

static SizeTrailer get_block_signature(const void *block)
{
    return (uintptr_t)block * UINT64_C(0x9e3779b97f4a7c15) | UINT64_C(1) << 63;
}

static char *get_trailer_address(void *block)
{
    return (char *)block + malloc_usable_size(block) - sizeof(SizeTrailer);
}

static void *write_trailer(void *block, size_t bytes)
{
    memcpy(get_trailer_address(block), &(SizeTrailer){ get_block_signature(block) ^ bytes },
           sizeof(SizeTrailer));
    return block;
}

/* Clears the trailer of `block` and returns the size in it, or 0 if `block` has no trailer. */
static size_t remove_trailer(void *block)
{
    char *trailer_address = get_trailer_address(block);
    SizeTrailer trailer;
    memcpy(&trailer, trailer_address, sizeof trailer);
    const size_t bytes = trailer ^ get_block_signature(block);
    if (bytes > (size_t)(trailer_address - (char *)block))
        return 0;
    memset(trailer_address, 0, sizeof(SizeTrailer));
    return bytes;
}

static size_t get_oversize_bytes(const void *block)
{
    return G_UNLIKELY(oversize_blocks)
               ? GPOINTER_TO_SIZE(g_hash_table_lookup(oversize_blocks, block))
               : 0;
}

static void *allocate_oversize(size_t alignment, size_t bytes)
{
    if (!thread_current || bytes < MIN_OVERSIZE_BYTES || alignment > MIN_OVERSIZE_BYTES ||
        bytes / MAX_RAM_MULTIPLE > thread_current->process->slot.node->params->ram_bytes)
        return nullptr;
    const size_t padding_bytes = alignment > PAGE_BYTES ? alignment : 0;
    char *start = mmap(nullptr, bytes + padding_bytes, PROT_READ | PROT_WRITE,
                       MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (start == MAP_FAILED)
        return nullptr;
    char *block = start + (padding_bytes ? -(uintptr_t)start % padding_bytes : 0);
    if (!oversize_blocks)
        oversize_blocks = g_hash_table_new(nullptr, nullptr);
    g_hash_table_insert(oversize_blocks, block, GSIZE_TO_POINTER(bytes));
    return block;
}

/* `block` is the result of the host's allocator, and is nullptr if that allocation failed. */
static inline void *track_allocation(void *block, size_t alignment, size_t bytes)
{
    host_heap_advise_growth();
    block = block ? write_trailer(block, bytes) : allocate_oversize(alignment, bytes);
    if (block)
        record_allocation(block, bytes, 0);
    return block;
}

void *heap_allocate(size_t bytes)
{
    void *block = large_block_cache_get(1, add_trailer_size(bytes));
    return track_allocation(block ? block : malloc(add_trailer_size(bytes)), 1, bytes);
}

void *heap_allocate_zeroed(size_t bytes)
{
    void *block = large_block_cache_get(1, add_trailer_size(bytes));
    return track_allocation(block ? memset(block, 0, bytes) : calloc(1, add_trailer_size(bytes)), 1,
                            bytes);
}

void *heap_allocate_aligned(size_t alignment, size_t bytes)
{
    void *block = large_block_cache_get(alignment, add_trailer_size(bytes));
    return track_allocation(block ? block : memalign(alignment, add_trailer_size(bytes)), alignment,
                            bytes);
}

size_t heap_get_block_size(void *block)
{
    if (!block || get_oversize_bytes(block))
        return get_oversize_bytes(block);
    const size_t bytes = remove_trailer(block);
    if (bytes)
        write_trailer(block, bytes);
    return bytes ? bytes : malloc_usable_size(block);
}

void heap_free(void *block)
{
    if (!block)
        return;
    const size_t oversize_bytes = get_oversize_bytes(block);
    const size_t bytes = oversize_bytes ? oversize_bytes : remove_trailer(block);
    first_touch_record_free(block, bytes);
    record_release(block, bytes);
    if (oversize_bytes) {
        g_hash_table_remove(oversize_blocks, block);
        munmap(block, bytes);
    } else {
        large_block_cache_put(block, bytes);
    }
}

static void *resize_oversize(void *block, size_t old_bytes, size_t bytes)
{
    void *new_block = mremap(block, old_bytes, bytes, MREMAP_MAYMOVE);
    if (new_block == MAP_FAILED)
        return nullptr;
    g_hash_table_remove(oversize_blocks, block);
    g_hash_table_insert(oversize_blocks, new_block, GSIZE_TO_POINTER(bytes));
    return new_block;
}

/* `block` has had its trailer, for `old_bytes`, removed. */
static void *resize_host_block(void *block, size_t old_bytes, size_t bytes)
{
    const size_t old_capacity = malloc_usable_size(block);
    void *new_block = realloc(block, add_trailer_size(bytes));
    if (new_block) {
        write_trailer(new_block, bytes);
    } else if ((new_block = allocate_oversize(1, bytes))) {
        memcpy(new_block, block, MIN(old_capacity, bytes));
        free(block);
    } else if (old_bytes) {
        write_trailer(block, old_bytes);
    }
    return new_block;
}

void *heap_resize(void *block, size_t bytes)
{
    if (!block)
        return heap_allocate(bytes);
    if (!bytes) {
        heap_free(block);
        return nullptr;
    }
    const size_t oversize_bytes = get_oversize_bytes(block);
    const size_t old_bytes = oversize_bytes ? oversize_bytes : remove_trailer(block);
    if (G_UNLIKELY(old_bytes >= RESIDENCY_MIN_BYTES))
        residency_commit_writes(block, old_bytes);
    record_release(block, old_bytes);
    void *new_block = oversize_bytes ? resize_oversize(block, old_bytes, bytes)
                                     : resize_host_block(block, old_bytes, bytes);
    if (new_block) {
        record_allocation(new_block, bytes, old_bytes ? old_bytes : bytes);
    } else {
        record_allocation(block, old_bytes, old_bytes);
        errno = ENOMEM;
    }
    return new_block;
}

void *heap_track_block(void *block, size_t bytes)
{
    void *new_block = block ? realloc(block, add_trailer_size(bytes)) : nullptr;
    if (!new_block)
        return block;
    record_allocation(write_trailer(new_block, bytes), bytes, bytes);
    return new_block;
}

size_t heap_untrack_block(void *block)
{
    const size_t bytes = block ? remove_trailer(block) : 0;
    record_release(block, bytes);
    return bytes;
}
