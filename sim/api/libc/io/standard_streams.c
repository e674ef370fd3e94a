#include "sim/api/libc/io/standard_streams.h"

#include <fcntl.h>
#include <stdarg.h>
#include <sys/stat.h>
#include <unistd.h>

#include "sim/api/libc/fortify.h"
#include "sim/api/libc/io/descriptor_wait.h"
#include "sim/api/libc/io/descriptors.h"
#include "sim/api/libc/io/file_locks.h"
#include "sim/api/libc/io/file_time.h"
#include "sim/api/libc/io/pipe_streams.h"
#include "sim/api/libc/io/timer_descriptors.h"
#include "sim/api/libc/io/transfers.h"
#include "sim/api/wrap.h"
#include "sim/runtime/libc/streams.h"

/* The wrappers pass invalid descriptors on, for the kernel to reject. */
// NOLINTBEGIN(clang-analyzer-unix.StdCLibraryFunctions)

static bool is_standard_descriptor(int fd)
{
    return fd >= STDIN_FILENO && fd <= STDERR_FILENO;
}

static bool is_output_descriptor(int fd)
{
    return fd == STDOUT_FILENO || fd == STDERR_FILENO;
}

void standard_streams_prepare_close(int fd)
{
    const int saved_errno = errno;
    if (descriptor_is_registered(fd) || file_locks_are_held(fd)) {
        thread_leave(descriptor_enter_call("close", nullptr));
        file_locks_release(fd);
        timer_descriptor_remove(fd);
        descriptor_unregister(fd);
        descriptor_notify_waiters();
    }
    errno = saved_errno;
}

static void close_process_descriptors(Process *process)
{
    descriptor_remove_waiters(process);
    if (descriptor_close_owned(process))
        descriptor_notify_waiters();
}

[[gnu::constructor]] static void install_close_callback(void)
{
    streams_close_callback = close_process_descriptors;
}

/* As under a real launcher, output that the process has not redirected looks like a pipe. Seeking
 * in the host's file, or truncating it, would destroy the output of other processes. */
static int get_file_descriptor(int fd)
{
    return is_output_descriptor(fd) && !streams_get_redirection(thread_current->process, fd)
               ? streams_get_empty_pipe()
               : descriptor_get_host_fd(fd);
}

FILE *standard_streams_redirect(int fd, FILE *file)
{
    if (file) {
        streams_redirect(thread_current->process, fd, file);
        *(fd == STDIN_FILENO ? &stdin : fd == STDOUT_FILENO ? &stdout : &stderr) = file;
    }
    return file;
}

static int close_standard_stream(int fd)
{
    const int result = streams_flush(thread_current->process, fd);
    standard_streams_redirect(fd, fopencookie(nullptr, "r+", (cookie_io_functions_t){ 0 }));
    return result;
}

FILE *standard_streams_open_descriptor(int fd, const char *mode)
{
    struct stat status;
    const bool may_wait_for_thread =
        descriptor_is_registered(fd) && fstat(fd, &status) == 0 && !S_ISREG(status.st_mode);
    return may_wait_for_thread ? pipe_stream_open(fd, mode) : fdopen(fd, mode);
}

WRAP(FILE *, fdopen, (int fd, const char *mode))
{
    return is_standard_descriptor(fd)
               ? streams_get_standard(thread_current->process, fd)
               : file_time_open_stream(standard_streams_open_descriptor(fd, mode), CALLER);
}

WRAP(int, fclose, (FILE * stream))
{
    const int fd = streams_get_descriptor(thread_current->process, stream);
    if (fd >= 0)
        return close_standard_stream(fd);
    const int flush_result = file_time_close_stream(stream, CALLER);
    standard_streams_prepare_close(stream->_fileno);
    return fclose(stream) ?: flush_result;
}

WRAP(int, close, (int fd))
{
    if (is_standard_descriptor(fd))
        return close_standard_stream(fd);
    file_time_charge_metadata(fd, "close", CALLER);
    standard_streams_prepare_close(fd);
    return close(fd);
}

WRAP(int, fileno, (FILE * stream))
{
    const int fd = streams_get_descriptor(thread_current->process, stream);
    return fd < 0 ? fileno(stream) : fd;
}
WRAP_ALIAS(fileno_unlocked, fileno);

/* Buffering would interleave the output of the processes that share a standard stream. */
WRAP(int, setvbuf, (FILE * stream, char *buffer, int mode, size_t bytes))
{
    return streams_get_descriptor(thread_current->process, stream) < 0 &&
                   !pipe_stream_is_open(stream)
               ? setvbuf(stream, buffer, mode, bytes)
               : 0;
}

WRAP(void, setbuffer, (FILE * stream, char *buffer, size_t bytes))
{
    __wrap_setvbuf(stream, buffer, buffer ? _IOFBF : _IONBF, bytes);
}

WRAP(void, setbuf, (FILE * stream, char *buffer))
{
    __wrap_setbuffer(stream, buffer, BUFSIZ);
}

WRAP(void, setlinebuf, (FILE * stream))
{
    __wrap_setvbuf(stream, nullptr, _IOLBF, 0);
}

WRAP(int, dup, (int fd))
{
    return descriptor_register_copy(fd, dup(descriptor_get_host_fd(fd)));
}

static int replace_standard_descriptor(int old_fd, int new_fd)
{
    const int duplicate_fd = fcntl(descriptor_get_host_fd(old_fd), F_DUPFD_CLOEXEC, 0);
    const char *mode = is_output_descriptor(new_fd) ? "w" : "r";
    if (duplicate_fd < 0)
        return -1;
    const bool is_pipe = descriptor_is_registered(descriptor_register_copy(old_fd, duplicate_fd));
    FILE *file = standard_streams_open_descriptor(duplicate_fd, mode);
    if (!file) {
        close(duplicate_fd);
        return -1;
    }
    if (!is_pipe)
        setlinebuf(file);
    standard_streams_redirect(new_fd, file);
    return new_fd;
}

WRAP(int, dup3, (int old_fd, int new_fd, int flags))
{
    const int host_fd = descriptor_get_host_fd(old_fd);
    if (old_fd == new_fd || flags & ~O_CLOEXEC)
        return wrap_report_errno(EINVAL);
    if (fcntl(host_fd, F_GETFD) < 0)
        return -1;
    if (is_standard_descriptor(new_fd))
        return replace_standard_descriptor(old_fd, new_fd);
    standard_streams_prepare_close(new_fd);
    return descriptor_register_copy(old_fd, dup3(host_fd, new_fd, flags));
}

WRAP(int, dup2, (int old_fd, int new_fd))
{
    if (old_fd != new_fd)
        return __wrap_dup3(old_fd, new_fd, 0);
    return fcntl(descriptor_get_host_fd(old_fd), F_GETFD) < 0 ? -1 : new_fd;
}

WRAP(int, isatty, (int fd))
{
    return isatty(descriptor_get_host_fd(fd));
}

WRAP(int, fstat, (int fd, struct stat *status))
{
    return fstat(get_file_descriptor(fd), status);
}
WRAP_ALIAS(fstat64, fstat);

/* The name under which libraries built for glibc before 2.33 import fstat(). */
WRAP(int, __fxstat, ([[maybe_unused]] int version, int fd, struct stat *status))
{
    return __wrap_fstat(fd, status);
}
WRAP_ALIAS(__fxstat64, __fxstat);

WRAP(off_t, lseek, (int fd, off_t offset, int whence))
{
    return lseek(get_file_descriptor(fd), offset, whence);
}
WRAP_ALIAS(lseek64, lseek);

WRAP(int, ftruncate, (int fd, off_t size_bytes))
{
    return ftruncate(get_file_descriptor(fd), size_bytes);
}
WRAP_ALIAS(ftruncate64, ftruncate);

static ssize_t read_vectors(int fd, const struct iovec *vectors, int vector_count,
                            const void *call_site)
{
    const int host_fd = descriptor_get_host_fd(fd);
    if (host_fd != STDIN_FILENO)
        return transfer_read(host_fd, vectors, vector_count, call_site);
    streams_show_prompt(thread_current);
    return readv(host_fd, vectors, vector_count);
}

WRAP(ssize_t, readv, (int fd, const struct iovec *vectors, int vector_count))
{
    return read_vectors(fd, vectors, vector_count, CALLER);
}

WRAP(ssize_t, read, (int fd, void *buffer, size_t byte_count))
{
    return read_vectors(fd, &(struct iovec){ buffer, byte_count }, 1, CALLER);
}

WRAP(ssize_t, __read_chk, (int fd, void *buffer, size_t byte_count, size_t capacity))
{
    fortify_check_size(byte_count, capacity);
    return read_vectors(fd, &(struct iovec){ buffer, byte_count }, 1, CALLER);
}

static ssize_t write_vectors(int fd, const struct iovec *vectors, int vector_count,
                             const void *call_site)
{
    const int host_fd = descriptor_get_host_fd(fd);
    if (!is_output_descriptor(host_fd))
        return transfer_write(host_fd, vectors, vector_count, call_site);
    ssize_t total_bytes = 0;
    for (int i = 0; i < vector_count; i++) {
        if (streams_write(thread_current, fd, vectors[i].iov_base, vectors[i].iov_len) < 0)
            return -1;
        total_bytes += vectors[i].iov_len;
    }
    return total_bytes;
}

WRAP(ssize_t, writev, (int fd, const struct iovec *vectors, int vector_count))
{
    return write_vectors(fd, vectors, vector_count, CALLER);
}

WRAP(ssize_t, write, (int fd, void *buffer, size_t byte_count))
{
    return write_vectors(fd, &(struct iovec){ buffer, byte_count }, 1, CALLER);
}

WRAP(int, vdprintf, (int fd, const char *format, va_list arguments))
{
    g_autofree char *text = nullptr;
    const int byte_count = vasprintf(&text, format, arguments);
    return byte_count < 0 ? -1
                          : (int)write_vectors(fd, &(struct iovec){ text, byte_count }, 1, CALLER);
}

WRAP(int, __vdprintf_chk,
     (int fd, [[maybe_unused]] int level, const char *format, va_list arguments))
{
    return __wrap_vdprintf(fd, format, arguments);
}

#define RETURN_VDPRINTF(fd, format)                           \
    va_list arguments;                                        \
    va_start(arguments, format);                              \
    const int count = __wrap_vdprintf(fd, format, arguments); \
    va_end(arguments);                                        \
    return count

WRAP(int, dprintf, (int fd, const char *format, ...))
{
    RETURN_VDPRINTF(fd, format);
}

WRAP(int, __dprintf_chk, (int fd, [[maybe_unused]] int level, const char *format, ...))
{
    RETURN_VDPRINTF(fd, format);
}

// NOLINTEND(clang-analyzer-unix.StdCLibraryFunctions)
