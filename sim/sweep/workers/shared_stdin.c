#include "sim/sweep/workers/shared_stdin.h"

#include <fcntl.h>
#include <glib.h>
#include <poll.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <unistd.h>

static constexpr size_t TRANSFER_BYTES = 1 << 16;

/* Holds the data read from the input pipe so far. The pipe may never reach EOF, so it is read only
 * on demand. */
static int spool_fd = -1;

static off_t get_spooled_bytes(void)
{
    struct stat file_status;
    return fstat(spool_fd, &file_status) == 0 ? file_status.st_size : 0;
}

/* Serializes the forwarder processes' access to the input pipe. */
static void lock_spool(int command)
{
    if (lockf(spool_fd, command, 0) != 0)
        _exit(EXIT_FAILURE);
}

/* Extends the spool past `offset`; returns false at EOF. splice() loses no data if this process is
 * killed during the call. */
static bool spool_past_offset(off_t offset)
{
    if (get_spooled_bytes() > offset)
        return true;
    lock_spool(F_LOCK);
    off_t end_offset = get_spooled_bytes();
    while (end_offset <= offset &&
           splice(STDIN_FILENO, nullptr, spool_fd, &end_offset, TRANSFER_BYTES, 0) > 0)
        ;
    lock_spool(F_ULOCK);
    return end_offset > offset;
}

/* Copies one byte to `pipe_fd` without consuming it and waits until the run reads the byte, so that
 * a program that never reads leaves the input to a shell loop around the sweep. Returns the number
 * of bytes copied. */
static off_t wait_for_first_read(int pipe_fd)
{
    fcntl(pipe_fd, F_SETPIPE_SZ, 1);
    lock_spool(F_LOCK);
    const bool is_byte_copied = get_spooled_bytes() == 0 && tee(STDIN_FILENO, pipe_fd, 1, 0) == 1;
    lock_spool(F_ULOCK);
    poll(&(struct pollfd){ .fd = pipe_fd, .events = POLLOUT }, 1, -1);
    return is_byte_copied;
}

[[noreturn]] static void forward_input(pid_t run_pid, int pipe_fd)
{
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    if (getppid() != run_pid)
        _exit(0);
    off_t offset = wait_for_first_read(pipe_fd);
    while (spool_past_offset(offset) && sendfile(pipe_fd, spool_fd, &offset, TRANSFER_BYTES) > 0)
        ;
    _exit(0);
}

/* Returns the read end of a pipe that a new forwarder process fills from the spool. */
static int start_forwarder(void)
{
    const pid_t run_pid = getpid();
    int pipe_fds[2];
    const pid_t forwarder_pid = pipe(pipe_fds) == 0 ? fork() : -1;
    if (forwarder_pid < 0)
        _exit(EXIT_FAILURE);
    if (forwarder_pid == 0)
        forward_input(run_pid, pipe_fds[1]);
    close(pipe_fds[1]);
    return pipe_fds[0];
}

void shared_stdin_init(void)
{
    struct stat file_status;
    if (fstat(STDIN_FILENO, &file_status) == 0 && S_ISFIFO(file_status.st_mode))
        spool_fd = memfd_create("input", MFD_CLOEXEC);
}

void shared_stdin_attach(void)
{
    const char *path =
        g_file_test("/dev/stdin", G_FILE_TEST_IS_REGULAR) ? "/dev/stdin" : "/dev/null";
    const int fd = spool_fd >= 0 ? start_forwarder() : open(path, O_RDONLY);
    if (fd >= 0)
        dup2(fd, STDIN_FILENO);
}

bool shared_stdin_has_read_pipe(void)
{
    return get_spooled_bytes() > 0;
}
