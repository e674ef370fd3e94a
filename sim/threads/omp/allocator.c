#include "sim/threads/omp/allocator.h"

#include <stdckdint.h>
#include <stdio.h>
#include <string.h>

#include "sim/runtime/job.h"
#include "sim/runtime/memory/heap.h"

/* The values are those of <omp.h>. */
enum { MAX_PREDEFINED_ALLOCATOR = 201 };
enum { MAX_STANDARD_SPACE = 4, GNU_MANAGED_SPACE = 200 };
enum {
    KEY_SYNC_HINT = 1,
    KEY_ALIGNMENT,
    KEY_ACCESS,
    KEY_POOL_SIZE,
    KEY_FALLBACK,
    KEY_FB_DATA,
    KEY_PINNED,
    KEY_PARTITION
};
enum {
    VALUE_FALSE,
    VALUE_TRUE,
    VALUE_CONTENDED = 3,
    VALUE_PRIVATE = 6,
    VALUE_ALL,
    VALUE_CGROUP = 10,
    VALUE_DEFAULT_MEM_FB,
    VALUE_NULL_FB,
    VALUE_ABORT_FB,
    VALUE_ALLOCATOR_FB,
    VALUE_ENVIRONMENT,
    VALUE_INTERLEAVED = 18
};
static constexpr uintptr_t VALUE_DEFAULT = UINTPTR_MAX;

typedef struct {
    size_t alignment, pool_bytes, used_bytes;
    uintptr_t fallback;
    AllocatorHandle fallback_allocator;
} Allocator;

static const Allocator default_traits = { .alignment = 1,
                                          .pool_bytes = SIZE_MAX,
                                          .fallback = VALUE_DEFAULT_MEM_FB };

/* Precedes each block. */
typedef struct {
    void *heap_block;
    size_t bytes;
    AllocatorHandle handle;
} BlockHeader;

/* Returns nullptr for a predefined allocator. */
static Allocator *find_custom_allocator(AllocatorHandle handle)
{
    return handle > MAX_PREDEFINED_ALLOCATOR ? (Allocator *)handle : nullptr;
}

/* Returns false if `trait` is invalid. Traits that only advise on placement have no effect. */
static bool apply_trait(Allocator *allocator, AllocatorTrait trait)
{
    const uintptr_t value = trait.value;
    const bool is_default = value == VALUE_DEFAULT;
    switch (trait.key) {
    case KEY_ALIGNMENT:
        allocator->alignment = is_default ? 1 : value;
        return __builtin_popcountl(allocator->alignment) == 1;
    case KEY_POOL_SIZE:
        allocator->pool_bytes = value;
        return true;
    case KEY_FALLBACK:
        allocator->fallback = is_default ? VALUE_DEFAULT_MEM_FB : value;
        return allocator->fallback >= VALUE_DEFAULT_MEM_FB &&
               allocator->fallback <= VALUE_ALLOCATOR_FB;
    case KEY_FB_DATA:
        allocator->fallback_allocator = is_default ? ALLOCATOR_NULL : value;
        return true;
    case KEY_SYNC_HINT:
        return is_default || (value >= VALUE_CONTENDED && value <= VALUE_PRIVATE);
    case KEY_ACCESS:
        return is_default || (value >= VALUE_ALL && value <= VALUE_CGROUP);
    case KEY_PINNED:
        return is_default || value <= VALUE_TRUE;
    case KEY_PARTITION:
        return is_default || (value >= VALUE_ENVIRONMENT && value <= VALUE_INTERLEAVED);
    default:
        return false;
    }
}

AllocatorHandle allocator_create(uintptr_t memory_space, int trait_count,
                                 const AllocatorTrait *traits)
{
    Allocator allocator = default_traits;
    if (memory_space > MAX_STANDARD_SPACE && memory_space != GNU_MANAGED_SPACE)
        return ALLOCATOR_NULL;
    for (int i = 0; i < trait_count; i++)
        if (!apply_trait(&allocator, traits[i]))
            return ALLOCATOR_NULL;
    return (AllocatorHandle)g_memdup2(&allocator, sizeof allocator);
}

void allocator_destroy(AllocatorHandle handle)
{
    g_free(find_custom_allocator(handle));
}

/* Parses "KEY=VALUE". The key of the result is 0 if `text` is invalid. */
static AllocatorTrait parse_trait(const char *text)
{
    static const char *const keys[] = { "sync_hint", "alignment", "access",
                                        "pool_size", "fallback",  "fb_data",
                                        "pinned",    "partition", nullptr };
    static const char *const values[] = {
        "false",       "true",           "=",       "contended",   "uncontended",
        "serialized",  "private",        "all",     "thread",      "pteam",
        "cgroup",      "default_mem_fb", "null_fb", "abort_fb",    "allocator_fb",
        "environment", "nearest",        "blocked", "interleaved", nullptr
    };
    g_auto(GStrv) parts = g_strsplit(text, "=", -1);
    if (g_strv_length(parts) != 2)
        return (AllocatorTrait){ 0 };
    const int key = 1 + settings_find_keyword(g_strstrip(parts[0]), keys);
    const int keyword_index = settings_find_keyword(g_strstrip(parts[1]), values);
    guint64 value = keyword_index;
    const bool is_valid =
        key == KEY_ALIGNMENT || key == KEY_POOL_SIZE
            ? g_ascii_string_to_unsigned(parts[1], 10, 1, SIZE_MAX, &value, nullptr)
            : keyword_index >= 0 && key != KEY_FB_DATA && value != VALUE_ALLOCATOR_FB;
    return (AllocatorTrait){ is_valid ? key : 0, value };
}

static AllocatorHandle read_initial_allocator(Process *process)
{
    static const char *const allocators[] = {
        "omp_default_mem_alloc", "omp_large_cap_mem_alloc", "omp_const_mem_alloc",
        "omp_high_bw_mem_alloc", "omp_low_lat_mem_alloc",   "omp_cgroup_mem_alloc",
        "omp_pteam_mem_alloc",   "omp_thread_mem_alloc",    nullptr
    };
    static const char *const spaces[] = { "omp_default_mem_space", "omp_large_cap_mem_space",
                                          "omp_const_mem_space",   "omp_high_bw_mem_space",
                                          "omp_low_lat_mem_space", nullptr };
    g_auto(GStrv) items = settings_read_items(process, "OMP_ALLOCATOR", ":,");
    if (!items[0])
        return ALLOCATOR_DEFAULT_MEM;
    if (!items[1] && settings_find_keyword(items[0], allocators) >= 0)
        return ALLOCATOR_DEFAULT_MEM + settings_find_keyword(items[0], allocators);
    const int trait_count = (int)g_strv_length(items) - 1;
    g_autofree AllocatorTrait *traits = g_new(AllocatorTrait, trait_count);
    for (int i = 0; i < trait_count; i++)
        traits[i] = parse_trait(items[i + 1]);
    const AllocatorHandle handle =
        allocator_create(settings_find_keyword(items[0], spaces), trait_count, traits);
    if (handle == ALLOCATOR_NULL)
        settings_reject_variable(process, "OMP_ALLOCATOR",
                                 "a predefined allocator, or a memory space with traits, as in "
                                 "\"omp_default_mem_space:alignment=64\"");
    return handle;
}

AllocatorHandle allocator_get_default(const OmpMember *member)
{
    if (member->allocator != ALLOCATOR_NULL)
        return member->allocator;
    ProcessOmp *omp = process_get_omp_settings(member->thread->process);
    if (omp->initial_allocator == ALLOCATOR_NULL)
        omp->initial_allocator = read_initial_allocator(member->thread->process);
    return omp->initial_allocator;
}

static void *try_allocate(AllocatorHandle handle, AllocationRequest request)
{
    Allocator *allocator = find_custom_allocator(handle);
    size_t heap_bytes;
    if ((allocator && request.bytes > allocator->pool_bytes - allocator->used_bytes) ||
        ckd_add(&heap_bytes, request.bytes, sizeof(BlockHeader) + request.alignment))
        return nullptr;
    char *heap_block =
        request.zeroed ? heap_allocate_zeroed(heap_bytes) : heap_allocate(heap_bytes);
    if (!heap_block)
        return nullptr;
    char *block = heap_block + sizeof(BlockHeader);
    block += -(uintptr_t)block % request.alignment;
    ((BlockHeader *)block)[-1] = (BlockHeader){ heap_block, request.bytes, handle };
    if (allocator)
        allocator->used_bytes += request.bytes;
    return block;
}

void allocator_exit_on_failure(size_t bytes)
{
    fprintf(stderr, "fatal error: out of memory allocating %zu bytes\n", bytes);
    process_exit(thread_current, EXIT_FAILURE);
}

void *allocator_allocate(AllocatorHandle handle, AllocationRequest request)
{
    request.alignment = MAX(request.alignment, alignof(max_align_t));
    while (request.bytes > 0) {
        if (handle == ALLOCATOR_NULL)
            handle = allocator_get_default(thread_get_omp_member(thread_current));
        const Allocator *allocator = find_custom_allocator(handle);
        if (allocator)
            request.alignment = MAX(request.alignment, allocator->alignment);
        void *block = try_allocate(handle, request);
        if (block || !allocator || allocator->fallback == VALUE_NULL_FB)
            return block;
        if (allocator->fallback == VALUE_ABORT_FB)
            allocator_exit_on_failure(request.bytes);
        const bool has_fallback_allocator = allocator->fallback == VALUE_ALLOCATOR_FB &&
                                            allocator->fallback_allocator != ALLOCATOR_NULL;
        handle = has_fallback_allocator ? allocator->fallback_allocator : ALLOCATOR_DEFAULT_MEM;
    }
    return nullptr;
}

void *allocator_resize(void *block, size_t bytes, AllocatorHandle handle)
{
    if (!block)
        return allocator_allocate(handle, (AllocationRequest){ .bytes = bytes });
    const BlockHeader header = ((BlockHeader *)block)[-1];
    /* The new block may use the old block's share of the pool. */
    Allocator *owner = find_custom_allocator(header.handle);
    if (owner)
        owner->used_bytes -= header.bytes;
    void *new_block = allocator_allocate(handle == ALLOCATOR_NULL ? header.handle : handle,
                                         (AllocationRequest){ .bytes = bytes });
    if (owner)
        owner->used_bytes += header.bytes;
    if (new_block)
        memcpy(new_block, block, MIN(bytes, header.bytes));
    if (new_block || bytes == 0)
        allocator_free(block);
    return new_block;
}

void allocator_free(void *block)
{
    if (!block)
        return;
    const BlockHeader header = ((BlockHeader *)block)[-1];
    Allocator *allocator = find_custom_allocator(header.handle);
    if (allocator)
        allocator->used_bytes -= header.bytes;
    heap_free(header.heap_block);
}
