/* Estimates which level of the memory hierarchy serves one thread's accesses, from a sample of
 * their addresses. It is an LRU stack of 128 KiB chunks: the bytes of the chunks above an entry are
 * that entry's reuse distance, which is compared with the capacity of each cache. */
#pragma once

#include <stdint.h>

static constexpr int CHUNK_SHIFT = 17;
static constexpr uint32_t CHUNK_BYTES = 1 << CHUNK_SHIFT;

/* The bytes that one thread can keep in its L2 cache, and in L2 and its share of L3 together. */
typedef struct {
    float l2_bytes, total_bytes;
} CacheCapacity;

/* One sampled address, which stands for `bytes` of cache lines accessed near it. */
typedef struct {
    uintptr_t address;
    float bytes;
    float density; /* the fraction of cache lines that the stream uses: below 1 for long strides */
    bool is_store, is_irregular;
    bool overwrites_lines; /* a store of whole lines, which are not read first */
} SampledAccess;

/* A visit is a series of accesses to a chunk with few other chunks in between. */
typedef struct {
    uint64_t chunk;
    double last_access_bytes; /* the stack's accessed_bytes after the latest access */
    float footprint_bytes;
    float shared_fraction; /* set by the caller: 1 / the threads that share one copy in L3 */
    uint32_t low_offset, high_offset;
    uint16_t sample_count;
    uint16_t home_thread; /* set by the caller */
    float density, visit_bytes, previous_visit_bytes, visit_store_bytes;
    float private_distance_bytes,
        shared_distance_bytes; /* of the current visit; infinite for the first */
    int16_t home_numa;         /* set by the caller */
    bool is_irregular;
} ChunkEntry;

/* Zero-initialize. entries[0] is the chunk of the latest access. */
typedef struct {
    ChunkEntry *entries;
    int count, capacity;
    double accessed_bytes;
    bool resolves_all_distances; /* also those that are too short or long to matter to `capacity` */
} ReuseStack;

/* Bytes moved from and to each level, including write-allocate reads and write-backs. */
typedef struct {
    float l3_bytes, memory_bytes;
    float moved_bytes; /* including those that L2 serves */
    bool starts_miss;  /* the access began a visit that misses L2 */
} CacheTraffic;

/* Returns the fraction of accesses that miss a set-associative cache when the reuse
 * distance is `distance_ratio` times its capacity. */
float cache_get_miss_ratio(float distance_ratio);

/* Returns the traffic of moving `moved_bytes` whose reuse distance is `private_distance_bytes` in
 * L2 and `shared_distance_bytes` in L3. */
CacheTraffic cache_split_traffic(CacheCapacity capacity, float moved_bytes,
                                 float private_distance_bytes, float shared_distance_bytes);

/* Records `access` and returns the traffic that it causes. */
CacheTraffic reuse_stack_access(ReuseStack *stack, CacheCapacity capacity,
                                const SampledAccess *access);

void reuse_stack_clear(ReuseStack *stack);
