/* OpenMP's memory management routines, and the entry points of the allocate clause and directive.
 */
#include <stdckdint.h>

#include "sim/api/threads/omp_fortran.h"
#include "sim/threads/omp/allocator.h"

OMP_FUNCTION(AllocatorHandle, omp_init_allocator,
             (uintptr_t memory_space, int trait_count, const AllocatorTrait *traits))
{
    return allocator_create(memory_space, trait_count, traits);
}

OMP_FUNCTION(void, omp_destroy_allocator, (AllocatorHandle allocator))
{
    allocator_destroy(allocator);
}

OMP_FUNCTION(void, omp_set_default_allocator, (AllocatorHandle allocator))
{
    OmpMember *member = thread_get_omp_member(thread_current);
    member->allocator = allocator == ALLOCATOR_NULL ? ALLOCATOR_DEFAULT_MEM : allocator;
}

OMP_FUNCTION(AllocatorHandle, omp_get_default_allocator, (void))
{
    return allocator_get_default(thread_get_omp_member(thread_current));
}

OMP_FUNCTION(void *, omp_aligned_alloc, (size_t alignment, size_t bytes, AllocatorHandle allocator))
{
    return allocator_allocate(allocator, (AllocationRequest){ bytes, alignment, false });
}

OMP_FUNCTION(void *, omp_alloc, (size_t bytes, AllocatorHandle allocator))
{
    return omp_aligned_alloc(1, bytes, allocator);
}

OMP_FUNCTION(void *, omp_aligned_calloc,
             (size_t alignment, size_t element_count, size_t element_bytes,
              AllocatorHandle allocator))
{
    size_t bytes;
    if (ckd_mul(&bytes, element_count, element_bytes))
        bytes = SIZE_MAX;
    return allocator_allocate(allocator, (AllocationRequest){ bytes, alignment, true });
}

OMP_FUNCTION(void *, omp_calloc,
             (size_t element_count, size_t element_bytes, AllocatorHandle allocator))
{
    return omp_aligned_calloc(1, element_count, element_bytes, allocator);
}

/* A block records its allocator, so the functions that free a block need not be told. */
OMP_FUNCTION(void *, omp_realloc,
             (void *block, size_t bytes, AllocatorHandle allocator,
              [[maybe_unused]] AllocatorHandle free_allocator))
{
    return allocator_resize(block, bytes, allocator);
}

OMP_FUNCTION(void, omp_free, (void *block, [[maybe_unused]] AllocatorHandle allocator))
{
    allocator_free(block);
}

OMP_FUNCTION(void *, GOMP_alloc, (size_t alignment, size_t bytes, AllocatorHandle allocator))
{
    void *block = omp_aligned_alloc(alignment, bytes, allocator);
    if (!block && bytes > 0)
        allocator_exit_on_failure(bytes);
    return block;
}

OMP_FUNCTION(void, GOMP_free, (void *block, [[maybe_unused]] AllocatorHandle allocator))
{
    allocator_free(block);
}

/* gfortran registers each scalar that an allocators construct allocates, and asks before it frees
 * one. The query also unregisters the block. */
OMP_FUNCTION(void, GOMP_add_alloc, (void *block))
{
    ProcessOmp *omp = process_get_omp_settings(thread_current->process);
    if (!omp->fortran_blocks)
        omp->fortran_blocks = g_hash_table_new(nullptr, nullptr);
    if (block)
        g_hash_table_add(omp->fortran_blocks, block);
}

OMP_FUNCTION(bool, GOMP_is_alloc, (void *block))
{
    GHashTable *blocks = process_get_omp_settings(thread_current->process)->fortran_blocks;
    return blocks && g_hash_table_remove(blocks, block);
}

FORTRAN_ALIAS(omp_get_default_allocator)

OMP_FUNCTION(AllocatorHandle, omp_init_allocator_,
             (const uintptr_t *memory_space, const int32_t *trait_count,
              const AllocatorTrait *traits))
{
    return allocator_create(*memory_space, *trait_count, traits);
}

OMP_FUNCTION(AllocatorHandle, omp_init_allocator_8_,
             (const uintptr_t *memory_space, const int64_t *trait_count,
              const AllocatorTrait *traits))
{
    return allocator_create(*memory_space, clamp_to_int(*trait_count), traits);
}

OMP_FUNCTION(void, omp_destroy_allocator_, (const AllocatorHandle *allocator))
{
    allocator_destroy(*allocator);
}

OMP_FUNCTION(void, omp_set_default_allocator_, (const AllocatorHandle *allocator))
{
    omp_set_default_allocator(*allocator);
}
