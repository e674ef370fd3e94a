/* The C library's hidden static state, with one copy per process. */
#pragma once

#include <search.h>
#include <stdlib.h>
#include <time.h>

#include "sim/runtime/thread.h"

typedef struct ProcessLibc {
    struct random_data random;
    char *random_state; /* the array in use; nullptr before the first call */
    int32_t default_random_state[32];
    struct drand48_data drand48;
    char *strtok_position;
    struct tm broken_down_time;
    char time_text[32];
    struct hsearch_data hsearch_table;
    char **allocated_environment; /* the last array allocated for setenv() or putenv() */
    GHashTable *stream_locks;
    List lock_holders, timers;
    struct GetoptScan *option_scan;
    struct ProcessSignals *signals;
} ProcessLibc;

DECLARE_ATTACHMENT(Process, ProcessLibc, process_find_libc, process_attach_libc)

static inline ProcessLibc *libc_get_process_state(void)
{
    Process *process = thread_current->process;
    if (G_UNLIKELY(!process_find_libc(process)))
        process_attach_libc(process, g_new0(ProcessLibc, 1));
    return process_find_libc(process);
}

/* Returns the value for `key` in `*table`. Creates the table, and a zeroed value of `bytes` bytes,
 * on first use. */
static inline void *libc_find_or_insert_zeroed(GHashTable **table, void *key, size_t bytes)
{
    if (!*table)
        *table = g_hash_table_new(nullptr, nullptr);
    if (!g_hash_table_contains(*table, key))
        g_hash_table_insert(*table, key, g_malloc0(bytes));
    return g_hash_table_lookup(*table, key);
}
