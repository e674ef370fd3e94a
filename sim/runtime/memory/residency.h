/* Finds the pages of large allocations that never become resident. An allocation is measured when
 * it is released, and the result applies to its whole lifetime.
 *
 * A caller brackets the heap_record_change() of an allocation or release with a residency_begin_*()
 * function and residency_end_change(), so that both happen at the same simulated time. */
#pragma once

#include "sim/runtime/thread.h"

/* Smaller allocations count as resident. */
static constexpr size_t RESIDENCY_MIN_BYTES = 1 << 20;

/* Each returns the argument for residency_end_change(), which may be nullptr. A release must begin
 * while its pages are still mapped. */
Thread *residency_begin_mapping(void *start, size_t bytes);
Thread *residency_begin_unmapping(void *start, size_t bytes);
void residency_end_change(Thread *thread);

/* The same for a heap block, whose pages another simulated process may have used. Discards the
 * contents of `block` beyond the first `initialized_bytes`, or leaves them if they are zeros. */
Thread *residency_begin_allocation(void *block, size_t bytes, size_t initialized_bytes);
Thread *residency_begin_free(void *block, size_t bytes);

/* Counts the pages in the range as resident, for a write that the host skips. */
void residency_mark_written(const void *start, size_t bytes);

/* Preserves the residency of the range before the host discards its pages. */
void residency_save_range(const void *start, size_t bytes);

/* Performs the skipped writes in the range, before the host moves its pages to another address. */
void residency_commit_writes(void *start, size_t bytes);

void residency_track_globals(Process *process, Picoseconds time_ps);

/* Measures the remaining allocations of `process`, which exits at `time_ps`. */
void residency_untrack_process(Process *process, Picoseconds time_ps);

/* Measures all remaining allocations at the end of a run. */
void residency_untrack_all(void);
