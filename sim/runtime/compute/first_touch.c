#include "sim/runtime/compute/first_touch.h"

#include "models/compute/reuse_stack.h"

/* glibc maps blocks from this size anew each time (DEFAULT_MMAP_THRESHOLD_MAX). It reuses the pages
 * of smaller ones, once one of their size has been freed. */
static constexpr int64_t MMAP_THRESHOLD_BYTES = 32 << 20;
static constexpr uint64_t FAULT_BYTES = 4096;
/* A chunk's record is its home NUMA node above a bit per reading thread. */
static constexpr int READER_BITS = 48;

typedef struct FirstTouch {
    GHashTable *chunks;
    int64_t heap_bytes, peak_heap_bytes; /* of blocks below MMAP_THRESHOLD_BYTES */
    int64_t untouched_bytes;
} FirstTouch;

static FirstTouch *get_first_touch(Process *process)
{
    if (G_UNLIKELY(!process->first_touch)) {
        char *low, *high;
        process_get_globals_range(process, &low, &high);
        process->first_touch = g_new0(FirstTouch, 1);
        process->first_touch->untouched_bytes = high - low;
    }
    return process->first_touch;
}

Picoseconds first_touch_take_faults(Process *process, uint64_t bytes)
{
    FirstTouch *state = get_first_touch(process);
    const uint64_t page_count = MIN(bytes, (uint64_t)state->untouched_bytes) / FAULT_BYTES;
    state->untouched_bytes -= (int64_t)(page_count * FAULT_BYTES);
    return (Picoseconds)page_count * process->slot.node->params->memory_system.page_fault_ps;
}

ChunkTouch first_touch_record_access(Thread *thread, int numa, uint64_t chunk, bool is_store)
{
    FirstTouch *state = get_first_touch(thread->process);
    if (!state->chunks)
        state->chunks = g_hash_table_new(nullptr, nullptr);
    const uint64_t record =
        GPOINTER_TO_SIZE(g_hash_table_lookup(state->chunks, GSIZE_TO_POINTER(chunk)));
    const uint64_t home = record ? record >> READER_BITS : (uint64_t)numa + 1;
    const uint64_t readers = is_store ? 0
                                      : (record | UINT64_C(1) << thread->index % READER_BITS) &
                                            ((UINT64_C(1) << READER_BITS) - 1);
    if ((home << READER_BITS | readers) != record)
        g_hash_table_insert(state->chunks, GSIZE_TO_POINTER(chunk),
                            GSIZE_TO_POINTER(home << READER_BITS | readers));
    return (ChunkTouch){
        .home_numa = (int)home - 1,
        .sharer_count = MAX(1, __builtin_popcountg(readers)),
        .fault_ps = record ? 0 : first_touch_take_faults(thread->process, CHUNK_BYTES),
        .is_first = !record,
    };
}

static bool is_modelled(void)
{
    return thread_current && thread_current->process->simulation->config->compute != COMPUTE_NONE;
}

void first_touch_record_heap_change(int64_t delta_bytes)
{
    if (!is_modelled())
        return;
    FirstTouch *state = get_first_touch(thread_current->process);
    if (delta_bytes >= MMAP_THRESHOLD_BYTES) {
        state->untouched_bytes += delta_bytes;
    } else if (delta_bytes > -MMAP_THRESHOLD_BYTES) {
        state->heap_bytes += delta_bytes;
        state->untouched_bytes += MAX(0, state->heap_bytes - state->peak_heap_bytes);
        state->peak_heap_bytes = MAX(state->peak_heap_bytes, state->heap_bytes);
    }
}

bool first_touch_reuses_pages(size_t size_bytes)
{
    if (size_bytes >= MMAP_THRESHOLD_BYTES || !is_modelled())
        return false;
    const FirstTouch *state = get_first_touch(thread_current->process);
    return state->heap_bytes + (int64_t)size_bytes <= state->peak_heap_bytes;
}

static gboolean is_chunk_in_range(void *chunk, [[maybe_unused]] void *record, void *range)
{
    const uintptr_t *bounds = range;
    return GPOINTER_TO_SIZE(chunk) >= bounds[0] && GPOINTER_TO_SIZE(chunk) <= bounds[1];
}

void first_touch_record_free(const void *block, size_t size_bytes)
{
    if (size_bytes < MMAP_THRESHOLD_BYTES || !is_modelled())
        return;
    GHashTable *chunks = get_first_touch(thread_current->process)->chunks;
    uintptr_t bounds[] = { (uintptr_t)block >> CHUNK_SHIFT,
                           ((uintptr_t)block + size_bytes - 1) >> CHUNK_SHIFT };
    if (chunks)
        g_hash_table_foreach_remove(chunks, is_chunk_in_range, bounds);
}
