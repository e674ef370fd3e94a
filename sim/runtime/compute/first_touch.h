/* Which NUMA node holds each chunk of a process's memory, and which touches cause page faults on a
 * real node. The host's own faults say nothing about either: its heap is shared by all processes.
 */
#pragma once

#include "sim/runtime/thread.h"

typedef struct {
    int home_numa;
    int sharer_count;     /* the threads that read the chunk without one of them writing it */
    Picoseconds fault_ps; /* the page faults that this touch causes */
    bool is_first;
} ChunkTouch;

/* Records that `thread`, on a core of NUMA node `numa`, accesses `chunk` outside its L2 cache. */
ChunkTouch first_touch_record_access(Thread *thread, int numa, uint64_t chunk, bool is_store);

/* Returns the time of the page faults that `process` would take for `bytes` of new memory, and
 * deducts them from the memory that it has not touched yet. */
Picoseconds first_touch_take_faults(Process *process, uint64_t bytes);

/* Records that the heap of the running process has grown, or shrunk, by `delta_bytes`. */
void first_touch_record_heap_change(int64_t delta_bytes);

/* Returns true if glibc would take the running process's next block, of `size_bytes`, from pages
 * that the process has used before. */
bool first_touch_reuses_pages(size_t size_bytes);

/* Records that the running process has freed `size_bytes` at `block`. */
void first_touch_record_free(const void *block, size_t size_bytes);
