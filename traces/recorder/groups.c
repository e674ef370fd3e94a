#include "traces/recorder/groups.h"

#include <string.h>

static guint hash_group(gconstpointer data)
{
    const TraceGroup *group = data;
    guint hash = 0;
    for (uint32_t i = 0; i < group->size; i++)
        hash = hash * 65599 + group->members[i];
    return hash;
}

static gboolean is_same_group(gconstpointer first, gconstpointer second)
{
    const TraceGroup *a = first, *b = second;
    return a->size == b->size && memcmp(a->members, b->members, a->size * sizeof(TraceId)) == 0;
}

static guint hash_team(gconstpointer data)
{
    const TraceTeam *team = data;
    return g_direct_hash(team->region) * 65599 + g_direct_hash(team->threads);
}

static gboolean is_same_team(gconstpointer first, gconstpointer second)
{
    const TraceTeam *a = first, *b = second;
    return a->region == b->region && a->threads == b->threads;
}

GroupTable group_table_make(void)
{
    return (GroupTable){ g_hash_table_new_full(hash_group, is_same_group, g_free, nullptr),
                         g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free, nullptr),
                         g_hash_table_new_full(hash_team, is_same_team, g_free, nullptr) };
}

void group_table_clear(GroupTable *table)
{
    g_hash_table_unref(table->groups);
    g_hash_table_unref(table->comms);
    g_hash_table_unref(table->teams);
}

/* Returns the element of `set` that equals `value`, after adding a copy if there is none. */
static const void *intern_value(GHashTable *set, const void *value, size_t size_bytes)
{
    void *element = g_hash_table_lookup(set, value);
    if (!element)
        g_hash_table_add(set, element = g_memdup2(value, size_bytes));
    return element;
}

static const TraceGroup *intern_group(GroupTable *table, const TraceId *ids, int count)
{
    g_autofree TraceGroup *group = g_malloc0(sizeof *group + count * sizeof *ids);
    g_autoptr(GHashTable) seen = g_hash_table_new(nullptr, nullptr);
    for (int i = 0; i < count; i++)
        if (ids[i] && g_hash_table_add(seen, GUINT_TO_POINTER(ids[i])))
            group->members[group->size++] = ids[i];
    return intern_value(table->groups, group, sizeof *group + group->size * sizeof *ids);
}

const TraceTeam *group_table_intern_team(GroupTable *table, const TraceState *region,
                                         const TraceId *threads, int thread_count)
{
    const TraceTeam team = { region, intern_group(table, threads, thread_count) };
    return intern_value(table->teams, &team, sizeof team);
}

const TraceComm *group_table_add_comm(GroupTable *table, uint64_t key, const TraceId *processes,
                                      int local_count, int remote_count)
{
    const TraceComm comm = { key, intern_group(table, processes, local_count),
                             remote_count
                                 ? intern_group(table, processes + local_count, remote_count)
                                 : nullptr };
    return intern_value(table->comms, &comm, sizeof comm);
}

const TraceComm *group_table_find_comm(const GroupTable *table, uint64_t key)
{
    return g_hash_table_lookup(table->comms, &key);
}
