// run: -n 64 --compute none
// run: -n 64 --ppn 1 --compute none
#include <mpi.h>
#include <pthread.h>
#include <unistd.h>

#include "timing.h"

enum { WAIT_S = 5, REQUEST_COUNT = 6 };

static MPI_Request requests[REQUEST_COUNT];
static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static volatile int stop_requested;
static int poll_count, **remaining_work;
static double poll_s;

static int probe_message(void)
{
    int found;
    MPI_Iprobe(MPI_ANY_SOURCE, REQUEST_COUNT, MPI_COMM_WORLD, &found, MPI_STATUS_IGNORE);
    return found;
}

static void poll_with_testall(void)
{
    for (int done = 0; !done;)
        MPI_Testall(REQUEST_COUNT, requests, &done, MPI_STATUSES_IGNORE);
}

static void poll_each_request(void)
{
    for (int pending_count = REQUEST_COUNT; pending_count > 0;) {
        pending_count = 0;
        for (int i = 0, done; i < REQUEST_COUNT; i++) {
            MPI_Test(&requests[i], &done, MPI_STATUS_IGNORE);
            pending_count += !done;
        }
    }
}

static void poll_with_timeout(void)
{
    const double start_s = MPI_Wtime();
    for (int done = 0; !done && MPI_Wtime() - start_s < 10 * WAIT_S;)
        MPI_Testall(REQUEST_COUNT, requests, &done, MPI_STATUSES_IGNORE);
}

static void poll_with_counter(void)
{
    for (int done = 0; !done; poll_count++)
        MPI_Testall(REQUEST_COUNT, requests, &done, MPI_STATUSES_IGNORE);
}

static void poll_under_lock(void)
{
    for (int done = 0; !done;) {
        pthread_mutex_lock(&mutex);
        MPI_Testall(REQUEST_COUNT, requests, &done, MPI_STATUSES_IGNORE);
        pthread_mutex_unlock(&mutex);
    }
}

static void test_wait(int rank, void (*wait_for_requests)(void))
{
    MPI_Barrier(MPI_COMM_WORLD);
    const double start_s = get_time_s();
    for (int i = 0; i < REQUEST_COUNT; i++)
        if (rank == 0) {
            MPI_Irecv(NULL, 0, MPI_INT, 1, i, MPI_COMM_WORLD, &requests[i]);
        } else if (rank == 1) {
            sleep(i == 0 ? 0 : WAIT_S / (REQUEST_COUNT - 1));
            MPI_Send(NULL, 0, MPI_INT, 0, i, MPI_COMM_WORLD);
        }
    if (rank == 0) {
        wait_for_requests();
        CHECK_ELAPSED(start_s, WAIT_S, 1e-4);
    }
}

/* The remaining count is on the heap, so progress changes neither the registers nor the stack. */
__attribute__((noinline)) static int consume_work_item(void)
{
    return --**remaining_work >= 0;
}

/* The other ranks are sleeping, so a polling thread that parked would resume far too late. */
static void test_finite_polling_loops(void)
{
    enum { POLL_LIMIT = 100000 };
    double start_s = get_time_s();
    for (int i = 0; i < POLL_LIMIT; i++)
        probe_message();
    CHECK_ELAPSED(start_s, POLL_LIMIT * poll_s, 1e-6);

    start_s = get_time_s();
    for (poll_count = 0; poll_count < POLL_LIMIT; poll_count++)
        probe_message();
    CHECK_ELAPSED(start_s, POLL_LIMIT * poll_s, 1e-6);

    remaining_work = malloc(sizeof *remaining_work);
    *remaining_work = malloc(sizeof **remaining_work);
    **remaining_work = POLL_LIMIT;
    start_s = get_time_s();
    while (consume_work_item())
        probe_message();
    CHECK_ELAPSED(start_s, POLL_LIMIT * poll_s, 1e-6);

    start_s = MPI_Wtime();
    while (!probe_message() && MPI_Wtime() < start_s + 3)
        continue;
    CHECK(MPI_Wtime() < start_s + 3.02);
}

static void test_clock_polling(void)
{
    const double start_s = get_time_s();
    for (int i = 0; i < 20; i++) {
        const double deadline_s = MPI_Wtime() + (i == 0 ? 1 : 0.001);
        while (MPI_Wtime() < deadline_s)
            continue;
    }
    CHECK_ELAPSED(start_s, 1.019, 0.03);
}

static void *poll_until_stopped(void *unused)
{
    while (!stop_requested)
        probe_message();
    return unused;
}

static void test_polling_stopped_by_thread(void)
{
    pthread_t thread;
    const double start_s = get_time_s();
    pthread_create(&thread, NULL, poll_until_stopped, NULL);
    sleep(2);
    stop_requested = 1;
    pthread_join(thread, NULL);
    CHECK_ELAPSED(start_s, 2, 1e-4);
}

int main(int argc, char **argv)
{
    int thread_level, rank;
    MPI_Init_thread(&argc, &argv, MPI_THREAD_MULTIPLE, &thread_level);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    test_wait(rank, poll_with_testall);
    test_wait(rank, poll_each_request);
    test_wait(rank, poll_with_timeout);
    test_wait(rank, poll_with_counter);
    test_wait(rank, poll_under_lock);
    if (rank == 0) {
        poll_s = -MPI_Wtime();
        probe_message();
        poll_s += MPI_Wtime();
        test_finite_polling_loops();
        test_clock_polling();
        test_polling_stopped_by_thread();
    } else {
        sleep(1000);
    }
    finish_checks();
    return MPI_Finalize();
}
