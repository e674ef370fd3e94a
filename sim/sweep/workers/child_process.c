#include "sim/sweep/workers/child_process.h"

#include <errno.h>
#include <glib-unix.h>
#include <math.h>
#include <stdio.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "sim/base/diag.h"
#include "sim/sweep/workers/output_metric.h"
#include "sim/sweep/workers/shared_stdin.h"

static constexpr int RETAINED_BYTES = 1 << 20;
static constexpr size_t MAX_RESULT_BYTES = 256 << 20;
static constexpr size_t READ_BUFFER_BYTES = 1 << 16;

typedef struct {
    ChildProcess *child;
    int fd;
    guint source_id;
    GString *text;
} ChildStream;

struct ChildProcess {
    pid_t pid;
    ChildStream stdout_stream, stderr_stream;
    const GRegex *pattern;
    double metric;
};

/* A result that lists many input files can be longer than the retained output. */
static bool may_start_with_result(const GString *text)
{
    const size_t prefix_bytes = strlen(RESULT_JSON_PREFIX);
    return text->len < MAX_RESULT_BYTES &&
           memmem(text->str, RETAINED_BYTES + prefix_bytes, RESULT_JSON_PREFIX, prefix_bytes);
}

static ssize_t read_stream(ChildStream *stream)
{
    char buffer[READ_BUFFER_BYTES];
    const ssize_t byte_count = read(stream->fd, buffer, sizeof buffer);
    GString *text = g_string_append_len(stream->text, buffer, MAX(byte_count, 0));
    if (text->len > 2 * RETAINED_BYTES && !may_start_with_result(text)) {
        const char *line_end = memrchr(text->str, '\n', RETAINED_BYTES);
        const gssize dropped_bytes = line_end ? line_end + 1 - text->str : RETAINED_BYTES;
        output_metric_scan(stream->child->pattern, text->str, dropped_bytes,
                           &stream->child->metric);
        g_string_erase(text, 0, dropped_bytes);
    }
    return byte_count;
}

static gboolean handle_readable([[maybe_unused]] int fd, [[maybe_unused]] GIOCondition condition,
                                void *data)
{
    ChildStream *stream = data;
    if (read_stream(stream) == 0)
        stream->source_id = 0;
    return stream->source_id != 0;
}

static void open_stream(ChildStream *stream, ChildProcess *child)
{
    stream->child = child;
    stream->text = g_string_new(nullptr);
    g_unix_set_fd_nonblocking(stream->fd, true, nullptr);
    stream->source_id = g_unix_fd_add(stream->fd, G_IO_IN | G_IO_HUP, handle_readable, stream);
}

static GString *close_stream(ChildStream *stream)
{
    while (read_stream(stream) > 0)
        ;
    g_clear_handle_id(&stream->source_id, g_source_remove);
    close(stream->fd);
    return stream->text;
}

/* The result is passed on standard output because a launcher may start the run on a host with no
 * shared file system. */
static json_t *extract_result(GString *output)
{
    const char *result_start = nullptr, *end = output->str + output->len;
    for (const char *cursor = output->str;
         (cursor = memmem(cursor, end - cursor, RESULT_JSON_PREFIX, strlen(RESULT_JSON_PREFIX)));
         cursor++)
        result_start = cursor;
    json_t *result =
        result_start ? json_loadb(result_start, end - result_start, JSON_DISABLE_EOF_CHECK, nullptr)
                     : nullptr;
    if (result)
        g_string_truncate(output, result_start - output->str);
    return result;
}

bool child_reap(ChildProcess *child, ChildResult *child_result)
{
    int wait_status = 0;
    struct rusage usage;
    if (wait4(child->pid, &wait_status, WNOHANG, &usage) != child->pid)
        return false;
    child_result->peak_bytes = 1024 * (double)usage.ru_maxrss;
    child_send_signal(child, SIGKILL);
    child_result->exit_status = WIFEXITED(wait_status) ? WEXITSTATUS(wait_status)
                                                       : EXIT_SIGNAL_BASE + WTERMSIG(wait_status);
    child_result->stdout_tail = close_stream(&child->stdout_stream);
    child_result->stderr_tail = close_stream(&child->stderr_stream);
    child_result->result = extract_result(child_result->stdout_tail);
    output_metric_scan(child->pattern, child_result->stderr_tail->str,
                       child_result->stderr_tail->len, &child->metric);
    output_metric_scan(child->pattern, child_result->stdout_tail->str,
                       child_result->stdout_tail->len, &child->metric);
    child_result->metric = child->metric;
    g_free(child);
    return true;
}

void child_result_clear(ChildResult *child_result)
{
    json_decref(child_result->result);
    g_string_free(child_result->stdout_tail, true);
    g_string_free(child_result->stderr_tail, true);
}

/* The parent-death signal is SIGTERM, not SIGKILL, so that a launcher can terminate the processes
 * that it started. */
static void set_up_child_process(pid_t parent_pid, int stdout_fd, int stderr_fd)
{
    setpgid(0, 0);
    signal(SIGTERM, SIG_DFL);
    prctl(PR_SET_PDEATHSIG, SIGTERM);
    sigset_t empty_set;
    sigemptyset(&empty_set);
    sigprocmask(SIG_SETMASK, &empty_set, nullptr);
    if (getppid() != parent_pid)
        _exit(EXIT_SIGNAL_BASE + SIGTERM);

    dup2(stdout_fd, STDOUT_FILENO);
    dup2(stderr_fd, STDERR_FILENO);
    shared_stdin_attach();
    closefrom(STDERR_FILENO + 1);
}

ChildProcess *child_start(ChildMain child_main, char **argv, const GRegex *pattern, GError **error)
{
    int stdout_pipe[2] = { -1, -1 }, stderr_pipe[2] = { -1, -1 };
    const pid_t parent_pid = getpid();
    fflush(nullptr);
    const pid_t pid = pipe(stdout_pipe) == 0 && pipe(stderr_pipe) == 0 ? fork() : -1;
    if (pid == 0) {
        set_up_child_process(parent_pid, stdout_pipe[1], stderr_pipe[1]);
        child_main(argv);
    }
    if (pid < 0) {
        diag_fail(error, "cannot start a run: %s; try fewer --jobs", g_strerror(errno));
        return nullptr;
    }
    setpgid(pid, pid);
    close(stdout_pipe[1]);
    close(stderr_pipe[1]);

    ChildProcess *child = g_new(ChildProcess, 1);
    *child = (ChildProcess){ .pid = pid,
                             .stdout_stream.fd = stdout_pipe[0],
                             .stderr_stream.fd = stderr_pipe[0],
                             .pattern = pattern,
                             .metric = NAN };
    open_stream(&child->stdout_stream, child);
    open_stream(&child->stderr_stream, child);
    return child;
}

void child_send_signal(const ChildProcess *child, int signal_number)
{
    kill(-child->pid, signal_number);
}
