/* Opening files, as descriptors and as streams. Every wrapper that opens a file must record it, so
 * that a sweep detects changed inputs. */
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "sim/api/libc/io/descriptor_wait.h"
#include "sim/api/libc/io/descriptors.h"
#include "sim/api/libc/io/file_time.h"
#include "sim/api/libc/io/standard_streams.h"
#include "sim/api/libc/paths/host_path.h"
#include "sim/api/wrap.h"
#include "sim/runtime/libc/input_files.h"
#include "sim/runtime/libc/streams.h"

typedef struct {
    int directory_fd;
    const char *path;
    int flags;
    int fd; /* -1 until the FIFO is open */
} FifoOpenCall;

static bool attempt_fifo_open(void *data)
{
    FifoOpenCall *call = data;
    if (call->fd < 0) {
        call->fd = descriptor_register(
            openat(call->directory_fd, call->path, call->flags | O_NONBLOCK, 0));
        if (call->fd < 0)
            return errno != ENXIO;
        descriptor_notify_waiters();
    }
    return (call->flags & (O_ACCMODE | O_NONBLOCK)) != O_RDONLY ||
           descriptor_has_fifo_writer(call->fd);
}

/* Waits until the other end is open, which may be up to another simulated thread. */
static int open_fifo(int directory_fd, const char *path, int flags, const void *call_site)
{
    g_autofree char *path_copy = g_strdup(path);
    FifoOpenCall call = { directory_fd, path_copy, flags, -1 };
    if (!descriptor_wait((DescriptorWait){ "open", call_site,
                                           flags & O_NONBLOCK ? &(struct timespec){ 0 } : nullptr,
                                           .attempt = attempt_fifo_open, .data = &call }))
        return wrap_report_errno(ENXIO);
    if (call.fd >= 0)
        fcntl(call.fd, F_SETFL, flags);
    return call.fd;
}

/* Returns 0, 1 or 2 if `path` names a standard descriptor, and otherwise -1. */
static int parse_standard_path(const char *path)
{
    static const char *const paths[] = { "/dev/stdin",      "/dev/stdout",     "/dev/stderr",
                                         "/dev/fd/0",       "/dev/fd/1",       "/dev/fd/2",
                                         "/proc/self/fd/0", "/proc/self/fd/1", "/proc/self/fd/2" };
    for (int i = 0; path && i < (int)G_N_ELEMENTS(paths); i++)
        if (g_str_equal(path, paths[i]))
            return i % 3;
    return -1;
}

static int open_file(int directory_fd, const char *path, int flags, mode_t mode,
                     const void *call_site)
{
    /* Reopening the file that the host's output goes to would truncate or overwrite it. */
    const int standard_fd = parse_standard_path(path);
    if (standard_fd >= 0)
        return fcntl(descriptor_get_host_fd(standard_fd),
                     flags & O_CLOEXEC ? F_DUPFD_CLOEXEC : F_DUPFD, 0);
    path = host_path_resolve_at(directory_fd, path, host_path_get_open_use(flags));
    struct stat status;
    const int saved_errno = errno;
    if (!(flags & O_PATH) && fstatat(directory_fd, path, &status, 0) == 0 &&
        S_ISFIFO(status.st_mode) &&
        !g_str_has_prefix(path, "/dev/fd/")) /* the shell's process substitution */
        return open_fifo(directory_fd, path, flags, call_site);
    errno = saved_errno;
    const int fd = input_files_record(openat(directory_fd, path, flags, mode), directory_fd, path);
    file_time_charge_metadata(fd, "open", call_site);
    return fd;
}

/* Like fcntl(), these take their optional argument as a fixed one. */
WRAP(int, open, (const char *path, int flags, mode_t mode))
{
    return open_file(AT_FDCWD, path, flags, mode, CALLER);
}
WRAP_ALIAS(open64, open);
WRAP_ALIAS(__open_2, open);
WRAP_ALIAS(__open64_2, open);

WRAP(int, openat, (int directory_fd, const char *path, int flags, mode_t mode))
{
    return open_file(directory_fd, path, flags, mode, CALLER);
}
WRAP_ALIAS(openat64, openat);
WRAP_ALIAS(__openat_2, openat);
WRAP_ALIAS(__openat64_2, openat);

WRAP(int, creat, (const char *path, mode_t mode))
{
    return open_file(AT_FDCWD, path, O_WRONLY | O_CREAT | O_TRUNC, mode, CALLER);
}
WRAP_ALIAS(creat64, creat);

static PathUse get_stream_use(const char *mode)
{
    return *mode == 'r'                         ? PATH_LOOKUP
           : *mode == 'w' && !strchr(mode, 'x') ? PATH_REPLACE
                                                : PATH_CREATE;
}

static FILE *open_stream(const char *path, const char *mode, const void *call_site)
{
    const char *host_path = host_path_resolve(path, get_stream_use(mode));
    struct stat status;
    const int saved_errno = errno;
    const bool is_fifo = stat(host_path, &status) == 0 && S_ISFIFO(status.st_mode);
    errno = saved_errno;
    if (!is_fifo && parse_standard_path(path) < 0)
        return file_time_open_stream(input_files_record_stream(fopen(host_path, mode), host_path),
                                     call_site);
    const int flags = strchr(mode, '+') ? O_RDWR : *mode == 'r' ? O_RDONLY : O_WRONLY;
    const int fd =
        open_file(AT_FDCWD, path, flags | (strchr(mode, 'e') ? O_CLOEXEC : 0), 0, call_site);
    FILE *stream = fd < 0 ? nullptr : standard_streams_open_descriptor(fd, mode);
    if (!stream && fd >= 0)
        close(fd);
    return stream;
}

WRAP(FILE *, fopen, (const char *path, const char *mode))
{
    return open_stream(path, mode, CALLER);
}
WRAP_ALIAS(fopen64, fopen);

WRAP(FILE *, freopen, (const char *path, const char *mode, FILE *stream))
{
    const int fd = streams_get_descriptor(thread_current->process, stream);
    if (fd >= 0)
        return path ? standard_streams_redirect(fd, open_stream(path, mode, CALLER)) : stream;
    file_time_close_stream(stream, CALLER);
    standard_streams_prepare_close(stream->_fileno);
    path = host_path_resolve(path, get_stream_use(mode));
    return file_time_open_stream(input_files_record_stream(freopen(path, mode, stream), path),
                                 CALLER);
}
WRAP_ALIAS(freopen64, freopen);
