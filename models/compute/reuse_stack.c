#include "models/compute/reuse_stack.h"

#include <glib.h>
#include <math.h>
#include <string.h>

/* The associativity of current L2 and L3 caches is 8 to 20. */
static constexpr int WAY_COUNT = 12;
/* Below and above these multiples of a cache's capacity, under 1% and over 97% of accesses miss. */
static constexpr float MIN_DISTANCE_RATIO = 0.5F;
static constexpr int MAX_DISTANCE_RATIO = 4;
/* Bounds the cost of a search. It covers 256 MiB of densely used chunks. */
static constexpr int MAX_ENTRY_COUNT = 2048;
static constexpr float LINE_BYTES = 64;
static constexpr int MAX_SET_LINE_COUNT = 4 * MAX_DISTANCE_RATIO * WAY_COUNT;

typedef struct {
    int index; /* the stack's count if the chunk is absent */
    float private_bytes, shared_bytes;
} ReuseDistance;

/* Under random replacement a line survives each miss in its set with probability 1 - 1/ways, so
 * that m = 1 - exp(-m * load), where load is the set's lines per way. */
static double get_set_miss_ratio(int line_count)
{
    static double miss_ratios[MAX_SET_LINE_COUNT];
    if (line_count > WAY_COUNT && miss_ratios[line_count] == 0) {
        double miss_ratio = 1;
        for (int iteration = 0; iteration < 100; iteration++)
            miss_ratio = 1 - exp(-miss_ratio * line_count / WAY_COUNT);
        miss_ratios[line_count] = miss_ratio;
    }
    return miss_ratios[line_count];
}

/* Physical pages fall on sets at random, so the other lines in a line's set are Poisson
 * distributed, and some sets overflow before the cache is full. */
static float compute_miss_ratio(double distance_ratio)
{
    const double mean_line_count = distance_ratio * WAY_COUNT;
    double probability = exp(-mean_line_count), miss_ratio = 0;
    for (int line_count = 1; line_count < MAX_SET_LINE_COUNT; line_count++) {
        miss_ratio += probability * get_set_miss_ratio(line_count);
        probability *= mean_line_count / line_count;
    }
    return (float)miss_ratio;
}

float cache_get_miss_ratio(float distance_ratio)
{
    constexpr int STEPS_PER_UNIT = 32;
    static float miss_ratios[MAX_DISTANCE_RATIO * STEPS_PER_UNIT + 1];
    if (distance_ratio <= MIN_DISTANCE_RATIO)
        return 0;
    if (distance_ratio >= MAX_DISTANCE_RATIO)
        return 1;
    const int index = (int)(distance_ratio * STEPS_PER_UNIT + 0.5F);
    if (miss_ratios[index] == 0)
        miss_ratios[index] = compute_miss_ratio((double)index / STEPS_PER_UNIT);
    return miss_ratios[index];
}

CacheTraffic cache_split_traffic(CacheCapacity capacity, float moved_bytes,
                                 float private_distance_bytes, float shared_distance_bytes)
{
    const float l2_miss_ratio = cache_get_miss_ratio(private_distance_bytes / capacity.l2_bytes);
    const float shared_ratio = cache_get_miss_ratio(shared_distance_bytes / capacity.total_bytes);
    const float l3_miss_ratio = MIN(l2_miss_ratio, shared_ratio);
    return (CacheTraffic){ .l3_bytes = moved_bytes * (l2_miss_ratio - l3_miss_ratio),
                           .memory_bytes = moved_bytes * l3_miss_ratio,
                           .moved_bytes = moved_bytes };
}

/* Also drops the entries that are too deep to be in any cache. */
static ReuseDistance find_chunk(ReuseStack *stack, uint64_t chunk, float max_distance_bytes)
{
    ReuseDistance distance = { 0 };
    for (; distance.index < stack->count; distance.index++) {
        const ChunkEntry *entry = &stack->entries[distance.index];
        distance.private_bytes += entry->footprint_bytes;
        distance.shared_bytes += entry->footprint_bytes * entry->shared_fraction;
        if (entry->chunk == chunk) {
            /* Chunks that are being streamed side by side were not used whole in between. */
            const float limit_bytes =
                (float)(stack->accessed_bytes - entry->last_access_bytes) + entry->footprint_bytes;
            distance.private_bytes = MIN(distance.private_bytes, limit_bytes);
            distance.shared_bytes = MIN(distance.shared_bytes, limit_bytes);
            break;
        }
        if (distance.shared_bytes > max_distance_bytes || distance.index + 1 == MAX_ENTRY_COUNT) {
            stack->count = distance.index;
            break;
        }
    }
    return distance;
}

static void append_entry(ReuseStack *stack, uint64_t chunk)
{
    if (stack->count == stack->capacity) {
        stack->capacity = MAX(4, 2 * stack->capacity);
        stack->entries = g_renew(ChunkEntry, stack->entries, stack->capacity);
    }
    stack->entries[stack->count++] = (ChunkEntry){ .chunk = chunk,
                                                   .shared_fraction = 1,
                                                   .low_offset = CHUNK_BYTES,
                                                   .private_distance_bytes = INFINITY,
                                                   .shared_distance_bytes = INFINITY };
}

static void begin_visit(ChunkEntry *entry, ReuseDistance distance)
{
    entry->private_distance_bytes = distance.private_bytes;
    entry->shared_distance_bytes = distance.shared_bytes;
    entry->previous_visit_bytes = entry->visit_bytes;
    entry->visit_bytes = entry->visit_store_bytes = 0;
}

/* n uniform samples span (n - 1) / (n + 1) of their range on average. With few samples that
 * estimate is too often low, and the whole chunk is assumed. */
static float estimate_used_bytes(const ChunkEntry *entry)
{
    constexpr uint32_t MIN_SAMPLE_COUNT = 4;
    const float count = (float)entry->sample_count;
    const float span_bytes = (float)(entry->high_offset - entry->low_offset) + LINE_BYTES;
    const float extent_bytes = entry->sample_count < MIN_SAMPLE_COUNT
                                   ? CHUNK_BYTES
                                   : MIN(CHUNK_BYTES, span_bytes * (count + 1) / (count - 1));
    return extent_bytes * entry->density;
}

/* Adds `bytes` to `*total_bytes`, and returns the part that was below `limit_bytes`. */
static float add_within_limit(float *total_bytes, float bytes, float limit_bytes)
{
    const float added_bytes = CLAMP(limit_bytes - *total_bytes, 0, bytes);
    *total_bytes += added_bytes;
    return added_bytes;
}

/* Each line is loaded at most once per visit, and written back at most once. */
static float record_access(ChunkEntry *entry, const SampledAccess *access)
{
    const uint32_t offset = access->address % CHUNK_BYTES;
    entry->low_offset = MIN(entry->low_offset, offset);
    entry->high_offset = MAX(entry->high_offset, offset);
    entry->sample_count += entry->sample_count < UINT16_MAX;
    entry->density = MAX(entry->density, access->density);
    entry->is_irregular = access->is_irregular;

    /* A sample of a stream with a long stride stands for lines in the following chunks too. */
    const float used_bytes = estimate_used_bytes(entry);
    const float limit_bytes = access->density < 1 ? MAX(used_bytes, access->bytes) : used_bytes;
    float moved_bytes = add_within_limit(&entry->visit_bytes, access->bytes, limit_bytes);
    if (access->overwrites_lines)
        moved_bytes = 0;
    if (access->is_store)
        moved_bytes += add_within_limit(&entry->visit_store_bytes, access->bytes, limit_bytes);
    entry->footprint_bytes = MIN(used_bytes, MAX(entry->visit_bytes, entry->previous_visit_bytes));
    return moved_bytes;
}

CacheTraffic reuse_stack_access(ReuseStack *stack, CacheCapacity capacity,
                                const SampledAccess *access)
{
    const uint64_t chunk = access->address >> CHUNK_SHIFT;
    const CacheCapacity resolved =
        stack->resolves_all_distances ? (CacheCapacity){ 0, INFINITY } : capacity;
    const ReuseDistance distance =
        find_chunk(stack, chunk, MAX_DISTANCE_RATIO * resolved.total_bytes);
    bool starts_visit = true;
    if (distance.index == stack->count)
        append_entry(stack, chunk);
    else if (distance.private_bytes > MAX(MIN_DISTANCE_RATIO * resolved.l2_bytes, 2 * CHUNK_BYTES))
        begin_visit(&stack->entries[distance.index], distance);
    else
        starts_visit = false;

    ChunkEntry entry = stack->entries[distance.index];
    const float moved_bytes = record_access(&entry, access);
    stack->accessed_bytes += access->bytes;
    entry.last_access_bytes = stack->accessed_bytes;
    memmove(stack->entries + 1, stack->entries, distance.index * sizeof entry);
    stack->entries[0] = entry;
    if (moved_bytes == 0)
        return (CacheTraffic){ .starts_miss = starts_visit };
    CacheTraffic traffic = cache_split_traffic(capacity, moved_bytes, entry.private_distance_bytes,
                                               entry.shared_distance_bytes);
    traffic.starts_miss = starts_visit;
    return traffic;
}

void reuse_stack_clear(ReuseStack *stack)
{
    g_free(stack->entries);
    *stack = (ReuseStack){ 0 };
}
