#include "sim/runtime/compute/memory_traffic.h"

#include <stdlib.h>

#include "sim/runtime/compute/first_touch.h"
#include "sim/runtime/compute/node_resources.h"
#include "sim/runtime/compute/work_summary.h"

static Picoseconds record_access(Thread *thread, CodeSite *site, CacheCapacity capacity,
                                 const SampledAccess *access)
{
    ThreadCompute *compute = thread->compute;
    compute->reuse_stack.resolves_all_distances = work_summary_is_enabled;
    const CacheTraffic traffic = reuse_stack_access(&compute->reuse_stack, capacity, access);
    ChunkEntry *entry = compute->reuse_stack.entries;
    Picoseconds fault_ps = 0;
    if (traffic.starts_miss) {
        const ChunkTouch touch =
            first_touch_record_access(thread, compute->numa, entry->chunk, access->is_store);
        entry->home_numa = (int16_t)touch.home_numa;
        entry->shared_fraction = 1 / (float)touch.sharer_count;
        fault_ps = touch.fault_ps;
        if (G_UNLIKELY(work_summary_is_enabled))
            entry->home_thread = work_summary_get_home_thread(thread, entry->chunk, touch.is_first);
    }
    if (G_UNLIKELY(work_summary_is_enabled) && traffic.moved_bytes > 0)
        work_summary_add_traffic(site, entry, traffic.moved_bytes);
    node_add_site_traffic(thread, site, traffic, entry->home_numa);
    return fault_ps;
}

/* Streams in one chunk, such as the rows of a stencil, mostly use the same lines. */
static int add_access(SampledAccess *accesses, int count, SampledAccess access)
{
    for (SampledAccess *other = accesses; other < accesses + count; other++)
        if (other->address >> CHUNK_SHIFT == access.address >> CHUNK_SHIFT) {
            access.is_store |= other->is_store;
            if (access.bytes > other->bytes)
                *other = access;
            other->is_store = access.is_store;
            return count;
        }
    accesses[count] = access;
    return count + 1;
}

Picoseconds traffic_record_window(Thread *thread, CodeSite *site, const BlockSample *sample,
                                  int64_t work)
{
    const float iteration_count = (float)work / (float)sample->block->work;
    SampledAccess accesses[MAX_BLOCK_STREAMS];
    int count = 0;
    for (uint32_t i = 0; i < sample->stream_count; i++) {
        const StreamInfo stream = block_get_streams(sample->block)[i];
        const float stride_bytes = (float)abs(stream.stride_bytes);
        count = add_access(
            accesses, count,
            (SampledAccess){
                .address = sample->addresses[i],
                .bytes = iteration_count * (float)stream.access_bytes,
                .density = stream.stride_bytes ? (float)stream.access_bytes / stride_bytes : 1,
                .is_store = stream.is_store,
                .is_irregular = stream.stride_bytes == 0,
            });
    }
    const CacheCapacity capacity = node_get_cache_capacity(thread);
    Picoseconds fault_ps = 0;
    for (int i = 0; i < count; i++)
        fault_ps += record_access(thread, site, capacity, &accesses[i]);
    return fault_ps;
}

Picoseconds traffic_record_copy(Thread *thread, CodeSite *site, const void *destination,
                                const void *source, size_t size_bytes)
{
    /* Several samples per chunk let the cache model see how much of the chunk is used. */
    constexpr size_t STEP_BYTES = CHUNK_BYTES / 8;
    const CacheCapacity capacity = node_get_cache_capacity(thread);
    Picoseconds fault_ps = 0;
    for (size_t offset = 0; offset < size_bytes; offset += STEP_BYTES) {
        SampledAccess access = { .address = (uintptr_t)source + offset,
                                 .bytes = (float)MIN(STEP_BYTES, size_bytes - offset),
                                 .density = 1 };
        if (source)
            fault_ps += record_access(thread, site, capacity, &access);
        access.address = (uintptr_t)destination + offset;
        /* glibc uses string instructions or non-temporal stores for copies of this size. */
        access.is_store = access.overwrites_lines = true;
        fault_ps += record_access(thread, site, capacity, &access);
    }
    return fault_ps;
}
