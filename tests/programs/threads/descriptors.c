// run: -n 2 --compute none
// run: -n 1
// native
#define _GNU_SOURCE
#include <errno.h>
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <sys/epoll.h>
#include <sys/select.h>
#include <unistd.h>

#include "timing.h"

enum { PIPE_OVERFLOW_BYTES = 200000 };

static int pipe_fds[2];
static char buffer[PIPE_OVERFLOW_BYTES];

static void *write_after_delay(void *byte_count)
{
    usleep(20000);
    CHECK(write(pipe_fds[1], buffer, (size_t)byte_count) == (ssize_t)byte_count);
    return NULL;
}

static void skip_wait(void)
{
}

static void wait_with_poll(void)
{
    struct pollfd poll_fd = { pipe_fds[0], POLLIN, 0 };
    CHECK(poll(&poll_fd, 1, 60000) == 1 && poll_fd.revents == POLLIN);
}

static void wait_with_busy_poll(void)
{
    while (poll(&(struct pollfd){ pipe_fds[0], POLLIN, 0 }, 1, 0) == 0)
        continue;
}

static void wait_with_select(void)
{
    fd_set read_fds;
    FD_ZERO(&read_fds);
    FD_SET(pipe_fds[0], &read_fds);
    CHECK(select(pipe_fds[0] + 1, &read_fds, NULL, NULL, NULL) == 1 &&
          FD_ISSET(pipe_fds[0], &read_fds));
}

static void wait_with_epoll(void)
{
    const int epoll_fd = epoll_create1(0);
    struct epoll_event event = { .events = EPOLLIN };
    CHECK(epoll_ctl(epoll_fd, EPOLL_CTL_ADD, pipe_fds[0], &event) == 0);
    CHECK(epoll_wait(epoll_fd, &event, 1, -1) == 1 && close(epoll_fd) == 0);
}

static void test_wait(void (*wait_until_readable)(void), size_t byte_count)
{
    static char received[PIPE_OVERFLOW_BYTES];
    pthread_t writer;
    const double start_s = get_time_s();
    pthread_create(&writer, NULL, write_after_delay, (void *)byte_count);
    wait_until_readable();
    while (byte_count > 0)
        byte_count -= read(pipe_fds[0], received, byte_count);
    CHECK_ELAPSED(start_s, 0.02, 0.01);
    pthread_join(writer, NULL);
}

static void *read_forever(void *unused)
{
    CHECK(read(pipe_fds[0], buffer, 1) < 0);
    return unused;
}

static void test_timeouts_without_data(void)
{
    pthread_t reader;
    void *result;
    pthread_create(&reader, NULL, read_forever, NULL);
    const double start_s = get_time_s();
    CHECK(poll(&(struct pollfd){ pipe_fds[0], POLLIN, 0 }, 1, 10) == 0);
    CHECK(pselect(0, NULL, NULL, NULL, &(struct timespec){ 0, 10000000 }, NULL) == 0);
    CHECK_ELAPSED(start_s, 0.02, 0.01);

    clockid_t clock;
    struct timespec cpu_time;
    CHECK(pthread_getcpuclockid(reader, &clock) == 0 && clock_gettime(clock, &cpu_time) == 0);
    CHECK(cpu_time.tv_sec == 0 && cpu_time.tv_nsec < 10000000);
    CHECK(pthread_cancel(reader) == 0 && pthread_join(reader, &result) == 0);
    CHECK(result == PTHREAD_CANCELED);
}

static void test_stream_lock(void)
{
    int holder_count = 0;
#pragma omp parallel num_threads(3)
    {
        flockfile(stdout);
        CHECK(++holder_count == 1);
        usleep(100);
        holder_count--;
        funlockfile(stdout);
    }
}

int main(void)
{
    CHECK(pipe(pipe_fds) == 0);
    test_wait(skip_wait, 1);
    test_wait(skip_wait, PIPE_OVERFLOW_BYTES);
    test_wait(wait_with_poll, 1);
    test_wait(wait_with_busy_poll, 1);
    test_wait(wait_with_select, 1);
    test_wait(wait_with_epoll, 1);
    test_timeouts_without_data();
    test_stream_lock();
    signal(SIGPIPE, SIG_IGN);
    CHECK(close(pipe_fds[0]) == 0 && write(pipe_fds[1], buffer, 1) < 0 && errno == EPIPE);
    finish_checks();
    return 0;
}
