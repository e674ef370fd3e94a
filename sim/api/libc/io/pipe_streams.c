#include "sim/api/libc/io/pipe_streams.h"

#include <errno.h>
#include <glib.h>
#include <pthread.h>
#include <string.h>
#include <unistd.h>

#include "sim/api/libc/io/transfers.h"

void _pthread_cleanup_push(struct _pthread_cleanup_buffer *buffer, void (*routine)(void *),
                           void *argument);
void _pthread_cleanup_pop(struct _pthread_cleanup_buffer *buffer, int execute);

static GHashTable *streams_by_fd;

/* printf() and scanf() link a buffer on their stack into the host thread's cleanup list, which must
 * be empty while other simulated threads run. */
static ssize_t transfer_from_stdio(bool is_write, void *cookie, struct iovec vector)
{
    struct _pthread_cleanup_buffer saved_list;
    _pthread_cleanup_push(&saved_list, nullptr, nullptr);
    _pthread_cleanup_pop(&(struct _pthread_cleanup_buffer){ .__prev = nullptr }, false);
    const ssize_t byte_count =
        (is_write ? transfer_write : transfer_read)(GPOINTER_TO_INT(cookie), &vector, 1, nullptr);
    _pthread_cleanup_pop(&saved_list, false);
    return byte_count;
}

static ssize_t read_cookie(void *cookie, char *bytes, size_t byte_count)
{
    return transfer_from_stdio(false, cookie, (struct iovec){ bytes, byte_count });
}

static ssize_t write_cookie(void *cookie, const char *bytes, size_t byte_count)
{
    const ssize_t written_bytes =
        transfer_from_stdio(true, cookie, (struct iovec){ (char *)bytes, byte_count });
    return MAX(written_bytes, 0);
}

static int seek_cookie([[maybe_unused]] void *cookie, [[maybe_unused]] off64_t *offset,
                       [[maybe_unused]] int whence)
{
    errno = ESPIPE;
    return -1;
}

static int close_cookie(void *cookie)
{
    g_hash_table_remove(streams_by_fd, cookie);
    return close(GPOINTER_TO_INT(cookie));
}

FILE *pipe_stream_open(int fd, const char *mode)
{
    FILE *stream = fopencookie(
        GINT_TO_POINTER(fd), mode,
        (cookie_io_functions_t){ read_cookie, write_cookie, seek_cookie, close_cookie });
    if (!stream)
        return nullptr;
    stream->_fileno = fd;
    /* Any process's exit flushes all streams, at a point where it cannot wait for the reader. */
    if (strpbrk(mode, "wa+"))
        setvbuf(stream, nullptr, _IONBF, 0);
    if (!streams_by_fd)
        streams_by_fd = g_hash_table_new(nullptr, nullptr);
    g_hash_table_insert(streams_by_fd, GINT_TO_POINTER(fd), stream);
    return stream;
}

bool pipe_stream_is_open(const FILE *stream)
{
    return streams_by_fd &&
           g_hash_table_lookup(streams_by_fd, GINT_TO_POINTER(stream->_fileno)) == stream;
}
