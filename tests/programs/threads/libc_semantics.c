// run: -n 1 --compute none
// run: -n 2
// native
/* Calls whose results must equal glibc's. */
#define _GNU_SOURCE
#include <errno.h>
#include <fcntl.h>
#include <locale.h>
#include <poll.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdint.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/select.h>
#include <sys/socket.h>
#include <sys/timerfd.h>
#include <sys/uio.h>
#include <unistd.h>

#include "timing.h"

enum { LARGE_BYTES = 3000000 };

static volatile sig_atomic_t signal_count;

static void count_signal(int signal_number)
{
    signal_count += signal_number == SIGUSR1;
}

static void test_signal_mask_arguments(void)
{
    sigset_t blocked, empty, current;
    const struct timespec timeout = { 0, 1000000 };
    const int epoll_fd = epoll_create1(0);
    sigemptyset(&empty);
    sigemptyset(&blocked);
    sigaddset(&blocked, SIGUSR1);
    signal(SIGUSR1, count_signal);
    sigprocmask(SIG_BLOCK, &blocked, NULL);
    raise(SIGUSR1);
    CHECK(ppoll(NULL, 0, &timeout, &blocked) == 0 && signal_count == 0);
    CHECK(ppoll(NULL, 0, NULL, &empty) < 0 && errno == EINTR && signal_count == 1);
    raise(SIGUSR1);
    CHECK(pselect(0, NULL, NULL, NULL, NULL, &empty) < 0 && errno == EINTR && signal_count == 2);
    raise(SIGUSR1);
    CHECK(epoll_pwait(epoll_fd, &(struct epoll_event){ 0 }, 1, -1, &empty) < 0 && errno == EINTR);
    sigprocmask(SIG_BLOCK, NULL, &current);
    CHECK(signal_count == 3 && sigismember(&current, SIGUSR1) && close(epoll_fd) == 0);
}

static void test_invalid_arguments(void)
{
    CHECK(dup2(987, 987) < 0 && errno == EBADF);
    CHECK(dup2(STDERR_FILENO, STDERR_FILENO) == STDERR_FILENO);
    CHECK(dup3(STDERR_FILENO, STDERR_FILENO, 0) < 0 && errno == EINVAL);
    CHECK(ppoll(NULL, 0, &(struct timespec){ -1, 0 }, NULL) < 0 && errno == EINVAL);
    CHECK(clock_nanosleep(CLOCK_THREAD_CPUTIME_ID, 0, &(struct timespec){ 0, 1 }, NULL) == EINVAL);
}

static void test_record_locks_belong_to_process(void)
{
    char path[] = "/tmp/epsim-lock-XXXXXX";
    const int first_fd = mkstemp(path), second_fd = open(path, O_RDWR);
    const int read_only_fd = open(path, O_RDONLY);
    struct flock lock = { .l_type = F_WRLCK };
    CHECK(first_fd >= 0 && second_fd >= 0 && read_only_fd >= 0 && unlink(path) == 0);
    CHECK(fcntl(first_fd, F_SETLK, &lock) == 0 && fcntl(second_fd, F_SETLK, &lock) == 0);
    CHECK(fcntl(read_only_fd, F_SETLK, &lock) < 0 && errno == EBADF);
    CHECK(fcntl(second_fd, F_OFD_SETLK, &lock) < 0 && errno == EAGAIN);
    CHECK(close(read_only_fd) == 0 && fcntl(second_fd, F_OFD_SETLK, &lock) == 0);
    CHECK(close(first_fd) == 0 && close(second_fd) == 0);
}

static void *check_inherited_state(void *unused)
{
    cpu_set_t cores;
    CHECK(sched_getaffinity(0, sizeof cores, &cores) == 0 && CPU_COUNT(&cores) == 1);
    CHECK(uselocale(0) == LC_GLOBAL_LOCALE);
    return unused;
}

static void test_thread_inheritance(void)
{
    cpu_set_t cores;
    pthread_t thread;
    CPU_ZERO(&cores);
    CPU_SET(sched_getcpu(), &cores);
    CHECK(sched_setaffinity(0, sizeof cores, &cores) == 0);
    const locale_t locale = newlocale(LC_ALL_MASK, "C", 0);
    uselocale(locale);
    pthread_create(&thread, NULL, check_inherited_state, NULL);
    pthread_join(thread, NULL);
    CHECK(uselocale(LC_GLOBAL_LOCALE) == locale);
#pragma omp parallel num_threads(2)
    check_inherited_state(NULL);
}

static void test_timer_descriptor(void)
{
    const int fd = timerfd_create(CLOCK_MONOTONIC, TFD_NONBLOCK);
    struct itimerspec setting = { .it_interval = { 0, 10000000 }, .it_value = { 0, 20000000 } };
    uint64_t count;
    const double start_s = get_time_s();
    CHECK(timerfd_settime(fd, 0, &setting, NULL) == 0);
    CHECK(poll(&(struct pollfd){ fd, POLLIN, 0 }, 1, -1) == 1);
    CHECK_ELAPSED(start_s, 0.02, 0.005);
    usleep(25000);
    CHECK(read(fd, &count, sizeof count) == sizeof count && count >= 3);
    CHECK(timerfd_gettime(fd, &setting) == 0 && setting.it_value.tv_nsec <= 10000000);
    while (read(fd, &count, sizeof count) < 0)
        CHECK(errno == EAGAIN);
    CHECK_ELAPSED(start_s, 0.05, 0.005);
    CHECK(fcntl(fd, F_SETFL, 0) == 0 && read(fd, &count, sizeof count) == sizeof count);
    CHECK_ELAPSED(start_s, 0.06, 0.005);
    CHECK(close(fd) == 0);
}

static char sent[LARGE_BYTES], received[LARGE_BYTES];

static void *send_and_close(void *fd)
{
    const struct iovec halves[] = { { sent, 7 }, { sent + 7, LARGE_BYTES - 7 } };
    CHECK(send(*(int *)fd, sent, LARGE_BYTES, 0) == LARGE_BYTES);
    CHECK(writev(*(int *)fd, halves, 2) == LARGE_BYTES);
    FILE *stream = fdopen(*(int *)fd, "w");
    usleep(1000);
    CHECK(stream && fprintf(stream, "%d\n", 42) == 3 && fclose(stream) == 0);
    return NULL;
}

static void test_socket_between_threads(void)
{
    int fds[2];
    char word[8];
    pthread_t sender;
    volatile size_t byte_count = LARGE_BYTES; /* selects __recv_chk() under _FORTIFY_SOURCE */
    for (int i = 0; i < LARGE_BYTES; i++)
        sent[i] = (char)(i % 251);
    CHECK(socketpair(AF_UNIX, SOCK_STREAM, 0, fds) == 0);
    pthread_create(&sender, NULL, send_and_close, &fds[1]);
    for (int i = 0; i < 2; i++) {
        memset(received, 0, sizeof received);
        CHECK(recv(fds[0], received, byte_count, MSG_WAITALL) == LARGE_BYTES);
        CHECK(memcmp(sent, received, LARGE_BYTES) == 0);
    }
    FILE *stream = fdopen(fds[0], "r");
    CHECK(stream && fileno(stream) == fds[0]);
    CHECK(fscanf(stream, "%7s ", word) == 1 && strcmp(word, "42") == 0 && feof(stream));
    CHECK(fclose(stream) == 0 && pthread_join(sender, NULL) == 0);
}

static void test_timeouts_take_time(void)
{
    int fds[2];
    struct timeval timeout = { 0, 10000 };
    CHECK(socketpair(AF_UNIX, SOCK_STREAM, 0, fds) == 0);
    CHECK(setsockopt(fds[0], SOL_SOCKET, SO_RCVTIMEO, &timeout, sizeof timeout) == 0);
    const double start_s = get_time_s();
    CHECK(recv(fds[0], received, 1, 0) < 0 && errno == EAGAIN);
    CHECK(poll(&(struct pollfd){ fds[0], POLLIN, 0 }, 1, 10) == 0);
    CHECK_ELAPSED(start_s, 0.02, 0.015);
    CHECK(close(fds[0]) == 0 && close(fds[1]) == 0);
}

int main(void)
{
    test_signal_mask_arguments();
    test_invalid_arguments();
    test_record_locks_belong_to_process();
    test_timer_descriptor();
    test_timeouts_take_time();
    test_socket_between_threads();
    test_thread_inheritance();
    finish_checks();
    return 0;
}
