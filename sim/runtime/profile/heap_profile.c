#include "sim/runtime/profile/heap_profile.h"

#include <errno.h>
#include <string.h>

#include "sim/runtime/process_list.h"
#include "sim/runtime/thread.h"

/* Smaller blocks are sampled: one stands for this many bytes. */
static constexpr size_t SAMPLE_BYTES = 16 * 1024;
static constexpr size_t HASHED_WORD_COUNT = 128;

typedef struct {
    const void *address;
    Process *process;
    AllocationStack stack;
    size_t size_bytes, weight_bytes;
    uint64_t peak_epoch; /* of the process, before the allocation */
    uint64_t hash;       /* of the contents; 0 if they are not compared */
} HeapBlock;

typedef struct {
    size_t unsampled_bytes, live_bytes, peak_bytes;
    uint64_t peak_epoch;  /* counts the peaks */
    GArray *freed_blocks; /* of HeapBlock: those of the latest peak that have been freed since */
} ProcessHeap;

static GHashTable *live_blocks; /* of HeapBlock, by address */
static GArray *process_heaps;   /* of ProcessHeap, by process ID */

static ProcessHeap *get_process_heap(const Process *process)
{
    if (!live_blocks) {
        live_blocks = g_hash_table_new_full(nullptr, nullptr, nullptr, g_free);
        process_heaps = g_array_new(false, true, sizeof(ProcessHeap));
    }
    if ((guint)process->id >= process_heaps->len)
        g_array_set_size(process_heaps, process->id + 1);
    ProcessHeap *heap = &g_array_index(process_heaps, ProcessHeap, process->id);
    if (!heap->freed_blocks)
        heap->freed_blocks = g_array_new(false, false, sizeof(HeapBlock));
    return heap;
}

/* Hashes evenly spaced words. Returns 0 if all are equal, as in a buffer that was only cleared. */
static uint64_t hash_contents(const HeapBlock *block)
{
    if (block->size_bytes < SAMPLE_BYTES)
        return 0;
    const size_t stride_bytes = ((block->size_bytes / 8 / HASHED_WORD_COUNT - 1) | 1) * 8;
    uint64_t hash = block->size_bytes, words[HASHED_WORD_COUNT];
    bool is_uniform = true;
    for (size_t i = 0; i < HASHED_WORD_COUNT; i++) {
        memcpy(&words[i], (const char *)block->address + i * stride_bytes, sizeof *words);
        is_uniform &= words[i] == words[0];
        hash = (hash ^ words[i] ^ hash >> 32) * UINT64_C(0x9e3779b97f4a7c15);
    }
    return is_uniform ? 0 : hash | 1;
}

void heap_profile_add_block(const void *block, size_t size_bytes)
{
    if (!thread_current)
        return;
    Process *process = thread_current->process;
    ProcessHeap *heap = get_process_heap(process);
    size_t weight_bytes = size_bytes;
    if (size_bytes < SAMPLE_BYTES) {
        if ((heap->unsampled_bytes += size_bytes) < SAMPLE_BYTES)
            return;
        heap->unsampled_bytes -= weight_bytes = SAMPLE_BYTES;
    }
    const int saved_errno = errno;
    const HeapBlock record = { block,      process,      allocation_stack_capture(process),
                               size_bytes, weight_bytes, .peak_epoch = heap->peak_epoch };
    g_hash_table_insert(live_blocks, (void *)block, g_memdup2(&record, sizeof record));
    if ((heap->live_bytes += weight_bytes) > heap->peak_bytes) {
        heap->peak_bytes = heap->live_bytes;
        heap->peak_epoch++;
        g_array_set_size(heap->freed_blocks, 0);
    }
    errno = saved_errno;
}

/* Keeps a copy of `block`, with the hash of its contents, if it was live at the latest peak. */
static void retire_block(HeapBlock *block)
{
    ProcessHeap *heap = get_process_heap(block->process);
    heap->live_bytes -= block->weight_bytes;
    if (block->peak_epoch == heap->peak_epoch)
        return;
    block->hash = hash_contents(block);
    g_array_append_val(heap->freed_blocks, *block);
}

void heap_profile_remove_block(const void *block)
{
    HeapBlock *record = live_blocks ? g_hash_table_lookup(live_blocks, block) : nullptr;
    if (!record)
        return;
    retire_block(record);
    g_hash_table_remove(live_blocks, block);
}

static int compare_stacks(const HeapBlock *a, const HeapBlock *b)
{
    for (size_t i = 0; i < G_N_ELEMENTS(a->stack.frames); i++) {
        const SourceLocation *x = a->stack.frames[i], *y = b->stack.frames[i];
        if (x != y)
            return !x                       ? -1
                   : !y                     ? 1
                   : x->offset != y->offset ? (x->offset < y->offset ? -1 : 1)
                                            : strcmp(x->object->path, y->object->path);
    }
    return 0;
}

static int compare_blocks(gconstpointer first, gconstpointer second)
{
    const HeapBlock *a = first, *b = second;
    return compare_stacks(a, b) ?: (a->hash > b->hash) - (a->hash < b->hash)
                                ?: a->process->id - b->process->id;
}

/* Adds the blocks from `first` on that have its site and hash. Returns the next block. */
static const HeapBlock *add_equal_blocks(AllocationSite *site, const HeapBlock *first,
                                         const HeapBlock *end)
{
    int64_t total_bytes = 0, own_bytes = 0;
    const HeapBlock *block = first;
    for (; block < end && compare_stacks(block, first) == 0 && block->hash == first->hash;
         block++) {
        total_bytes += (int64_t)block->weight_bytes;
        own_bytes += block->process == first->process ? (int64_t)block->weight_bytes : 0;
    }
    site->peak_bytes += total_bytes;
    if (first->hash && total_bytes > own_bytes) {
        site->replicated_bytes += total_bytes;
        site->shareable_bytes += total_bytes - own_bytes;
    }
    return block;
}

static GArray *collect_peak_blocks(Simulation *simulation, const char *node_name)
{
    g_autoptr(GList) live = live_blocks ? g_hash_table_get_values(live_blocks) : nullptr;
    for (const GList *link = live; link; link = link->next)
        if (g_str_equal(((HeapBlock *)link->data)->process->slot.node->name, node_name))
            retire_block(link->data);
    GArray *blocks = g_array_new(false, false, sizeof(HeapBlock));
    FOR_EACH_PROCESS (process, simulation) {
        const ProcessHeap *heap = get_process_heap(process);
        if (g_str_equal(process->slot.node->name, node_name))
            g_array_append_vals(blocks, heap->freed_blocks->data, heap->freed_blocks->len);
    }
    g_array_sort(blocks, compare_blocks);
    return blocks;
}

GArray *heap_profile_collect_sites(Simulation *simulation, const char *node_name)
{
    g_autoptr(GArray) blocks = collect_peak_blocks(simulation, node_name);
    GArray *sites = g_array_new(false, false, sizeof(AllocationSite));
    const HeapBlock *block = (const HeapBlock *)blocks->data, *end = block + blocks->len;
    while (block < end) {
        const HeapBlock *first = block;
        AllocationSite site = { .stack = first->stack };
        while (block < end && compare_stacks(block, first) == 0)
            block = add_equal_blocks(&site, block, end);
        g_array_append_val(sites, site);
    }
    return sites;
}
