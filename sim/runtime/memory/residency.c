#include "sim/runtime/memory/residency.h"
#include "sim/base/system/host_heap.h"

#include <errno.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "sim/runtime/memory/host_pages.h"
#include "sim/runtime/memory/memory_tracker.h"
#include "sim/runtime/program_hooks.h"

/* Once a process has freed blocks up to this size, glibc recycles their resident pages. */
static constexpr size_t MAX_RECYCLED_BLOCK_BYTES = 32 << 20;

/* Page numbers: addresses divided by the page size. */
typedef struct {
    uintptr_t first, end;
} PageRange;

/* Shared by the pieces that remain of one allocation. */
typedef struct {
    Process *process;
    PageRange pages;
    uint8_t *resident_flags; /* a byte per page, for what the host's page table does not show */
    int64_t untouched_bytes; /* in the released pieces */
    /* The allocation raises the peak by `growth_bytes` and reuses freed memory for the remainder,
     * which the tracker applies later. Each part has a correction. */
    int64_t growth_bytes, growth_correction, reuse_correction;
} TrackedAllocation;

typedef struct {
    PageRange pages;
    TrackedAllocation *allocation;
    ListLink link;
} TrackedPiece;

typedef struct {
    List pieces;
    int64_t recyclable_bytes;
    bool has_released_untouched; /* in the current change */
} ProcessResidency;

DECLARE_ATTACHMENT(Process, ProcessResidency, process_find_residency, process_attach_residency)
DEFINE_ATTACHMENT(Process, process_find_residency)

/* The disjoint pieces of all processes, keyed by their end page. */
static GTree *pieces;

static ProcessResidency *get_residency(Process *process)
{
    if (!process_find_residency(process))
        process_attach_residency(process, g_new0(ProcessResidency, 1));
    return process_find_residency(process);
}

static PageRange get_inner_pages(const void *start, size_t bytes)
{
    const uintptr_t page_bytes = getpagesize();
    return (PageRange){ ((uintptr_t)start + page_bytes - 1) / page_bytes,
                        ((uintptr_t)start + bytes) / page_bytes };
}

static PageRange get_outer_pages(const void *start, size_t bytes)
{
    const uintptr_t page_bytes = getpagesize();
    return (PageRange){ (uintptr_t)start / page_bytes,
                        ((uintptr_t)start + bytes + page_bytes - 1) / page_bytes };
}

static int compare_page_numbers(gconstpointer a, gconstpointer b)
{
    return ((uintptr_t)a > (uintptr_t)b) - ((uintptr_t)a < (uintptr_t)b);
}

/* Returns the first piece that overlaps `*remaining`, or nullptr. Stores the common pages in
 * `overlap`, and advances `*remaining` past them. */
static TrackedPiece *find_next_overlap(PageRange *remaining, PageRange *overlap)
{
    GTreeNode *node = pieces && remaining->first < remaining->end
                          ? g_tree_upper_bound(pieces, GSIZE_TO_POINTER(remaining->first))
                          : nullptr;
    TrackedPiece *piece = node ? g_tree_node_value(node) : nullptr;
    if (!piece || piece->pages.first >= remaining->end)
        return nullptr;
    *overlap = (PageRange){ MAX(piece->pages.first, remaining->first),
                            MIN(piece->pages.end, remaining->end) };
    remaining->first = overlap->end;
    return piece;
}

static void add_piece(TrackedAllocation *allocation, PageRange pages)
{
    if (pages.first >= pages.end)
        return;
    if (!pieces)
        pieces = g_tree_new(compare_page_numbers);
    TrackedPiece *piece = g_new(TrackedPiece, 1);
    *piece = (TrackedPiece){ .pages = pages, .allocation = g_rc_box_acquire(allocation) };
    g_tree_insert(pieces, GSIZE_TO_POINTER(pages.end), piece);
    list_append(&get_residency(allocation->process)->pieces, &piece->link);
}

static void clear_allocation(void *allocation)
{
    g_free(((TrackedAllocation *)allocation)->resident_flags);
}

/* Returns nullptr if no page of `allocation` has been flagged. */
static uint8_t *find_flags(const TrackedAllocation *allocation, uintptr_t page)
{
    return allocation->resident_flags
               ? allocation->resident_flags + (page - allocation->pages.first)
               : nullptr;
}

static uint8_t *get_flags(TrackedAllocation *allocation, uintptr_t page)
{
    if (!allocation->resident_flags)
        allocation->resident_flags = g_malloc0(allocation->pages.end - allocation->pages.first);
    return find_flags(allocation, page);
}

/* Measures `pages` of `piece`, and stops tracking them at `time_ps`. Returns the untouched bytes.
 */
static int64_t release_pages(TrackedPiece *piece, PageRange pages, Picoseconds time_ps)
{
    TrackedAllocation *allocation = piece->allocation;
    Process *process = allocation->process;
    auto const count_untouched_pages =
        program_hooks ? program_hooks->count_untouched_pages : host_pages_count_untouched;
    const int64_t untouched_bytes =
        getpagesize() * count_untouched_pages(pages.first, pages.end - pages.first,
                                              find_flags(allocation, pages.first));
    if (untouched_bytes > 0) {
        allocation->untouched_bytes += untouched_bytes;
        const int64_t growth_bytes = MIN(allocation->untouched_bytes, allocation->growth_bytes);
        memory_tracker_set_correction(process, allocation->growth_correction, growth_bytes);
        memory_tracker_set_correction(process, allocation->reuse_correction,
                                      allocation->untouched_bytes - growth_bytes);
        memory_tracker_set_correction(
            process, memory_tracker_add_correction(process, time_ps, true), -untouched_bytes);
        get_residency(process)->has_released_untouched = true;
    }
    g_tree_remove(pieces, GSIZE_TO_POINTER(piece->pages.end));
    list_remove(&get_residency(process)->pieces, &piece->link);
    add_piece(allocation, (PageRange){ piece->pages.first, pages.first });
    add_piece(allocation, (PageRange){ pages.end, piece->pages.end });
    g_rc_box_release_full(allocation, clear_allocation);
    g_free(piece);
    return untouched_bytes;
}

static int64_t release_range(PageRange remaining, Picoseconds time_ps)
{
    int64_t untouched_bytes = 0;
    PageRange overlap;
    for (TrackedPiece *piece; (piece = find_next_overlap(&remaining, &overlap));)
        untouched_bytes += release_pages(piece, overlap, time_ps);
    return untouched_bytes;
}

static void track_range(Process *process, PageRange pages, int64_t growth_bytes,
                        Picoseconds time_ps)
{
    release_range(pages, time_ps); /* in case the C library freed a block that was tracked here */
    TrackedAllocation *allocation = g_rc_box_new(TrackedAllocation);
    *allocation =
        (TrackedAllocation){ .process = process, .pages = pages, .growth_bytes = growth_bytes };
    allocation->growth_correction = memory_tracker_add_correction(process, time_ps, false);
    allocation->reuse_correction = memory_tracker_add_correction(process, time_ps, true);
    add_piece(allocation, pages);
    g_rc_box_release_full(allocation, clear_allocation);
}

/* Keeps the measurement out of the thread's compute time. */
static Thread *enter_current_thread(void)
{
    return thread_enter(thread_current->call_name, thread_current->call_site);
}

Thread *residency_begin_mapping(void *start, size_t bytes)
{
    if (!thread_current || bytes < RESIDENCY_MIN_BYTES)
        return nullptr;
    Thread *thread = enter_current_thread();
    track_range(thread->process, get_inner_pages(start, bytes),
                MAX(0, (int64_t)bytes - memory_tracker_get_reusable_bytes(thread)),
                thread->clock_ps);
    return thread;
}

Thread *residency_begin_unmapping(void *start, size_t bytes)
{
    const PageRange pages = get_outer_pages(start, bytes);
    if (!thread_current ||
        !find_next_overlap(&(PageRange){ pages.first, pages.end }, &(PageRange){ 0 }))
        return nullptr;
    Thread *thread = enter_current_thread();
    release_range(pages, thread->clock_ps);
    return thread;
}

void residency_end_change(Thread *thread)
{
    if (!thread)
        return;
    const int saved_errno = errno;
    ProcessResidency *residency = get_residency(thread->process);
    memory_tracker_flush_thread(thread, thread->clock_ps);
    /* Untouched pages provide no memory that a later allocation at the same time could reuse. */
    if (residency->has_released_untouched)
        memory_tracker_set_ordering_point(thread->process, thread->clock_ps);
    residency->has_released_untouched = false;
    thread_leave(thread);
    errno = saved_errno;
}

Thread *residency_begin_allocation(void *block, size_t bytes, size_t initialized_bytes)
{
    if (!thread_current)
        return nullptr;
    ProcessResidency *residency = get_residency(thread_current->process);
    if (bytes <= MAX_RECYCLED_BLOCK_BYTES && residency->recyclable_bytes >= (int64_t)bytes / 2) {
        residency->recyclable_bytes -= bytes;
        return nullptr;
    }
    Thread *thread = residency_begin_mapping(block, bytes);
    const PageRange pages =
        get_inner_pages((char *)block + initialized_bytes, bytes - initialized_bytes);
    if (pages.first < pages.end) {
        void *start = GSIZE_TO_POINTER(pages.first * getpagesize());
        const size_t page_bytes = (pages.end - pages.first) * getpagesize();
        host_heap_exclude_range(start, page_bytes);
        madvise(start, page_bytes, MADV_DONTNEED);
    }
    return thread;
}

Thread *residency_begin_free(void *block, size_t bytes)
{
    if (!thread_current)
        return nullptr;
    Thread *thread = enter_current_thread();
    const PageRange pages = get_inner_pages(block, bytes);
    const size_t untouched_bytes = release_range(pages, thread->clock_ps);
    if (bytes <= MAX_RECYCLED_BLOCK_BYTES &&
        untouched_bytes < (pages.end - pages.first) * getpagesize())
        get_residency(thread->process)->recyclable_bytes += bytes;
    return thread;
}

void residency_mark_written(const void *start, size_t bytes)
{
    PageRange remaining = get_outer_pages(start, bytes), overlap;
    for (const TrackedPiece *piece; (piece = find_next_overlap(&remaining, &overlap));)
        memset(get_flags(piece->allocation, overlap.first), 1, overlap.end - overlap.first);
}

/* Bisects `pages`, so that a uniform range takes one query. */
static void flag_resident_pages(TrackedAllocation *allocation, PageRange pages)
{
    const size_t page_count = pages.end - pages.first;
    const size_t untouched_count =
        host_pages_count_untouched(pages.first, page_count, find_flags(allocation, pages.first));
    if (untouched_count == 0) {
        memset(get_flags(allocation, pages.first), 1, page_count);
    } else if (untouched_count < page_count) {
        flag_resident_pages(allocation, (PageRange){ pages.first, pages.first + page_count / 2 });
        flag_resident_pages(allocation, (PageRange){ pages.first + page_count / 2, pages.end });
    }
}

void residency_save_range(const void *start, size_t bytes)
{
    PageRange remaining = get_outer_pages(start, bytes), overlap;
    for (const TrackedPiece *piece; (piece = find_next_overlap(&remaining, &overlap));)
        flag_resident_pages(piece->allocation, overlap);
}

void residency_commit_writes(void *start, size_t bytes)
{
    PageRange remaining = get_outer_pages(start, bytes), overlap;
    for (const TrackedPiece *piece; (piece = find_next_overlap(&remaining, &overlap));) {
        const uint8_t *flags = find_flags(piece->allocation, overlap.first);
        for (uintptr_t page = overlap.first; flags && page < overlap.end; page++)
            if (flags[page - overlap.first])
                madvise(GSIZE_TO_POINTER(page * getpagesize()), getpagesize(), MADV_POPULATE_WRITE);
    }
}

void residency_track_globals(Process *process, Picoseconds time_ps)
{
    char *low, *high;
    process_get_globals_range(process, &low, &high);
    if ((size_t)(high - low) >= RESIDENCY_MIN_BYTES)
        track_range(process, get_inner_pages(low, high - low), high - low, time_ps);
}

void residency_untrack_process(Process *process, Picoseconds time_ps)
{
    const ProcessResidency *residency = process_find_residency(process);
    while (residency && residency->pieces.first) {
        TrackedPiece *piece = CONTAINER_OF(residency->pieces.first, TrackedPiece, link);
        release_pages(piece, piece->pages, time_ps);
    }
}

void residency_untrack_all(void)
{
    release_range((PageRange){ 0, UINTPTR_MAX }, NEVER / 4);
}
