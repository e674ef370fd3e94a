/* Memory that MPI allocates for the program. */
#pragma once

#include "sim/mpi/objects/info.h"

typedef struct {
    void *allocation; /* to be freed with g_free(); nullptr if the host is out of memory */
    char *base;
    size_t size_bytes;
} RmaMemory;

/* Returns the value of mpi_minimum_memory_alignment in `hints`, and at least the cache line size.
 */
size_t rma_memory_get_alignment(const Info *hints);

/* The memory is zeroed, so that runs are reproducible. */
RmaMemory rma_memory_new(size_t size_bytes, size_t alignment_bytes);

/* Implements MPI_Alloc_mem. Returns nullptr if the host is out of memory. */
void *rma_allocate_user_memory(Thread *thread, size_t size_bytes, const Info *hints);

/* Implements MPI_Free_mem. Returns false unless `base` is a live allocation that
 * rma_allocate_user_memory() made for the process of `thread`. */
bool rma_free_user_memory(Thread *thread, void *base);
