/* Tunes glibc's allocator, which the simulator and all simulated processes share. */
#pragma once

#include <stddef.h>

/* Must precede the launch of a run. */
void host_heap_configure(void);

/* Requests huge pages for the part of the heap that has been added since the last call, which
 * saves most page faults and TLB misses. Takes a few nanoseconds if the heap has not grown. */
void host_heap_advise_growth(void);

/* Keeps huge pages out of the page-aligned `bytes` at `start`, so that only the pages that are
 * written become resident. */
void host_heap_exclude_range(void *start, size_t bytes);
