#include "sim/api/libc/io/file_time.h"

#include <fcntl.h>
#include <stdckdint.h>
#include <stdio_ext.h>
#include <sys/stat.h>
#include <sys/uio.h>
#include <unistd.h>

#include "sim/api/libc/fortify.h"
#include "sim/api/wrap.h"
#include "sim/runtime/storage_time.h"

/* The C library's own system calls cannot be intercepted, so a stream is charged for the distance
 * that its descriptor has moved since the last charge. */
typedef struct {
    int fd;
    bool is_append; /* other processes move the end of the file too */
    off_t offset_bytes;
} TimedStream;

static GHashTable *timed_streams; /* by FILE */

static bool is_in_storage(int fd)
{
    static const char *const memory_prefixes[] = { "/proc/", "/sys/", "/dev/", "/memfd:" };
    struct stat status;
    if (!storage_is_configured(&thread_current->process->slot.node->params->storage) ||
        fd <= STDERR_FILENO)
        return false;
    const int saved_errno = errno;
    g_autofree char *link = g_strdup_printf("/proc/self/fd/%d", fd);
    g_autofree char *path = g_file_read_link(link, nullptr);
    bool is_stored = path && fstat(fd, &status) == 0 && S_ISREG(status.st_mode);
    for (size_t i = 0; is_stored && i < G_N_ELEMENTS(memory_prefixes); i++)
        is_stored = !g_str_has_prefix(path, memory_prefixes[i]);
    errno = saved_errno;
    return is_stored;
}

/* A nested call cannot block, and belongs to the simulator. */
static void charge_and_leave(Thread *thread, bool is_timed, size_t size_bytes)
{
    const int saved_errno = errno;
    if (is_timed && thread->call_depth == 1)
        storage_time_charge_access(thread, (StorageAccess){ 1, (int64_t)size_bytes });
    thread_leave(thread);
    errno = saved_errno;
}

static void charge_request(size_t size_bytes, const char *call_name, const void *call_site)
{
    const int saved_errno = errno;
    charge_and_leave(thread_enter(call_name, call_site), true, size_bytes);
    errno = saved_errno;
}

void file_time_charge_metadata(int fd, const char *call_name, const void *call_site)
{
    if (is_in_storage(fd))
        charge_request(0, call_name, call_site);
}

ssize_t file_time_end_transfer(Thread *thread, int fd, ssize_t byte_count)
{
    charge_and_leave(thread, byte_count > 0 && is_in_storage(fd), byte_count);
    return byte_count;
}

#define TRANSFER_WRAPPER(name, parameters, ...)                           \
    WRAP(ssize_t, name, parameters)                                       \
    {                                                                     \
        Thread *thread = THREAD_ENTER(#name);                             \
        return file_time_end_transfer(thread, fd, name(fd, __VA_ARGS__)); \
    }                                                                     \
    WRAP_ALIAS(name##64, name)

TRANSFER_WRAPPER(pread, (int fd, void *buffer, size_t byte_count, off_t offset), buffer, byte_count,
                 offset);
TRANSFER_WRAPPER(pwrite, (int fd, const void *buffer, size_t byte_count, off_t offset), buffer,
                 byte_count, offset);
TRANSFER_WRAPPER(preadv, (int fd, const struct iovec *vectors, int vector_count, off_t offset),
                 vectors, vector_count, offset);
TRANSFER_WRAPPER(pwritev, (int fd, const struct iovec *vectors, int vector_count, off_t offset),
                 vectors, vector_count, offset);

WRAP(ssize_t, __pread_chk, (int fd, void *buffer, size_t byte_count, off_t offset, size_t capacity))
{
    fortify_check_size(byte_count, capacity);
    return __wrap_pread(fd, buffer, byte_count, offset);
}
WRAP_ALIAS(__pread64_chk, __pread_chk);

WRAP(int, fsync, (int fd))
{
    Thread *thread = THREAD_ENTER("fsync");
    const int result = fsync(fd);
    charge_and_leave(thread, is_in_storage(fd), 0);
    return result;
}
WRAP_ALIAS(fdatasync, fsync);

FILE *file_time_open_stream(FILE *stream, const void *call_site)
{
    if (timed_streams) /* an exited process may have had a stream at this address */
        g_hash_table_remove(timed_streams, stream);
    if (!stream || !is_in_storage(stream->_fileno))
        return stream;
    if (!timed_streams)
        timed_streams = g_hash_table_new_full(nullptr, nullptr, nullptr, g_free);
    const int fd = stream->_fileno;
    const TimedStream timed = { fd, fcntl(fd, F_GETFL) & O_APPEND, lseek(fd, 0, SEEK_CUR) };
    g_hash_table_insert(timed_streams, stream, g_memdup2(&timed, sizeof timed));
    charge_request(0, "fopen", call_site);
    return stream;
}

static TimedStream *find_timed_stream(FILE *stream)
{
    return timed_streams ? g_hash_table_lookup(timed_streams, stream) : nullptr;
}

/* Returns the distance that the descriptor of `timed` has moved forward since the last call. */
static size_t take_moved_bytes(TimedStream *timed)
{
    const off_t previous_bytes = timed->offset_bytes;
    timed->offset_bytes = lseek(timed->fd, 0, SEEK_CUR);
    return MAX(timed->offset_bytes - previous_bytes, 0);
}

/* `known_bytes` is the data that the caller has seen, which is all that counts in append mode. */
static void charge_stream(FILE *stream, size_t known_bytes, const char *call_name,
                          const void *call_site)
{
    TimedStream *timed = find_timed_stream(stream);
    const size_t size_bytes = !timed ? 0 : timed->is_append ? known_bytes : take_moved_bytes(timed);
    if (size_bytes > 0)
        charge_request(size_bytes, call_name, call_site);
}

/* Writes the buffered output of `stream`, if it is timed, and charges for its uncharged data. */
static int flush_timed_stream(FILE *stream, const char *call_name, const void *call_site)
{
    if (!find_timed_stream(stream))
        return 0;
    const size_t pending_bytes = __fpending(stream);
    const int result = pending_bytes ? fflush(stream) : 0;
    charge_stream(stream, pending_bytes, call_name, call_site);
    return result;
}

int file_time_close_stream(FILE *stream, const void *call_site)
{
    const int result = flush_timed_stream(stream, "fclose", call_site);
    if (timed_streams && g_hash_table_remove(timed_streams, stream))
        charge_request(0, "fclose", call_site);
    return result;
}

WRAP(int, fflush, (FILE * stream))
{
    return flush_timed_stream(stream, "fflush", CALLER) ?: fflush(stream);
}
WRAP_ALIAS(fflush_unlocked, fflush);

/* Smaller transfers are charged together by a later call, which saves a system call each. */
static size_t end_stream_transfer(FILE *stream, size_t item_bytes, size_t item_count,
                                  const char *call_name, const void *call_site)
{
    if (item_bytes * item_count >= BUFSIZ)
        charge_stream(stream, item_bytes * item_count, call_name, call_site);
    return item_count;
}

WRAP(size_t, fread, (void *buffer, size_t item_bytes, size_t item_count, FILE *stream))
{
    return end_stream_transfer(stream, item_bytes, fread(buffer, item_bytes, item_count, stream),
                               "fread", CALLER);
}
WRAP_ALIAS(fread_unlocked, fread);

WRAP(size_t, __fread_chk,
     (void *buffer, size_t capacity, size_t item_bytes, size_t item_count, FILE *stream))
{
    size_t size_bytes;
    fortify_check_size(ckd_mul(&size_bytes, item_bytes, item_count) ? SIZE_MAX : size_bytes,
                       capacity);
    return __wrap_fread(buffer, item_bytes, item_count, stream);
}
WRAP_ALIAS(__fread_unlocked_chk, __fread_chk);

WRAP(size_t, fwrite, (const void *buffer, size_t item_bytes, size_t item_count, FILE *stream))
{
    return end_stream_transfer(stream, item_bytes, fwrite(buffer, item_bytes, item_count, stream),
                               "fwrite", CALLER);
}
WRAP_ALIAS(fwrite_unlocked, fwrite);

/* Excludes a seek, which returned `result`, from the next charge of `stream`. Returns `result`. */
static int end_seek(FILE *stream, int result)
{
    TimedStream *timed = find_timed_stream(stream);
    if (timed)
        take_moved_bytes(timed);
    return result;
}

WRAP(int, fseeko, (FILE * stream, off_t offset, int whence))
{
    return flush_timed_stream(stream, "fseek", CALLER)
               ?: end_seek(stream, fseeko(stream, offset, whence));
}
WRAP_ALIAS(fseek, fseeko);
WRAP_ALIAS(fseeko64, fseeko);

WRAP(int, fsetpos, (FILE * stream, const fpos_t *position))
{
    return flush_timed_stream(stream, "fsetpos", CALLER)
               ?: end_seek(stream, fsetpos(stream, position));
}
WRAP_ALIAS(fsetpos64, fsetpos);

WRAP(void, rewind, (FILE * stream))
{
    __wrap_fseeko(stream, 0, SEEK_SET);
    clearerr(stream);
}
