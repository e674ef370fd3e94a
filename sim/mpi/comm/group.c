#include "sim/mpi/comm/group.h"

#include <string.h>

RankMap *rank_map_new(int size)
{
    RankMap *map = g_malloc(sizeof *map + size * sizeof *map->members);
    *map = (RankMap){ .ref_count = 1, .size = size };
    return map;
}

RankMap *rank_map_ref(RankMap *map)
{
    map->ref_count++;
    return map;
}

void rank_map_unref(RankMap *map)
{
    if (--map->ref_count > 0)
        return;
    g_clear_pointer(&map->rank_by_endpoint, g_hash_table_unref);
    g_clear_pointer(&map->process_set, process_set_free);
    g_free(map->layout);
    g_free(map);
}

int rank_map_find_rank(RankMap *map, const Endpoint *endpoint)
{
    if (!map->rank_by_endpoint) {
        map->rank_by_endpoint = g_hash_table_new(nullptr, nullptr);
        for (int rank = 0; rank < map->size; rank++)
            g_hash_table_insert(map->rank_by_endpoint, map->members[rank],
                                GINT_TO_POINTER(rank + 1));
    }
    const int rank_plus_one = GPOINTER_TO_INT(g_hash_table_lookup(map->rank_by_endpoint, endpoint));
    return rank_plus_one ? rank_plus_one - 1 : MPI_UNDEFINED;
}

int rank_map_find_first_missing(RankMap *map, RankMap *other)
{
    if (map == other || map->superset_fingerprint == rank_map_get_fingerprint(other))
        return MPI_UNDEFINED;
    for (int rank = 0; rank < map->size; rank++)
        if (rank_map_find_rank(other, map->members[rank]) == MPI_UNDEFINED)
            return rank;
    map->superset_fingerprint = other->fingerprint;
    return MPI_UNDEFINED;
}

int rank_map_compare(RankMap *a, RankMap *b)
{
    if (a->size != b->size)
        return MPI_UNEQUAL;
    if (rank_map_get_fingerprint(a) == rank_map_get_fingerprint(b))
        return MPI_IDENT;
    return rank_map_find_first_missing(a, b) == MPI_UNDEFINED ? MPI_SIMILAR : MPI_UNEQUAL;
}

RankMap *rank_map_concat(const RankMap *a, const RankMap *b)
{
    RankMap *map = rank_map_new(a->size + b->size);
    memcpy(map->members, a->members, a->size * sizeof *a->members);
    memcpy(map->members + a->size, b->members, b->size * sizeof *b->members);
    return map;
}

uint64_t rank_map_get_fingerprint(RankMap *map)
{
    if (!map->fingerprint) {
        uint64_t hash = map->size;
        for (int rank = 0; rank < map->size; rank++) {
            hash = (hash * 0xbf58476d1ce4e5b9U + map->members[rank]->id + 1) * 0x9e3779b97f4a7c15U;
            hash ^= hash >> 29;
        }
        map->fingerprint = hash | 1;
    }
    return map->fingerprint;
}

/* Returns true if `map` consists of equal-sized blocks of ranks whose process IDs have a constant
 * stride. */
static bool is_strided(const RankMap *map)
{
    const int first_process_id = map->members[0]->process->id;
    int ranks_per_process = 1;
    while (ranks_per_process < map->size &&
           map->members[ranks_per_process]->process->id == first_process_id)
        ranks_per_process++;
    for (int rank = ranks_per_process; rank < map->size; rank++) {
        const int64_t stride = map->members[ranks_per_process]->process->id - first_process_id;
        if (map->members[rank]->process->id != first_process_id + rank / ranks_per_process * stride)
            return false;
    }
    return true;
}

size_t rank_map_get_table_bytes(RankMap *map)
{
    if (!map->table_bytes)
        map->table_bytes = 1 + (is_strided(map) ? 0 : map->size * sizeof(int32_t));
    return map->table_bytes - 1;
}

ProcessSet *rank_map_get_process_set(RankMap *map)
{
    if (!map->process_set) {
        g_autoptr(GHashTable) seen = g_hash_table_new(nullptr, nullptr);
        g_autoptr(GPtrArray) processes = g_ptr_array_new();
        for (int rank = 0; rank < map->size; rank++)
            if (g_hash_table_add(seen, map->members[rank]->process))
                g_ptr_array_add(processes, map->members[rank]->process);
        map->process_set = process_set_new((Process **)processes->pdata, (int)processes->len);
    }
    return map->process_set;
}

MPI_Group group_create_handle(MpiProcess *mpi, RankMap *map, Endpoint *self,
                              struct Session *session)
{
    if (map->size == 0)
        return MPI_GROUP_EMPTY;
    Group *group = g_new(Group, 1);
    *group = (Group){ rank_map_ref(map), self, session };
    return handle_add(&mpi->handles, HANDLE_GROUP, group);
}
