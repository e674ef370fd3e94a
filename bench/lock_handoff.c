/* Measures what sharing a context costs in a real MPI library, for mpi/lock-handoff. Run it as
 * one process on two idle cores: a library that yields the core would wait for other programs.
 *
 * Threads send short messages to their own rank: one thread, two alternately, and two concurrently.
 */
#include <mpi.h>
#include <omp.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>

enum { TRIALS = 101, MESSAGES = 2000 };

static _Alignas(128) atomic_int active_thread;

static void send_to_self(void)
{
    const int tag = omp_get_thread_num();
    double sent = 0, received;
    MPI_Request requests[2];
    MPI_Irecv(&received, 1, MPI_DOUBLE, 0, tag, MPI_COMM_WORLD, &requests[0]);
    MPI_Isend(&sent, 1, MPI_DOUBLE, 0, tag, MPI_COMM_WORLD, &requests[1]);
    MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
}

static void pass_token(void)
{
    while (active_thread != omp_get_thread_num())
        continue;
    active_thread = 1 - omp_get_thread_num();
}

static void send_alternately(void)
{
    while (active_thread != omp_get_thread_num())
        continue;
    send_to_self();
    pass_token();
}

static int compare_doubles(const void *a, const void *b)
{
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

static double measure_median_ns(void (*step)(void), int threads)
{
    double times[TRIALS];
    for (int trial = 0; trial < TRIALS; trial++) {
        const double start = MPI_Wtime();
#pragma omp parallel for num_threads(threads)
        for (int i = 0; i < MESSAGES; i++)
            step();
        times[trial] = (MPI_Wtime() - start) * 1e9 / MESSAGES;
    }
    qsort(times, TRIALS, sizeof *times, compare_doubles);
    return times[TRIALS / 2];
}

int main(int argc, char **argv)
{
    int level;
    MPI_Init_thread(&argc, &argv, MPI_THREAD_MULTIPLE, &level);
    const double single_ns = measure_median_ns(send_to_self, 1),
                 concurrent_ns = measure_median_ns(send_to_self, 2);
    const double alternating_ns =
        measure_median_ns(send_alternately, 2) - measure_median_ns(pass_token, 2);
    printf("ns per message: %.0f single, %.0f alternating, %.0f concurrent\n", single_ns,
           alternating_ns, concurrent_ns);
    printf("ns per hand-off: %.0f alternating, %.0f concurrent\n", alternating_ns - single_ns,
           concurrent_ns - single_ns);
    return MPI_Finalize();
}
