/* infinite_loops MODE: runs a wait loop that never terminates, or a finite loop that resembles one.
 */
#include <mpi.h>
#include <omp.h>
#include <pthread.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

static volatile int flag;
static volatile unsigned long sink;

static int probe_message(void)
{
    int found;
    MPI_Iprobe(MPI_ANY_SOURCE, 7, MPI_COMM_WORLD, &found, MPI_STATUS_IGNORE);
    return found;
}

static void lock_in_opposite_order(void)
{
    static pthread_mutex_t locks[2] = { PTHREAD_MUTEX_INITIALIZER, PTHREAD_MUTEX_INITIALIZER };
#pragma omp parallel num_threads(2)
    {
        pthread_mutex_lock(&locks[omp_get_thread_num()]);
#pragma omp barrier
        pthread_mutex_lock(&locks[1 - omp_get_thread_num()]);
    }
}

/* Runs long loops with little state. The threads print the order in which they finish. */
static void run_long_loops(void)
{
#pragma omp parallel num_threads(2)
    {
        const double deadline_s = omp_get_wtime() + 1e-3;
        if (omp_get_thread_num() == 0) {
            for (sink = 0; sink < 600000000; sink++)
                continue;
            unsigned long x = 1;
            for (int i = 0; i < 100000000; i++)
                x = x * 6364136223846793005 + 1;
            sink = x;
        } else {
            usleep(1000);
        }
        printf("thread %d is %s\n", omp_get_thread_num(),
               omp_get_wtime() < deadline_s ? "early" : "late");
    }
}

static void compute_until_stopped(void)
{
#pragma omp parallel num_threads(2)
    if (omp_get_thread_num() == 0) {
        while (!flag)
            sink = sink * 6364136223846793005 + 1;
    } else {
        usleep(1000);
        flag = 1;
    }
}

int main(int argc, char **argv)
{
    int thread_level;
    MPI_Init_thread(&argc, &argv, MPI_THREAD_MULTIPLE, &thread_level);
    const char *mode = argv[1];
    if (strcmp(mode, "probe") == 0)
        while (!probe_message())
            continue;
    if (strcmp(mode, "sleep") == 0)
        while (!probe_message())
            usleep(100);
    if (strcmp(mode, "clock") == 0)
        while (!probe_message() && MPI_Wtime() >= 0)
            continue;
    if (strcmp(mode, "count") == 0)
        while (!probe_message())
            sink++;
    if (strcmp(mode, "spin") == 0) {
#pragma omp parallel num_threads(3)
        while (!flag)
            continue;
    }
    if (strcmp(mode, "atomic") == 0) {
#pragma omp parallel num_threads(3)
        while (!__atomic_load_n(&flag, __ATOMIC_RELAXED))
            continue;
    }
    if (strcmp(mode, "locks") == 0)
        lock_in_opposite_order();
    if (strcmp(mode, "limit") == 0)
        for (int i = 0; i < 100000 && !probe_message(); i++)
            continue;
    if (strcmp(mode, "compute") == 0)
        run_long_loops();
    if (strcmp(mode, "stopped") == 0)
        compute_until_stopped();
    return MPI_Finalize();
}
