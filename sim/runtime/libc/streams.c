#include "sim/runtime/libc/streams.h"
#include "sim/base/system/status_line.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#include "sim/runtime/process_list.h"

/* Output without newlines, such as an image, is forwarded once it exceeds this size. */
static constexpr size_t MAX_LINE_BYTES = 1 << 20;
static constexpr int STANDARD_STREAM_COUNT = 3;
static constexpr int MAX_BURST_FLUSHES = 1000;
static constexpr int64_t BURST_GAP_US = 15000;

typedef struct ProcessStreams {
    GString *partial_lines[STANDARD_STREAM_COUNT];
    FILE *redirections[STANDARD_STREAM_COUNT];
} ProcessStreams;

/* Complete lines, queued until the engine's clock reaches `time_ps`. */
typedef struct {
    Picoseconds time_ps;
    uint64_t sequence_number;
    Process *process;
    int fd;
    size_t byte_count;
    char bytes[];
} OutputChunk;

void (*streams_close_callback)(Process *process);

static FILE *standard_streams[STANDARD_STREAM_COUNT], *empty_input;
static GSequence *pending_chunks;
/* The process that wrote the unterminated last line of each host stream, or nullptr. */
static const Process *partial_line_owner[STANDARD_STREAM_COUNT];

/* The errno value of the first failed write to each host stream, or 0. */
static int host_errors[STANDARD_STREAM_COUNT];

static ProcessStreams *get_process_streams(Process *process)
{
    if (!process->streams)
        process->streams = g_new0(ProcessStreams, 1);
    return process->streams;
}

static FILE *get_host_stream(int fd)
{
    return fd == STDOUT_FILENO ? libc_context_get_host()->out : libc_context_get_host()->err;
}

static void record_host_result(int fd, bool succeeded)
{
    if (!succeeded && !host_errors[fd])
        host_errors[fd] = errno;
}

static bool is_stdout_terminal(void)
{
    static int is_terminal = -1;
    if (is_terminal < 0) {
        const int saved_errno = errno;
        is_terminal = isatty(STDOUT_FILENO);
        errno = saved_errno;
    }
    return is_terminal;
}

static void flush_host_output(void)
{
    if (is_stdout_terminal())
        status_line_erase();
    record_host_result(STDOUT_FILENO, fflush(get_host_stream(STDOUT_FILENO)) == 0);
}

int streams_get_host_error(int fd)
{
    return host_errors[fd];
}

/* The program does not see EPIPE, so that its results do not depend on when the reader exits. */
static bool report_host_error(int fd)
{
    if (!host_errors[fd] || host_errors[fd] == EPIPE)
        return false;
    errno = host_errors[fd];
    return true;
}

static void print_label(const Process *process, FILE *stream)
{
    if (process->job->index == 0)
        fprintf(stream, "[%d] ", process->rank);
    else
        fprintf(stream, "[%d:%d] ", process->job->index, process->rank);
}

static void write_output(const Process *process, int fd, const char *bytes, size_t byte_count)
{
    FILE *stream = get_host_stream(fd);
    const bool labelled = process->simulation->config->label_output;
    if (fd == STDERR_FILENO)
        flush_host_output();
    if (fd == STDERR_FILENO || is_stdout_terminal())
        status_line_erase();
    while (byte_count > 0) {
        if (partial_line_owner[fd] && partial_line_owner[fd] != process)
            fputc('\n', stream);
        if (labelled && partial_line_owner[fd] != process)
            print_label(process, stream);
        const char *end = labelled ? memchr(bytes, '\n', byte_count) : nullptr;
        const size_t length = end ? (size_t)(end + 1 - bytes) : byte_count;
        record_host_result(fd, fwrite(bytes, 1, length, stream) == length);
        partial_line_owner[fd] = bytes[length - 1] == '\n' ? nullptr : process;
        bytes += length;
        byte_count -= length;
    }
    status_line_set_line_open(partial_line_owner[STDERR_FILENO] ||
                              (partial_line_owner[STDOUT_FILENO] && is_stdout_terminal()));
}

static void write_partial_lines(const Process *process)
{
    for (int fd = STDOUT_FILENO; process->streams && fd < STANDARD_STREAM_COUNT; fd++) {
        GString *line = process->streams->partial_lines[fd];
        if (line) {
            write_output(process, fd, line->str, line->len);
            g_string_truncate(line, 0);
        }
    }
}

/* Flushes stdout after each write, except during a long burst of writes, which stays buffered. */
static void flush_unless_bursting(void)
{
    static int64_t last_write_us, burst_write_count;
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC_COARSE, &now);
    const int64_t now_us = now.tv_sec * G_USEC_PER_SEC + now.tv_nsec / 1000;
    burst_write_count = now_us - last_write_us < BURST_GAP_US ? burst_write_count + 1 : 0;
    last_write_us = now_us;
    if (burst_write_count < MAX_BURST_FLUSHES)
        flush_host_output();
}

static void handle_output_event(Event *event);
static Event output_event = { .fire = handle_output_event };

static void write_chunks_until(Picoseconds end_ps)
{
    while (pending_chunks && !g_sequence_is_empty(pending_chunks)) {
        GSequenceIter *first = g_sequence_get_begin_iter(pending_chunks);
        const OutputChunk *chunk = g_sequence_get(first);
        if (chunk->time_ps > end_ps) {
            engine_post_event(&output_event, chunk->time_ps);
            break;
        }
        write_output(chunk->process, chunk->fd, chunk->bytes, chunk->byte_count);
        g_sequence_remove(first);
    }
    flush_unless_bursting();
}

static void handle_output_event([[maybe_unused]] Event *event)
{
    write_chunks_until(engine_get_time());
}

static int compare_chunks(const void *left, const void *right, [[maybe_unused]] void *data)
{
    const OutputChunk *a = left, *b = right;
    return (a->time_ps != b->time_ps ? a->time_ps < b->time_ps
                                     : a->sequence_number < b->sequence_number)
               ? -1
               : 1;
}

static void enqueue_chunk(Process *process, int fd, const void *bytes, size_t byte_count,
                          Picoseconds time_ps)
{
    static uint64_t next_sequence_number;
    OutputChunk *chunk = g_malloc(sizeof *chunk + byte_count);
    *chunk = (OutputChunk){ time_ps, next_sequence_number++, process, fd, byte_count };
    memcpy(chunk->bytes, bytes, byte_count);
    if (g_sequence_iter_is_begin(
            g_sequence_insert_sorted(pending_chunks, chunk, compare_chunks, nullptr)))
        engine_post_event(&output_event, time_ps);
}

static void submit_lines(Thread *thread, int fd, const GString *lines)
{
    const Simulation *simulation = thread->process->simulation;
    const bool is_queue_empty = g_sequence_is_empty(pending_chunks);
    const bool is_only_thread = is_queue_empty && simulation->stats.threads.current == 1;
    const Picoseconds time_ps =
        is_only_thread ? 0 : MAX(thread_get_time(thread), engine_get_time());
    /* In the flow model, a transfer can complete without a pending event. */
    const Picoseconds next_event_ps = simulation->config->network == NETWORK_FLOW
                                          ? engine_get_time()
                                          : engine_get_next_event_time();
    thread->call_depth++; /* prevents the time limit from stopping the run here */
    if (is_queue_empty && time_ps <= next_event_ps) {
        write_output(thread->process, fd, lines->str, lines->len);
        flush_unless_bursting();
    } else {
        enqueue_chunk(thread->process, fd, lines->str, lines->len, time_ps);
    }
    thread->call_depth--;
}

/* Called inside stdio on a stream that all processes share, so it must not block. */
ssize_t streams_write(Thread *thread, int fd, const void *data, size_t byte_count)
{
    ProcessStreams *streams = get_process_streams(thread->process);
    if (streams->redirections[fd])
        return fwrite(data, 1, byte_count, streams->redirections[fd]) == byte_count
                   ? (ssize_t)byte_count
                   : -1;
    if (!streams->partial_lines[fd])
        streams->partial_lines[fd] = g_string_new(nullptr);

    GString *line = streams->partial_lines[fd];
    const char *bytes = data, *last_newline = memrchr(bytes, '\n', byte_count);
    const size_t complete_bytes = last_newline ? (size_t)(last_newline + 1 - bytes)
                                  : line->len + byte_count > MAX_LINE_BYTES ? byte_count
                                                                            : 0;
    if (complete_bytes > 0) {
        const int saved_errno = errno;
        submit_lines(thread, fd, g_string_append_len(line, bytes, complete_bytes));
        g_string_truncate(line, 0);
        errno = saved_errno;
    }
    g_string_append_len(line, bytes + complete_bytes, byte_count - complete_bytes);
    return report_host_error(fd) ? -1 : (ssize_t)byte_count;
}

int streams_flush(Process *process, int fd)
{
    FILE *redirection = streams_get_redirection(process, fd);
    if (redirection)
        return fd == STDIN_FILENO ? 0 : fflush(redirection);
    flush_host_output();
    return report_host_error(fd) ? -1 : 0;
}

static bool owns_stdin(const Process *process)
{
    return process->id == 0;
}

int streams_get_empty_pipe(void)
{
    static int fds[2] = { -1, -1 };
    if (fds[0] < 0 && pipe2(fds, O_CLOEXEC) == 0)
        close(fds[1]);
    return fds[0];
}

int streams_get_host_descriptor(const Process *process, int fd)
{
    const FILE *redirection = streams_get_redirection(process, fd);
    if (redirection)
        return redirection->_fileno;
    return fd == STDIN_FILENO && !owns_stdin(process) ? streams_get_empty_pipe() : fd;
}

void streams_show_prompt(Thread *thread)
{
    if (isatty(STDIN_FILENO)) {
        write_chunks_until(thread_get_time(thread));
        write_partial_lines(thread->process);
        flush_host_output();
    }
}

static ssize_t read_cookie([[maybe_unused]] void *cookie, char *bytes, size_t byte_count)
{
    const int fd = streams_get_host_descriptor(thread_current->process, STDIN_FILENO);
    if (fd == STDIN_FILENO)
        streams_show_prompt(thread_current);
    return read(fd, bytes, byte_count);
}

static int seek_cookie([[maybe_unused]] void *cookie, off64_t *offset, int whence)
{
    *offset = lseek(STDIN_FILENO, *offset, whence);
    return *offset < 0 ? -1 : 0;
}

static ssize_t write_cookie(void *fd, const char *bytes, size_t byte_count)
{
    return streams_write(thread_current, GPOINTER_TO_INT(fd), bytes, byte_count) < 0 ? 0
                                                                                     : byte_count;
}

static void open_standard_streams(void)
{
    const cookie_io_functions_t input = { .read = read_cookie, .seek = seek_cookie };
    const cookie_io_functions_t output = { .write = write_cookie };
    standard_streams[STDIN_FILENO] = fopencookie(nullptr, "r", input);
    empty_input = fopencookie(nullptr, "r", (cookie_io_functions_t){ .read = read_cookie });
    setvbuf(empty_input, nullptr, _IONBF, 0);
    for (int fd = STDOUT_FILENO; fd < STANDARD_STREAM_COUNT; fd++) {
        standard_streams[fd] = fopencookie(GINT_TO_POINTER(fd), "w", output);
        setvbuf(standard_streams[fd], nullptr, _IONBF, 0);
    }
    pending_chunks = g_sequence_new(g_free);
}

FILE *streams_get_standard(const Process *process, int fd)
{
    if (!pending_chunks)
        open_standard_streams();
    return fd == STDIN_FILENO && !owns_stdin(process) ? empty_input : standard_streams[fd];
}

int streams_get_descriptor(const Process *process, const FILE *stream)
{
    for (int fd = 0; fd < STANDARD_STREAM_COUNT; fd++)
        if (stream == standard_streams[fd] ||
            (stream && stream == streams_get_redirection(process, fd)))
            return fd;
    return stream == empty_input ? STDIN_FILENO : -1;
}

void streams_redirect(Process *process, int fd, FILE *file)
{
    FILE **redirection = &get_process_streams(process)->redirections[fd];
    if (*redirection)
        fclose(*redirection);
    *redirection = file;
}

FILE *streams_get_redirection(const Process *process, int fd)
{
    return process->streams ? process->streams->redirections[fd] : nullptr;
}

void streams_flush_due_output(void)
{
    write_chunks_until(engine_get_time());
    flush_host_output();
}

void streams_close(Process *process)
{
    write_chunks_until(engine_get_time());
    write_partial_lines(process);
    flush_host_output();
    fflush(nullptr);
    if (streams_close_callback)
        streams_close_callback(process);
}

void streams_flush_all(Simulation *simulation)
{
    write_chunks_until(NEVER);
    FOR_EACH_PROCESS (process, simulation)
        write_partial_lines(process);
    flush_host_output();
    fflush(nullptr);
    if (partial_line_owner[STDERR_FILENO])
        fputc('\n', get_host_stream(STDERR_FILENO));
    partial_line_owner[STDERR_FILENO] = nullptr;
}
