#include "sim/mpi/rma/memory.h"

#include "sim/runtime/memory/memory_tracker.h"

static constexpr size_t CACHE_LINE_BYTES = 64;

struct ProcessWindows {
    GHashTable *allocations; /* RmaMemory from MPI_Alloc_mem, by base address */
};

size_t rma_memory_get_alignment(const Info *hints)
{
    const char *text = info_get(hints, "mpi_minimum_memory_alignment");
    guint64 alignment_bytes;
    if (text &&
        g_ascii_string_to_unsigned(text, 10, CACHE_LINE_BYTES, G_MAXINT, &alignment_bytes, nullptr))
        return alignment_bytes;
    return CACHE_LINE_BYTES;
}

RmaMemory rma_memory_new(size_t size_bytes, size_t alignment_bytes)
{
    char *allocation = g_try_malloc0(size_bytes + alignment_bytes);
    if (!allocation)
        return (RmaMemory){ 0 };
    return (RmaMemory){ allocation,
                        allocation + alignment_bytes - (uintptr_t)allocation % alignment_bytes,
                        size_bytes };
}

static GHashTable *get_allocation_table(Thread *thread)
{
    MpiProcess *mpi = process_get_mpi_state(thread->process);
    if (!mpi->windows) {
        mpi->windows = g_new(struct ProcessWindows, 1);
        mpi->windows->allocations = g_hash_table_new_full(nullptr, nullptr, nullptr, g_free);
    }
    return mpi->windows->allocations;
}

void *rma_allocate_user_memory(Thread *thread, size_t size_bytes, const Info *hints)
{
    const RmaMemory block = rma_memory_new(size_bytes, rma_memory_get_alignment(hints));
    if (block.allocation) {
        g_hash_table_insert(get_allocation_table(thread), block.base,
                            g_memdup2(&block, sizeof block));
        memory_tracker_record_heap_change(thread, (int64_t)size_bytes);
    }
    return block.base;
}

bool rma_free_user_memory(Thread *thread, void *base)
{
    const RmaMemory *block = g_hash_table_lookup(get_allocation_table(thread), base);
    if (!block)
        return false;
    memory_tracker_record_heap_change(thread, -(int64_t)block->size_bytes);
    g_free(block->allocation);
    return g_hash_table_remove(get_allocation_table(thread), base);
}
