/* Threads that share a window: each flush completes the calling thread's operations, and
 * accumulates remain ordered when the threads use different contexts. */
// run: --compute none -n 2 --ppn 1 -t 4
// run: --compute none -n 2 --ppn 1 -t 4 -e 4
// run: --compute none -n 3 -t 4 -e 2
#include <mpi.h>
#include <omp.h>

#include "check.h"

enum { THREAD_COUNT = 4, ROUND_COUNT = 50, LONG_COUNT = 8000 };

static long window_memory[THREAD_COUNT + LONG_COUNT], data[LONG_COUNT];

static void check_put_get_rounds(MPI_Win win, int next, int displacement)
{
    for (long round = 1; round <= ROUND_COUNT; round++) {
        long fetched = -1;
        MPI_Put(&round, 1, MPI_LONG, next, displacement, 1, MPI_LONG, win);
        MPI_Win_flush(next, win);
        MPI_Get(&fetched, 1, MPI_LONG, next, displacement, 1, MPI_LONG, win);
        MPI_Win_flush_local_all(win);
        CHECK(fetched == round);
    }
}

int main(int argc, char **argv)
{
    int thread_level, rank, size;
    long last_value = 7;
    MPI_Win win;
    MPI_Init_thread(&argc, &argv, MPI_THREAD_MULTIPLE, &thread_level);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    const int next = (rank + 1) % size;
    MPI_Win_create(window_memory, sizeof window_memory, sizeof(long), MPI_INFO_NULL, MPI_COMM_WORLD,
                   &win);
    MPI_Win_lock_all(0, win);
#pragma omp parallel num_threads(THREAD_COUNT)
    {
        const int thread_index = omp_get_thread_num();
        check_put_get_rounds(win, next, thread_index);
        if (thread_index == 0)
            MPI_Accumulate(data, LONG_COUNT, MPI_LONG, next, THREAD_COUNT, LONG_COUNT, MPI_LONG,
                           MPI_REPLACE, win);
#pragma omp barrier
        if (thread_index == 1)
            MPI_Accumulate(&last_value, 1, MPI_LONG, next, THREAD_COUNT, 1, MPI_LONG, MPI_REPLACE,
                           win);
    }
    MPI_Win_unlock_all(win);
    MPI_Win_free(&win);
    CHECK(window_memory[THREAD_COUNT] == last_value);
    finish_checks();
    return MPI_Finalize();
}
