#include "sim/results/profile/site_times.h"

const char *const profile_activity_names[PROFILE_ACTIVITY_COUNT] = {
    [PROFILE_COMPUTE] = "compute",
    [PROFILE_MEMORY_STALL] = "memory_stall",
    [PROFILE_SLEEP] = "sleep",
    [PROFILE_MPI_OVERHEAD] = "mpi_overhead",
    [PROFILE_TRANSFER] = "transfer",
    [PROFILE_NETWORK_QUEUE] = "network_queue",
    [PROFILE_CONTEXT_LOCK] = "context_lock",
    [PROFILE_THREAD_SYNC] = "thread_sync",
    [PROFILE_STORAGE] = "storage",
    [PROFILE_STARTUP] = "startup",
};

const char *const wait_kind_names[WAIT_KIND_COUNT] = {
    [WAIT_LATE_SENDER] = "late_sender",       [WAIT_LATE_RECEIVER] = "late_receiver",
    [WAIT_COLLECTIVE] = "collective",         [WAIT_PARALLEL_IMBALANCE] = "parallel_imbalance",
    [WAIT_SERIAL_SECTION] = "serial_section", [WAIT_THREAD_SYNC] = "thread_sync",
    [WAIT_WINDOW_LOCK] = "window_lock",       [WAIT_CONTEXT_LOCK] = "context_lock",
};

SiteTimes *site_times_collect(const PathSummary *summary)
{
    SiteTimes *times = g_new0(SiteTimes, profile_sites->len);
    GHashTableIter iterator;
    g_hash_table_iter_init(&iterator, summary->totals);
    for (PathTotal *total; g_hash_table_iter_next(&iterator, (void **)&total, nullptr);)
        times[total->site->index].critical_ps[total->activity] += (double)total->duration_ps;
    return times;
}

json_t *site_encode_names(const ProfileSite *site)
{
    const SourceNames *names = source_location_get_names(site->location);
    return json_pack("{ss ss ss?}", "function", names->function, "location", names->location,
                     "call", site->call_name);
}

void json_add_number(json_t *object, const char *key, double addend)
{
    json_object_set_new(object, key,
                        json_real(json_number_value(json_object_get(object, key)) + addend));
}

json_t *json_ensure_object(json_t *object, const char *key)
{
    if (!json_object_get(object, key))
        json_object_set_new(object, key, json_object());
    return json_object_get(object, key);
}

static int compare_descending(gconstpointer first, gconstpointer second, gpointer key)
{
    const double a = json_number_value(json_object_get(*(json_t *const *)first, key));
    const double b = json_number_value(json_object_get(*(json_t *const *)second, key));
    return (a < b) - (a > b);
}

json_t *json_sort_descending(json_t *collection, const char *key, size_t max_count)
{
    g_autoptr(GPtrArray) items = g_ptr_array_new();
    const char *name;
    size_t index;
    json_t *item;
    json_object_foreach(collection, name, item) g_ptr_array_add(items, item);
    json_array_foreach(collection, index, item) g_ptr_array_add(items, item);
    g_ptr_array_sort_with_data(items, compare_descending, (gpointer)key);
    json_t *sorted = json_array();
    for (guint i = 0; i < MIN(items->len, max_count); i++)
        json_array_append(sorted, items->pdata[i]);
    json_decref(collection);
    return sorted;
}
