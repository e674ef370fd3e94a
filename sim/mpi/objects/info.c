#include "sim/mpi/objects/info.h"

#include <string.h>
#include <sys/utsname.h>

#include "sim/mpi/dynamic/initial_errhandler.h"

struct Info {
    GHashTable *values; /* by key */
    GPtrArray *keys;    /* in insertion order; owns the strings */
};

struct ProcessInfo {
    Info *env;
};

Info *info_new(void)
{
    Info *info = g_new(Info, 1);
    info->values = g_hash_table_new_full(g_str_hash, g_str_equal, nullptr, g_free);
    info->keys = g_ptr_array_new_with_free_func(g_free);
    return info;
}

Info *info_dup(const Info *info)
{
    Info *copy = info_new();
    info_merge(&copy, info);
    return copy;
}

void info_free(Info *info)
{
    if (!info)
        return;
    g_hash_table_unref(info->values);
    g_ptr_array_unref(info->keys);
    g_free(info);
}

const char *info_get(const Info *info, const char *key)
{
    return info ? g_hash_table_lookup(info->values, key) : nullptr;
}

bool info_is_true(const Info *info, const char *key)
{
    return g_strcmp0(info_get(info, key), "true") == 0;
}

void info_set(Info *info, const char *key, const char *value)
{
    void *stored_key;
    if (!g_hash_table_lookup_extended(info->values, key, &stored_key, nullptr)) {
        stored_key = g_strdup(key);
        g_ptr_array_add(info->keys, stored_key);
    }
    g_hash_table_insert(info->values, stored_key, g_strdup(value));
}

void info_merge(Info **info, const Info *changes)
{
    for (int i = 0; i < info_get_key_count(changes); i++) {
        const char *key = info_get_nth_key(changes, i);
        if (!*info)
            *info = info_new();
        info_set(*info, key, info_get(changes, key));
    }
}

bool info_delete(Info *info, const char *key)
{
    void *stored_key;
    if (!g_hash_table_lookup_extended(info->values, key, &stored_key, nullptr))
        return false;
    g_hash_table_remove(info->values, key);
    g_ptr_array_remove(info->keys, stored_key);
    return true;
}

int info_get_key_count(const Info *info)
{
    return info ? (int)info->keys->len : 0;
}

const char *info_get_nth_key(const Info *info, int index)
{
    return g_ptr_array_index(info->keys, index);
}

MPI_Info info_create_handle(MpiProcess *mpi, Info *info)
{
    return handle_add(&mpi->handles, HANDLE_INFO, info ? info : info_new());
}

static Info *create_env_info(Process *process)
{
    const AppContext *app = process->app;
    g_autofree char *arguments = g_strjoinv(" ", app->argv + 1);
    g_autofree char *max_procs =
        g_strdup_printf("%d", app->process_count ? app->process_count : process->job->size);
    struct utsname system;
    uname(&system);

    Info *info = info_new();
    info_set(info, "command", app->argv[0]);
    if (*arguments)
        info_set(info, "argv", arguments);
    info_set(info, "maxprocs", max_procs);
    info_set(info, "host", process->slot.node->name);
    info_set(info, "arch", system.machine);
    info_set(info, "wdir", process_get_directory(process));
    info_set(info, "mpi_initial_errhandler", initial_errhandler_get(process).name);
    info_set(info, "mpi_memory_alloc_kinds", "mpi,system");
    return info;
}

Info *info_get_env(MpiProcess *mpi)
{
    if (!mpi->info) {
        mpi->info = g_new(struct ProcessInfo, 1);
        mpi->info->env = create_env_info(mpi->process);
    }
    return mpi->info->env;
}
