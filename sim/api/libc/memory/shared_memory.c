/* POSIX and System V shared memory, with a separate namespace per node. */
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/shm.h>
#include <unistd.h>

#include "sim/api/libc/ipc_names.h"
#include "sim/api/threads/entry.h"
#include "sim/runtime/memory/mappings.h"

static void close_file(void *fd)
{
    close(*(int *)fd);
    g_free(fd);
}

/* The objects are memfds, so they neither outlive the run nor collide with those of another run. */
static GHashTable *get_shm_table(void)
{
    static GHashTable *table;
    if (!table)
        table = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, close_file);
    return table;
}

static int open_shm_object(Thread *thread, const char *name, int flags)
{
    g_autofree char *key = ipc_name_make_key(thread, name);
    const int *existing_fd = g_hash_table_lookup(get_shm_table(), key);
    if (wrap_report_errno(ipc_name_get_open_error(existing_fd, flags)) != 0)
        return -1;
    const int fd = existing_fd ? *existing_fd : memfd_create("shm", MFD_CLOEXEC);
    if (fd < 0)
        return -1;
    if (!existing_fd)
        g_hash_table_insert(get_shm_table(), g_steal_pointer(&key), g_memdup2(&fd, sizeof fd));
    g_autofree char *path = g_strdup_printf("/proc/self/fd/%d", fd);
    return open(path, (flags & (O_ACCMODE | O_TRUNC)) | O_CLOEXEC);
}

THREAD_CALL(shm_open, (const char *name, int flags), open_shm_object(thread, name, flags))
THREAD_CALL(shm_unlink, (const char *name), ipc_name_unlink(get_shm_table(), thread, name))

WRAP(int, shmget, (key_t key, size_t bytes, int flags))
{
    const unsigned node_index = thread_current->process->slot.node->index;
    return shmget(key == IPC_PRIVATE ? key : (key_t)(key + node_index * 0x9e3779b9), bytes, flags);
}

WRAP(void *, shmat, (int id, const void *address, int flags))
{
    struct shmid_ds status;
    void *start = shmat(id, address, flags);
    if (start != MAP_FAILED && shmctl(id, IPC_STAT, &status) == 0)
        mappings_set_range(start, status.shm_segsz,
                           status.shm_nattch == 1 ? MAPPING_SHARED_FIRST : MAPPING_SHARED);
    return start;
}

WRAP(int, shmdt, (const void *start))
{
    const int result = shmdt(start);
    if (result == 0)
        mappings_set_range(start, mappings_get_remaining_bytes(start), MAPPING_UNCOUNTED);
    return result;
}
