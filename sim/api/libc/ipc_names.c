#include "sim/api/libc/ipc_names.h"

#include <fcntl.h>

#include "sim/api/wrap.h"

char *ipc_name_make_key(Thread *thread, const char *name)
{
    thread->process->shares_memory = true;
    thread_sync(thread);
    return g_strdup_printf("%d/%s", thread->process->slot.node->index, name + (*name == '/'));
}

int ipc_name_get_open_error(bool exists, int flags)
{
    if (exists)
        return (flags & O_CREAT) && (flags & O_EXCL) ? EEXIST : 0;
    return flags & O_CREAT ? 0 : ENOENT;
}

int ipc_name_unlink(GHashTable *table, Thread *thread, const char *name)
{
    g_autofree char *key = ipc_name_make_key(thread, name);
    return wrap_report_errno(g_hash_table_remove(table, key) ? 0 : ENOENT);
}
