#include "sim/mpi/comm/group_algebra.h"

#include <string.h>

/* Results from fewer input ranks are cheaper to compute than to look up. */
static constexpr int MIN_CACHED_RANKS = 64;
static constexpr size_t MAX_CACHE_BYTES = 1 << 24;

static struct {
    GHashTable *results; /* RankMap by Derivation */
    GHashTable *maps;    /* references every map in `results`, so that no address is reused */
    size_t size_bytes;
} cache;

static void add_members(GPtrArray *members, const RankMap *source, RankMap *filter, bool in_filter)
{
    for (int rank = 0; rank < source->size; rank++)
        if (!filter ||
            (rank_map_find_rank(filter, source->members[rank]) != MPI_UNDEFINED) == in_filter)
            g_ptr_array_add(members, source->members[rank]);
}

static bool select_members(GPtrArray *members, const Derivation *derivation, int *duplicate_rank)
{
    /* A hash set keeps the cost proportional to the number of selected ranks. */
    g_autoptr(GHashTable) selected = g_hash_table_new(nullptr, nullptr);
    const RankMap *map = derivation->a;
    for (int i = 0; i < derivation->range_count; i++) {
        const RankRange range = derivation->ranges[i];
        for (int step = 0; step <= (range.last - range.first) / range.stride; step++) {
            *duplicate_rank = range.first + step * range.stride;
            if (!g_hash_table_add(selected, GINT_TO_POINTER(*duplicate_rank)))
                return false;
            if (derivation->kind == DERIVE_INCLUSION)
                g_ptr_array_add(members, map->members[*duplicate_rank]);
        }
    }
    for (int rank = 0; derivation->kind == DERIVE_EXCLUSION && rank < map->size; rank++)
        if (!g_hash_table_contains(selected, GINT_TO_POINTER(rank)))
            g_ptr_array_add(members, map->members[rank]);
    return true;
}

static RankMap *compute_rank_map(const Derivation *derivation, int *duplicate_rank)
{
    g_autoptr(GPtrArray) members = g_ptr_array_new();
    if (!derivation->b) {
        if (!select_members(members, derivation, duplicate_rank))
            return nullptr;
    } else if (derivation->kind == DERIVE_UNION) {
        add_members(members, derivation->a, nullptr, true);
        add_members(members, derivation->b, derivation->a, false);
    } else {
        add_members(members, derivation->a, derivation->b, derivation->kind == DERIVE_INTERSECTION);
    }
    RankMap *map = rank_map_new((int)members->len);
    for (int rank = 0; rank < map->size; rank++)
        map->members[rank] = g_ptr_array_index(members, rank);
    return map;
}

static size_t get_range_bytes(const Derivation *derivation)
{
    return derivation->range_count * sizeof(RankRange);
}

static unsigned hash_derivation(const void *key)
{
    const Derivation *derivation = key;
    unsigned hash = g_direct_hash(derivation->a) * 31 + g_direct_hash(derivation->b);
    for (int i = 0; i < derivation->range_count; i++)
        hash = hash * 31 + derivation->ranges[i].first + 7U * derivation->ranges[i].last;
    return hash;
}

static gboolean are_derivations_equal(const void *first_key, const void *second_key)
{
    const Derivation *first = first_key, *second = second_key;
    return first->kind == second->kind && first->a == second->a && first->b == second->b &&
           first->range_count == second->range_count &&
           (first->range_count == 0 ||
            memcmp(first->ranges, second->ranges, get_range_bytes(first)) == 0);
}

static void free_derivation(void *key)
{
    Derivation *derivation = key;
    g_free((void *)derivation->ranges);
    g_free(derivation);
}

static void retain_map(RankMap *map)
{
    if (map && !g_hash_table_contains(cache.maps, map)) {
        g_hash_table_add(cache.maps, rank_map_ref(map));
        cache.size_bytes += sizeof *map + map->size * sizeof(Endpoint *);
    }
}

static void cache_result(const Derivation *derivation, RankMap *result)
{
    if (cache.size_bytes > MAX_CACHE_BYTES) {
        g_hash_table_remove_all(cache.results);
        g_hash_table_remove_all(cache.maps);
        cache.size_bytes = 0;
    }
    Derivation *key = g_memdup2(derivation, sizeof *derivation);
    key->ranges = g_memdup2(derivation->ranges, get_range_bytes(derivation));
    g_hash_table_insert(cache.results, key, result);
    cache.size_bytes += sizeof *key + get_range_bytes(key);
    retain_map(key->a);
    retain_map(key->b);
    retain_map(result);
}

RankMap *rank_map_derive(const Derivation *derivation, int *duplicate_rank)
{
    if (derivation->a->size + (derivation->b ? derivation->b->size : 0) < MIN_CACHED_RANKS)
        return compute_rank_map(derivation, duplicate_rank);
    if (!cache.results) {
        cache.results =
            g_hash_table_new_full(hash_derivation, are_derivations_equal, free_derivation, nullptr);
        cache.maps =
            g_hash_table_new_full(nullptr, nullptr, (GDestroyNotify)rank_map_unref, nullptr);
    }
    RankMap *result = g_hash_table_lookup(cache.results, derivation);
    if (result)
        return rank_map_ref(result);
    result = compute_rank_map(derivation, duplicate_rank);
    if (result)
        cache_result(derivation, result);
    return result;
}
