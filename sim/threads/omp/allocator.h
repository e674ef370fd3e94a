/* OpenMP's memory allocators. Every memory space is the program's heap. */
#pragma once

#include "sim/threads/omp/team.h"

/* An omp_allocator_handle_t: a predefined constant, or the result of allocator_create(). */
typedef uintptr_t AllocatorHandle;

static constexpr AllocatorHandle ALLOCATOR_NULL = 0;
static constexpr AllocatorHandle ALLOCATOR_DEFAULT_MEM = 1;

/* An omp_alloctrait_t. */
typedef struct {
    int key;
    uintptr_t value;
} AllocatorTrait;

/* Returns ALLOCATOR_NULL if `memory_space` or a trait is invalid. */
AllocatorHandle allocator_create(uintptr_t memory_space, int trait_count,
                                 const AllocatorTrait *traits);
void allocator_destroy(AllocatorHandle handle);

/* Returns the default allocator of `member`. An invalid OMP_ALLOCATOR aborts the
 * run. */
AllocatorHandle allocator_get_default(const OmpMember *member);

typedef struct {
    size_t bytes, alignment;
    bool zeroed;
} AllocationRequest;

/* Allocates from `handle`, or from the default allocator if `handle` is ALLOCATOR_NULL. Returns
 * nullptr for zero bytes, and on failure if the fallback trait allows that. */
void *allocator_allocate(AllocatorHandle handle, AllocationRequest request);

/* Implements omp_realloc(). ALLOCATOR_NULL selects the allocator of `block`. */
void *allocator_resize(void *block, size_t bytes, AllocatorHandle handle);

/* `block` may be nullptr. */
void allocator_free(void *block);

/* Prints that `bytes` bytes could not be allocated, and exits the current process. */
[[noreturn]] void allocator_exit_on_failure(size_t bytes);
