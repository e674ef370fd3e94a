/* Every clock and sleep function uses simulated time, which starts at a fixed date. */
// run: -n 2 --compute none
#define _GNU_SOURCE
#include <errno.h>
#include <math.h>
#include <mpi.h>
#include <poll.h>
#include <sys/resource.h>
#include <sys/time.h>
#include <sys/times.h>
#include <time.h>
#include <unistd.h>

#include "check.h"

static const time_t year_2000_s = 946684800;

static double read_clock_s(clockid_t clock)
{
    struct timespec now;
    CHECK(clock_gettime(clock, &now) == 0);
    return (double)now.tv_sec + now.tv_nsec / 1e9;
}

static void check_all_clocks(double expected_s)
{
    struct timeval time_of_day;
    struct timespec utc;
    gettimeofday(&time_of_day, NULL);
    timespec_get(&utc, TIME_UTC);
    CHECK(fabs(read_clock_s(CLOCK_MONOTONIC) - expected_s) < 1e-3);
    CHECK(fabs(read_clock_s(CLOCK_REALTIME) - year_2000_s - expected_s) < 1e-3);
    CHECK(fabs(time_of_day.tv_sec - year_2000_s + time_of_day.tv_usec / 1e6 - expected_s) < 1e-3);
    CHECK(time(NULL) == year_2000_s + (time_t)expected_s && utc.tv_sec == time(NULL));
    CHECK(times(NULL) == (clock_t)(expected_s * sysconf(_SC_CLK_TCK)));
}

static void test_sleeps(void)
{
    check_all_clocks(0);
    sleep(1000);
    usleep(1500000);
    nanosleep(&(struct timespec){ 2, 250000000 }, NULL);
    check_all_clocks(1003.75);
    clock_nanosleep(CLOCK_REALTIME, TIMER_ABSTIME, &(struct timespec){ year_2000_s + 2000, 0 },
                    NULL);
    poll(NULL, 0, 500);
    select(0, NULL, NULL, NULL, &(struct timeval){ 1, 0 });
    check_all_clocks(2001.5);
    CHECK(nanosleep(&(struct timespec){ 0, -1 }, NULL) == -1 && errno == EINVAL);
    CHECK(clock() < CLOCKS_PER_SEC / 1000);
}

/* Time that a thread waits in MPI counts as CPU time. */
static void test_processor_time(void)
{
    int rank;
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    sleep(3 * rank);
    MPI_Barrier(MPI_COMM_WORLD);

    const int busy_s = rank == 0 ? 3 : 0;
    struct rusage usage;
    getrusage(RUSAGE_SELF, &usage);
    CHECK(lround((double)clock() / CLOCKS_PER_SEC) == busy_s);
    CHECK(lround(read_clock_s(CLOCK_THREAD_CPUTIME_ID)) == busy_s);
    CHECK(lround(usage.ru_utime.tv_sec + usage.ru_utime.tv_usec / 1e6) == busy_s);

    const long before_kib = usage.ru_maxrss;
    void *volatile block = malloc(64 << 20);
    getrusage(RUSAGE_SELF, &usage);
    CHECK(labs(usage.ru_maxrss - before_kib - (64 << 10)) < 1024);
    free(block);

    const clock_t end_ticks = clock() + CLOCKS_PER_SEC / 10;
    while (clock() < end_ticks)
        continue;
}

/* The times are invalid, so that the host would also reject the calls, with a different errno. */
static void test_clocks_cannot_be_set(void)
{
    CHECK(clock_settime(CLOCK_MONOTONIC, &(struct timespec){ -1, -1 }) < 0 && errno == EPERM);
    CHECK(settimeofday(&(struct timeval){ -1, -1 }, NULL) < 0 && errno == EPERM);
}

int main(int argc, char **argv)
{
    test_sleeps();
    test_clocks_cannot_be_set();
    alarm(100);
    MPI_Init(&argc, &argv);
    test_processor_time();
    CHECK(labs(alarm(50) - 97L) <= 1);
    finish_checks();
    return MPI_Finalize();
}
