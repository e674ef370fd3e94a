#include "sim/runtime/memory/mappings.h"

#include <unistd.h>

#include "sim/runtime/memory/heap.h"
#include "sim/runtime/memory/residency.h"

typedef struct {
    uintptr_t start, end;
    MappingKind kind;
} MappedRange;

static int compare_range_ends(gconstpointer a, gconstpointer b, [[maybe_unused]] gpointer data)
{
    const MappedRange *x = a, *y = b;
    return (x->end > y->end) - (x->end < y->end);
}

/* One tree serves all processes, since they share the host's address space. Ranges are disjoint. */
static GTree *get_range_tree(void)
{
    static GTree *tree;
    if (!tree)
        tree = g_tree_new_full(compare_range_ends, nullptr, g_free, nullptr);
    return tree;
}

static MappedRange *find_first_overlap(uintptr_t start, uintptr_t end)
{
    GTreeNode *node = g_tree_upper_bound(get_range_tree(), &(MappedRange){ .end = start });
    MappedRange *range = node ? g_tree_node_key(node) : nullptr;
    return range && start < end && range->start < end ? range : nullptr;
}

static int64_t get_counted_bytes(MappedRange range)
{
    const bool is_counted = range.kind == MAPPING_COUNTED || range.kind == MAPPING_SHARED_FIRST;
    return is_counted ? range.end - range.start : 0;
}

/* Returns the number of bytes of `range` that count as application memory. */
static int64_t insert_range(MappedRange range)
{
    if (range.start >= range.end || range.kind == MAPPING_UNCOUNTED)
        return 0;
    g_tree_insert(get_range_tree(), g_memdup2(&range, sizeof range), nullptr);
    return get_counted_bytes(range);
}

static int64_t replace_range(MappedRange new_range)
{
    int64_t delta_bytes = 0;
    for (MappedRange *found; (found = find_first_overlap(new_range.start, new_range.end));) {
        const MappedRange old = *found;
        g_tree_remove(get_range_tree(), &old);
        delta_bytes -= get_counted_bytes(old);
        delta_bytes += insert_range((MappedRange){ old.start, new_range.start, old.kind });
        delta_bytes += insert_range((MappedRange){ new_range.end, old.end, old.kind });
    }
    return delta_bytes + insert_range(new_range);
}

static uintptr_t get_page_aligned_end(const void *start, size_t bytes)
{
    const uintptr_t page_bytes = getpagesize();
    return ((uintptr_t)start + bytes + page_bytes - 1) / page_bytes * page_bytes;
}

MappingKind mappings_get_kind(const void *address)
{
    const MappedRange *range = find_first_overlap((uintptr_t)address, (uintptr_t)address + 1);
    return range ? range->kind : MAPPING_UNCOUNTED;
}

size_t mappings_get_remaining_bytes(const void *address)
{
    const MappedRange *range = find_first_overlap((uintptr_t)address, (uintptr_t)address + 1);
    return range ? range->end - (uintptr_t)address : 0;
}

void mappings_set_range(const void *start, size_t bytes, MappingKind kind)
{
    thread_current->process->shares_memory |= mappings_is_shared_kind(kind);
    Thread *thread =
        kind == MAPPING_COUNTED ? residency_begin_mapping((void *)start, bytes) : nullptr;
    heap_record_change(
        replace_range((MappedRange){ (uintptr_t)start, get_page_aligned_end(start, bytes), kind }));
    residency_end_change(thread);
}

void mappings_commit_range(const void *start, size_t bytes)
{
    const uintptr_t end = get_page_aligned_end(start, bytes);
    uintptr_t next = (uintptr_t)start;
    for (const MappedRange *range; (range = find_first_overlap(next, end));) {
        const uintptr_t overlap_start = MAX(range->start, next);
        next = MIN(range->end, end);
        if (range->kind == MAPPING_RESERVED)
            mappings_set_range(GSIZE_TO_POINTER(overlap_start), next - overlap_start,
                               MAPPING_COUNTED);
    }
}
