/* The functions that take a path, other than those that open a file or list a directory. */
#include <glib.h>
#include <stdio.h>
#include <string.h>
#include <sys/inotify.h>
#include <sys/ipc.h>
#include <sys/stat.h>
#include <sys/statfs.h>
#include <sys/statvfs.h>
#include <sys/time.h>
#include <unistd.h>
#include <utime.h>

#include "sim/api/libc/fortify.h"
#include "sim/api/libc/paths/host_path.h"
#include "sim/api/libc/paths/system_files.h"
#include "sim/api/wrap.h"
#include "sim/runtime/libc/input_files.h"

#define EXISTING(path) host_path_resolve(path, PATH_LOOKUP)
#define CREATED(path) host_path_resolve(path, PATH_CREATE)
#define EXISTING_AT(fd, path) fd, host_path_resolve_at(fd, path, PATH_LOOKUP)
#define CREATED_AT(fd, path) fd, host_path_resolve_at(fd, path, PATH_CREATE)

#define FORWARD_AS(Result, name, function, parameters, ...) \
    WRAP(Result, name, parameters)                          \
    {                                                       \
        return function(__VA_ARGS__);                       \
    }
#define FORWARD(name, parameters, ...) FORWARD_AS(int, name, name, parameters, __VA_ARGS__)

/* Also wraps NAME64, which is the same function on a 64-bit host. */
#define FORWARD64(name, parameters, ...)   \
    FORWARD(name, parameters, __VA_ARGS__) \
    WRAP_ALIAS(name##64, name);

typedef const char *Path;

FORWARD64(stat, (Path path, struct stat *status), EXISTING(path), status)
FORWARD64(lstat, (Path path, struct stat *status), EXISTING(path), status)
FORWARD64(fstatat, (int fd, Path path, struct stat *status, int flags), EXISTING_AT(fd, path),
          status, flags)
FORWARD(statx, (int fd, Path path, int flags, unsigned mask, struct statx *status),
        EXISTING_AT(fd, path), flags, mask, status)
FORWARD64(statfs, (Path path, struct statfs *status), EXISTING(path), status)
FORWARD64(statvfs, (Path path, struct statvfs *status), EXISTING(path), status)
FORWARD(access, (Path path, int mode), EXISTING(path), mode)
FORWARD(eaccess, (Path path, int mode), EXISTING(path), mode)
FORWARD(euidaccess, (Path path, int mode), EXISTING(path), mode)
FORWARD(faccessat, (int fd, Path path, int mode, int flags), EXISTING_AT(fd, path), mode, flags)
FORWARD(chmod, (Path path, mode_t mode), EXISTING(path), mode)
FORWARD(fchmodat, (int fd, Path path, mode_t mode, int flags), EXISTING_AT(fd, path), mode, flags)
FORWARD(chown, (Path path, uid_t user, gid_t group), EXISTING(path), user, group)
FORWARD(lchown, (Path path, uid_t user, gid_t group), EXISTING(path), user, group)
FORWARD(fchownat, (int fd, Path path, uid_t user, gid_t group, int flags), EXISTING_AT(fd, path),
        user, group, flags)
FORWARD(utime, (Path path, const struct utimbuf *times), EXISTING(path), times)
FORWARD(utimes, (Path path, const struct timeval times[2]), EXISTING(path), times)
FORWARD(utimensat, (int fd, Path path, const struct timespec times[2], int flags),
        EXISTING_AT(fd, path), times, flags)
FORWARD64(truncate, (Path path, off_t size_bytes), EXISTING(path), size_bytes)
FORWARD(unlink, (Path path), EXISTING(path))
FORWARD(unlinkat, (int fd, Path path, int flags), EXISTING_AT(fd, path), flags)
FORWARD(remove, (Path path), EXISTING(path))
FORWARD(rmdir, (Path path), EXISTING(path))
FORWARD(mkdir, (Path path, mode_t mode), CREATED(path), mode)
FORWARD(mkdirat, (int fd, Path path, mode_t mode), CREATED_AT(fd, path), mode)
FORWARD(mkfifo, (Path path, mode_t mode), CREATED(path), mode)
FORWARD(mkfifoat, (int fd, Path path, mode_t mode), CREATED_AT(fd, path), mode)
FORWARD(mknod, (Path path, mode_t mode, dev_t device), CREATED(path), mode, device)
FORWARD(link, (Path from, Path to), EXISTING(from), CREATED(to))
FORWARD(linkat, (int from_fd, Path from, int to_fd, Path to, int flags), EXISTING_AT(from_fd, from),
        CREATED_AT(to_fd, to), flags)
FORWARD(symlink, (Path target, Path path), *target == '/' ? EXISTING(target) : target,
        CREATED(path))
FORWARD(symlinkat, (Path target, int fd, Path path), *target == '/' ? EXISTING(target) : target,
        CREATED_AT(fd, path))

WRAP(int, renameat2, (int from_fd, Path from, int to_fd, Path to, unsigned flags))
{
    to = host_path_resolve_at(to_fd, to, flags ? PATH_CREATE : PATH_REPLACE);
    if (renameat2(EXISTING_AT(from_fd, from), to_fd, to, flags) != 0)
        return -1;
    input_files_record_output(to_fd, to);
    return 0;
}

FORWARD_AS(int, renameat, __wrap_renameat2, (int from_fd, Path from, int to_fd, Path to), from_fd,
           from, to_fd, to, 0)
FORWARD_AS(int, rename, __wrap_renameat, (Path from, Path to), AT_FDCWD, from, AT_FDCWD, to)
FORWARD(mknodat, (int fd, Path path, mode_t mode, dev_t device), CREATED_AT(fd, path), mode, device)
FORWARD(lutimes, (Path path, const struct timeval times[2]), EXISTING(path), times)
FORWARD(ftok, (Path path, int project_id), EXISTING(path), project_id)
FORWARD(inotify_add_watch, (int fd, Path path, uint32_t mask), fd, EXISTING(path), mask)
FORWARD_AS(long, pathconf, pathconf, (Path path, int name), EXISTING(path), name)
FORWARD_AS(char *, realpath, realpath, (Path path, char *result), EXISTING(path), result)
FORWARD_AS(char *, canonicalize_file_name, realpath, (Path path), EXISTING(path), nullptr)

/* The names under which libraries built for glibc before 2.33 import stat() and its relatives. */
FORWARD_AS(int, __xstat, __wrap_stat,
           ([[maybe_unused]] int version, Path path, struct stat *status), path, status)
WRAP_ALIAS(__xstat64, __xstat);
FORWARD_AS(int, __lxstat, __wrap_lstat,
           ([[maybe_unused]] int version, Path path, struct stat *status), path, status)
WRAP_ALIAS(__lxstat64, __lxstat);
FORWARD_AS(int, __fxstatat, __wrap_fstatat,
           ([[maybe_unused]] int version, int fd, Path path, struct stat *status, int flags), fd,
           path, status, flags)
WRAP_ALIAS(__fxstatat64, __fxstatat);

WRAP(char *, __realpath_chk, (Path path, char *result, size_t capacity))
{
    fortify_check_size(PATH_MAX, capacity);
    return __wrap_realpath(path, result);
}

WRAP(ssize_t, readlinkat, (int fd, Path path, char *target, size_t capacity))
{
    g_autofree char *simulated_target = system_files_read_link(path);
    if (!simulated_target)
        return readlinkat(EXISTING_AT(fd, path), target, capacity);
    const size_t length = MIN(strlen(simulated_target), capacity);
    memcpy(target, simulated_target, length); // NOLINT(bugprone-not-null-terminated-result)
    return (ssize_t)length;
}

WRAP(ssize_t, __readlinkat_chk,
     (int fd, Path path, char *target, size_t byte_count, size_t capacity))
{
    fortify_check_size(byte_count, capacity);
    return __wrap_readlinkat(fd, path, target, byte_count);
}

FORWARD_AS(ssize_t, readlink, __wrap_readlinkat, (Path path, char *target, size_t capacity),
           AT_FDCWD, path, target, capacity)
FORWARD_AS(ssize_t, __readlink_chk, __wrap___readlinkat_chk,
           (Path path, char *target, size_t byte_count, size_t capacity), AT_FDCWD, path, target,
           byte_count, capacity)

WRAP(int, bind, (int fd, const struct sockaddr *address, socklen_t address_bytes))
{
    struct sockaddr_un storage;
    address = host_path_resolve_address(address, &address_bytes, PATH_CREATE, &storage);
    return bind(fd, address, address_bytes);
}

/* Copies the unique name that the C library has put in `host_template` to `template`, and makes
 * the new entry local to the node. */
static void adopt_unique_name(char *template, const char *host_template)
{
    memmove(basename(template), basename(host_template), strlen(basename(template)));
    host_path_resolve(template, PATH_CREATED);
}

WRAP(int, mkostemps, (char *template, int suffix_length, int flags))
{
    char *host_template = (char *)EXISTING(template);
    const int fd = mkostemps(host_template, suffix_length, flags);
    if (fd >= 0)
        adopt_unique_name(template, host_template);
    return fd;
}
WRAP_ALIAS(mkostemps64, mkostemps);
FORWARD_AS(int, mkstemps, __wrap_mkostemps, (char *template, int suffix_length), template,
           suffix_length, 0)
WRAP_ALIAS(mkstemps64, mkstemps);
FORWARD_AS(int, mkostemp, __wrap_mkostemps, (char *template, int flags), template, 0, flags)
WRAP_ALIAS(mkostemp64, mkostemp);
FORWARD_AS(int, mkstemp, __wrap_mkostemps, (char *template), template, 0, 0)
WRAP_ALIAS(mkstemp64, mkstemp);

WRAP(char *, mkdtemp, (char *template))
{
    char *host_template = (char *)EXISTING(template);
    if (!mkdtemp(host_template))
        return nullptr;
    adopt_unique_name(template, host_template);
    return template;
}
