/* workloads NAME COUNT: runs the workload NAME with size COUNT and prints its duration in seconds.
 */
#include <mpi.h>
#include <omp.h>
#include <string.h>
#include <unistd.h>

#include "check.h"

static volatile double sink;

static void run_arithmetic(double x, long step_count)
{
    for (long i = 0; i < step_count; i++)
        x = x * 1.0000001 + 1;
    sink = x;
}

static void run_parallel_loop(long count)
{
#pragma omp parallel for
    for (int chunk = 0; chunk < 16; chunk++)
        run_arithmetic(chunk, count / 16);
}

static void run_work_queue(long count)
{
    static int next_index;
#pragma omp parallel
    while (__sync_fetch_and_add(&next_index, 1) < 160)
        run_arithmetic(1, count / 160);
}

/* Each thread waits for the next higher thread, which the host schedules later. */
static void run_pipeline(long count)
{
    enum { STAGE_COUNT = 40 };
    static volatile int completed_stages[64];
#pragma omp parallel
    for (int stage = 0, thread_index = omp_get_thread_num(), thread_count = omp_get_num_threads();
         stage < STAGE_COUNT; stage++) {
        while (thread_index + 1 < thread_count && completed_stages[thread_index + 1] <= stage)
            continue;
        run_arithmetic(1, count / STAGE_COUNT / thread_count);
        completed_stages[thread_index]++;
    }
}

static void pass_token(long count)
{
    static volatile long token;
#pragma omp parallel
    for (long next_index = omp_get_thread_num(), step = omp_get_num_threads(); next_index < count;
         next_index += step) {
        while (token != next_index)
            continue;
        token = next_index + 1;
    }
}

/* In each iteration, all other ranks poll for the 1 s that rank 0 sleeps. */
static void poll_barriers(long count)
{
    int rank;
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    for (long i = 0; i < count; i++) {
        MPI_Request request;
        if (rank == 0)
            sleep(1);
        MPI_Ibarrier(MPI_COMM_WORLD, &request);
        for (int done = 0; !done;)
            MPI_Test(&request, &done, MPI_STATUS_IGNORE);
    }
}

static const struct {
    const char *name;
    void (*run)(long count);
} workloads[] = { { "compute", run_parallel_loop },
                  { "queue", run_work_queue },
                  { "pipeline", run_pipeline },
                  { "token-ring", pass_token },
                  { "polling", poll_barriers } };

int main(int argc, char **argv)
{
    int thread_level, rank;
    size_t selected_index = 0;
    MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &thread_level);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    CHECK(argc == 3);
    while (strcmp(workloads[selected_index].name, argv[1]) != 0)
        CHECK(++selected_index < sizeof workloads / sizeof *workloads);
    const double start_s = MPI_Wtime();
    workloads[selected_index].run(strtol(argv[2], NULL, 10));
    if (rank == 0)
        printf("%.9f\n", MPI_Wtime() - start_s);
    return MPI_Finalize();
}
