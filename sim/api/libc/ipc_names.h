/* The per-node namespace of POSIX semaphores and shared memory objects. */
#pragma once

#include "sim/runtime/thread.h"

/* Returns the key of `name` on the node of `thread`, for a table shared by all nodes. Synchronizes
 * `thread`, so the key must be looked up immediately. The caller frees the key. */
char *ipc_name_make_key(Thread *thread, const char *name);

/* Returns the errno value, or 0, for opening a name with the O_* `flags`, given whether the name
 * `exists`. */
int ipc_name_get_open_error(bool exists, int flags);

/* Removes `name` from `table`. Returns 0, or -1 with errno set, like unlink(). */
int ipc_name_unlink(GHashTable *table, Thread *thread, const char *name);
