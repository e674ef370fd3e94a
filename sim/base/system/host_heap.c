#include "sim/base/system/host_heap.h"

#include <errno.h>
#include <glib.h>
#include <malloc.h>
#include <stdint.h>
#include <sys/mman.h>
#include <unistd.h>

#include "sim/base/host.h"

static constexpr int MIN_MAPPED_BLOCK_BYTES = 512 << 10;
/* A huge page must lie wholly inside the heap when it is first touched. */
static constexpr int GROWTH_BYTES = 16 << 20;
/* Huge pages make untouched parts of blocks resident, so only this much of the heap uses them. */
static constexpr double MAX_HUGE_FRACTION = 1.0 / 16;
/* Each excluded range splits the heap's mapping, and Linux allows 65,530 mappings. */
static constexpr double MAX_HUGE_BYTES = 4.0 * (1 << 30);

static struct {
    char *start, *end; /* `end` is the program break at the last call */
    char *huge_end;    /* huge pages are not requested beyond it */
} heap;

/* By default glibc raises its mmap threshold dynamically, and stops using mmap after 65,536 blocks.
 * Large blocks would then be recycled with the pages that another process has touched. */
void host_heap_configure(void)
{
    mallopt(M_MMAP_THRESHOLD, MIN_MAPPED_BLOCK_BYTES);
    mallopt(M_MMAP_MAX, G_MAXINT);
    mallopt(M_TOP_PAD, GROWTH_BYTES);
    mallopt(M_TRIM_THRESHOLD, 2 * GROWTH_BYTES);
    heap.start = heap.end = sbrk(0);
    heap.huge_end =
        heap.start +
        (size_t)MIN(MAX_HUGE_BYTES, MAX_HUGE_FRACTION * host_get_memory_limit().limit_bytes);
}

void host_heap_advise_growth(void)
{
    char *end = sbrk(0);
    if (G_LIKELY(end == heap.end))
        return;
    const int saved_errno = errno;
    char *start = heap.end + -(uintptr_t)heap.end % getpagesize();
    if (start < MIN(end, heap.huge_end))
        madvise(start, MIN(end, heap.huge_end) - start, MADV_HUGEPAGE);
    heap.end = end;
    errno = saved_errno;
}

void host_heap_exclude_range(void *start, size_t bytes)
{
    host_heap_advise_growth();
    if ((char *)start < MIN(heap.end, heap.huge_end) && (char *)start + bytes > heap.start)
        madvise(start, bytes, MADV_NOHUGEPAGE);
}
