/* Waits that are too long to simulate poll by poll, so each loop must be proved idle. */
// run: -n 2 --compute none
#include <mpi.h>
#include <omp.h>
#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>
#include <unistd.h>

#include "timing.h"

enum { WAIT_S = 1000, REQUEST_COUNT = 40 };

/* With SEPARATE_WRAPPER, the function is in another translation unit. */
#ifdef SEPARATE_WRAPPER
int test_request(MPI_Request *request);
#else
#include "poll_wrapper.h"
#endif

static MPI_Request requests[REQUEST_COUNT];
static struct {
    char name[1024];
    int done;
    unsigned is_enabled : 1;
    long poll_count;
} *progress;
static volatile int flag;
static atomic_int atomic_value;
static atomic_flag spin_lock = ATOMIC_FLAG_INIT;
static int plain_flag;
static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static double poll_s;

static void poll_through_wrapper(void)
{
    for (int i = 0; i < REQUEST_COUNT; i++)
        while (!test_request(&requests[i]))
            continue;
}

static void poll_through_pointer(void)
{
    int (*volatile test_function)(MPI_Request *) = test_request;
    for (int i = 0; i < REQUEST_COUNT; i++)
        while (!test_function(&requests[i]))
            continue;
}

static void poll_each_through_wrapper(void)
{
    for (int done_count = 0; done_count < REQUEST_COUNT;) {
        done_count = 0;
        for (int i = 0; i < REQUEST_COUNT; i++)
            done_count += test_request(&requests[i]);
    }
}

static void poll_with_flag_reset(void)
{
    progress->is_enabled = 1;
    do {
        progress->done = 0;
        MPI_Testall(REQUEST_COUNT, requests, &progress->done, MPI_STATUSES_IGNORE);
    } while (!progress->done && progress->is_enabled);
}

static void poll_with_testsome(void)
{
    int indices[REQUEST_COUNT];
    for (int remaining_count = REQUEST_COUNT, count; remaining_count > 0; remaining_count -= count)
        MPI_Testsome(REQUEST_COUNT, requests, &count, indices, MPI_STATUSES_IGNORE);
}

static void check_poll_count(long poll_count)
{
    CHECK(poll_count > 0.999 * WAIT_S / poll_s && poll_count < 1.001 * WAIT_S / poll_s);
}

static void poll_with_register_counter(void)
{
    long poll_count = 0;
    for (int done = 0; !done; poll_count++)
        MPI_Testall(REQUEST_COUNT, requests, &done, MPI_STATUSES_IGNORE);
    check_poll_count(poll_count);
}

static void poll_with_memory_counter(void)
{
    for (int done = 0; !done; progress->poll_count++)
        MPI_Testall(REQUEST_COUNT, requests, &done, MPI_STATUSES_IGNORE);
    check_poll_count(progress->poll_count);
}

static void poll_with_stored_time(void)
{
    const double deadline_s = get_time_s() + 2 * WAIT_S;
    int done = 0;
    // NOLINTNEXTLINE(bugprone-float-loop-counter): the loop carries the clock's reading
    for (double now_s = 0; !done && now_s < deadline_s; now_s = get_time_s())
        MPI_Testall(REQUEST_COUNT, requests, &done, MPI_STATUSES_IGNORE);
}

static void poll_with_exact_timeout(void)
{
    const double start_s = MPI_Wtime();
    for (int done = 0; !done && MPI_Wtime() - start_s < WAIT_S / 3.0;)
        MPI_Testall(REQUEST_COUNT, requests, &done, MPI_STATUSES_IGNORE);
    CHECK_ELAPSED(start_s, WAIT_S / 3.0, 1e-6);
    MPI_Waitall(REQUEST_COUNT, requests, MPI_STATUSES_IGNORE);
}

static void test_request_wait(int rank, void (*wait_for_requests)(void))
{
    MPI_Barrier(MPI_COMM_WORLD);
    const double start_s = get_time_s();
    for (int i = 0; i < REQUEST_COUNT; i++)
        if (rank == 0) {
            MPI_Irecv(NULL, 0, MPI_INT, 1, i, MPI_COMM_WORLD, &requests[i]);
        } else {
            sleep(i % 10 == 0 ? WAIT_S / (REQUEST_COUNT / 10) : 0);
            MPI_Send(NULL, 0, MPI_INT, 0, i, MPI_COMM_WORLD);
        }
    if (rank == 0) {
        wait_for_requests();
        CHECK_ELAPSED(start_s, WAIT_S, 1e-4);
    }
}

static void spin_on_compare_and_swap(void)
{
    for (int expected = 1; !atomic_compare_exchange_weak(&atomic_value, &expected, 1); expected = 1)
        continue;
}

static void spin_with_delay(void)
{
    while (!atomic_load(&atomic_value))
        for (int i = 0; i < 100; i++)
            __asm__ volatile("" ::: "memory");
}

static void spin_with_task_yield(void)
{
    while (!flag) {
#pragma omp taskyield
    }
}

static void spin_in_critical_section(void)
{
    for (int seen = 0; !seen;) {
#pragma omp critical
        seen = flag;
    }
}

/* The loop's header holds the lock that the writer needs. */
static void spin_holding_mutex(void)
{
    pthread_mutex_lock(&mutex);
    while (!plain_flag) {
        pthread_mutex_unlock(&mutex);
        sched_yield();
        pthread_mutex_lock(&mutex);
    }
    pthread_mutex_unlock(&mutex);
}

static void acquire_spin_lock(void)
{
    while (atomic_flag_test_and_set(&spin_lock))
        continue;
}

static void spin_holding_spin_lock(void)
{
    acquire_spin_lock();
    while (!plain_flag) {
        atomic_flag_clear(&spin_lock);
        acquire_spin_lock();
    }
    atomic_flag_clear(&spin_lock);
}

static void spin_on_try_lock(void)
{
    for (int seen = 0; !seen;)
        if (pthread_mutex_trylock(&mutex) == 0) {
            seen = plain_flag;
            pthread_mutex_unlock(&mutex);
        }
}

static void test_flag_wait(void (*wait_for_flag)(void))
{
    flag = plain_flag = atomic_value = 0;
    const double start_s = get_time_s();
#pragma omp parallel num_threads(4)
    if (omp_get_thread_num() != 1) {
        wait_for_flag();
        CHECK_ELAPSED(start_s, WAIT_S, 1e-4);
    } else {
        sleep(WAIT_S);
        pthread_mutex_lock(&mutex);
        acquire_spin_lock();
        flag = plain_flag = atomic_value = 1;
        atomic_flag_clear(&spin_lock);
        pthread_mutex_unlock(&mutex);
    }
}

/* The loop ends with the first sleep after the write, and has counted its sleeps. */
static void test_sleeping_wait(void)
{
    flag = 0;
    const double start_s = get_time_s();
#pragma omp parallel num_threads(2)
    if (omp_get_thread_num() == 0) {
        int sleep_count = 0;
        for (; !flag; sleep_count++)
            sleep(7);
        CHECK_ELAPSED(start_s, 7 * 143, 1e-4);
        CHECK(sleep_count == 143);
    } else {
        sleep(WAIT_S);
        flag = 1;
    }
}

/* One thread waits for the counter of another thread's idle loop. */
static void test_observed_counter(void)
{
    static volatile long heartbeat_count;
    flag = 0;
#pragma omp parallel num_threads(2)
    if (omp_get_thread_num() == 0) {
        while (!flag)
            heartbeat_count++;
    } else {
        while (heartbeat_count < 1000000000000)
            continue;
        flag = 1;
    }
    CHECK(heartbeat_count < 1010000000000);
}

int main(int argc, char **argv)
{
    int thread_level, rank, found;
    MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &thread_level);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    progress = calloc(1, sizeof *progress);
    poll_s = -MPI_Wtime();
    MPI_Iprobe(MPI_ANY_SOURCE, 0, MPI_COMM_SELF, &found, MPI_STATUS_IGNORE);
    poll_s += MPI_Wtime();

    test_request_wait(rank, poll_through_wrapper);
    test_request_wait(rank, poll_through_pointer);
    test_request_wait(rank, poll_each_through_wrapper);
    test_request_wait(rank, poll_with_flag_reset);
    test_request_wait(rank, poll_with_testsome);
    test_request_wait(rank, poll_with_register_counter);
    test_request_wait(rank, poll_with_memory_counter);
    test_request_wait(rank, poll_with_stored_time);
    test_request_wait(rank, poll_with_exact_timeout);
    test_flag_wait(spin_on_compare_and_swap);
    test_flag_wait(spin_with_delay);
    test_flag_wait(spin_with_task_yield);
    test_flag_wait(spin_in_critical_section);
    test_flag_wait(spin_holding_mutex);
    test_flag_wait(spin_holding_spin_lock);
    test_flag_wait(spin_on_try_lock);
    test_sleeping_wait();
    test_observed_counter();
    finish_checks();
    return MPI_Finalize();
}
