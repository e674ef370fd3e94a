/* Maps the paths that a program uses to the host's, so that it sees its own node's /tmp, /dev/shm,
 * /proc and /sys. */
#pragma once

#include <fcntl.h>
#include <sys/socket.h>
#include <sys/un.h>

typedef enum {
    PATH_LOOKUP,  /* the call uses an existing file */
    PATH_CREATE,  /* the call creates the file if it does not exist */
    PATH_REPLACE, /* like PATH_CREATE, and discards the contents of an existing file */
    PATH_CREATED, /* the call has already created the file, under a unique name */
} PathUse;

/* Returns the use of an open() with `flags`. */
PathUse host_path_get_open_use(int flags);

/* Returns the canonical form of `path`, which is relative to `directory` or, if that is nullptr,
 * absolute. Sets `*use` to PATH_LOOKUP in the launch directory, which all nodes share even if it is
 * /tmp. The caller frees the result. */
char *host_path_canonicalize(const char *directory, const char *path, PathUse *use);

/* Returns the host's path for `path`, which is relative to `directory_fd`. The result is `path`
 * itself or an absolute path that stays valid during the next call. Preserves errno. */
const char *host_path_resolve_at(int directory_fd, const char *path, PathUse use);

static inline const char *host_path_resolve(const char *path, PathUse use)
{
    return host_path_resolve_at(AT_FDCWD, path, use);
}

/* Returns the host's form of the socket `address`, and updates `*address_bytes`. The result is
 * `address` itself or `storage`. Aborts the run if the host's path does not fit in `storage`. */
const struct sockaddr *host_path_resolve_address(const struct sockaddr *address,
                                                 socklen_t *address_bytes, PathUse use,
                                                 struct sockaddr_un *storage);
