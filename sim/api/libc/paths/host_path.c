#include "sim/api/libc/paths/host_path.h"

#include <errno.h>

#include "sim/api/libc/paths/node_scratch.h"
#include "sim/api/libc/paths/system_files.h"
#include "sim/runtime/failure/crash.h"
#include "sim/runtime/thread.h"

static char *get_base_directory(int directory_fd)
{
    if (directory_fd == AT_FDCWD)
        return g_strdup(process_get_directory(thread_current->process));
    g_autofree char *link = g_strdup_printf("/proc/self/fd/%d", directory_fd);
    return g_file_read_link(link, nullptr);
}

PathUse host_path_get_open_use(int flags)
{
    return !(flags & O_CREAT)                        ? PATH_LOOKUP
           : (flags & (O_TRUNC | O_EXCL)) == O_TRUNC ? PATH_REPLACE
                                                     : PATH_CREATE;
}

char *host_path_canonicalize(const char *directory, const char *path, PathUse *use)
{
    if (directory && g_str_equal(directory, libc_context_get_host()->settings->directory))
        *use = PATH_LOOKUP;
    return g_canonicalize_filename(path, directory ?: "/");
}

/* Returns nullptr if `path` is the host's path too. */
static char *translate_path(int directory_fd, const char *path, PathUse use)
{
    g_autofree char *base = g_path_is_absolute(path) ? nullptr : get_base_directory(directory_fd);
    if (!g_path_is_absolute(base ?: path))
        return nullptr;
    g_autofree char *full_path = host_path_canonicalize(base, path, &use);
    return system_files_translate(full_path) ?: node_scratch_translate(full_path, use);
}

const char *host_path_resolve_at(int directory_fd, const char *path, PathUse use)
{
    static char *recent_paths[2];
    const int saved_errno = errno;
    char *host_path = path && *path ? translate_path(directory_fd, path, use) : nullptr;
    if (host_path) {
        g_free(recent_paths[0]);
        recent_paths[0] = recent_paths[1];
        recent_paths[1] = host_path;
    }
    errno = saved_errno;
    return host_path ?: path;
}

const struct sockaddr *host_path_resolve_address(const struct sockaddr *address,
                                                 socklen_t *address_bytes, PathUse use,
                                                 struct sockaddr_un *storage)
{
    constexpr size_t PATH_OFFSET = offsetof(struct sockaddr_un, sun_path);
    if (!address || *address_bytes <= PATH_OFFSET || *address_bytes > sizeof *storage ||
        address->sa_family != AF_UNIX)
        return address;
    g_autofree char *path =
        g_strndup(((const struct sockaddr_un *)address)->sun_path, *address_bytes - PATH_OFFSET);
    const char *host_path = host_path_resolve(path, use);
    if (host_path == path)
        return address;
    *storage = (struct sockaddr_un){ .sun_family = AF_UNIX };
    *address_bytes = sizeof *storage;
    if (g_strlcpy(storage->sun_path, host_path, sizeof storage->sun_path) >=
        sizeof storage->sun_path)
        crash_reject_call("a socket function", nullptr,
                          g_strdup_printf("the node's path %s exceeds %zu bytes", host_path,
                                          sizeof storage->sun_path - 1));
    return (const struct sockaddr *)storage;
}
