/* Scenarios for test_rma.py, selected by argv[1]. Rank 0 prints any measured times. */
#include <mpi.h>
#include <string.h>
#include <unistd.h>

#include "check.h"

enum { WINDOW_BYTES = 1 << 24, REPEAT_COUNT = 100 };

static int rank;
static char *window_base;
static MPI_Win win;

static void print_mean_time(int use_get, int size_bytes)
{
    const double start_s = MPI_Wtime();
    for (int i = 0; i < REPEAT_COUNT; i++) {
        if (use_get)
            MPI_Get(window_base, size_bytes, MPI_BYTE, 1, 0, size_bytes, MPI_BYTE, win);
        else
            MPI_Put(window_base, size_bytes, MPI_BYTE, 1, 0, size_bytes, MPI_BYTE, win);
        MPI_Win_flush(1, win);
    }
    printf("%.12f\n", (MPI_Wtime() - start_s) / REPEAT_COUNT);
}

/* The target is outside MPI during all transfers. */
static void time_transfers(int size_bytes)
{
    if (rank != 0) {
        sleep(10);
        return;
    }
    MPI_Win_lock(MPI_LOCK_SHARED, 1, 0, win);
    print_mean_time(0, size_bytes);
    print_mean_time(1, size_bytes);
    MPI_Win_unlock(1, win);
}

static void lock_in_opposite_order(void)
{
    MPI_Win_lock(MPI_LOCK_EXCLUSIVE, rank, 0, win);
    MPI_Barrier(MPI_COMM_WORLD);
    MPI_Win_lock(MPI_LOCK_EXCLUSIVE, 1 - rank, 0, win);
}

static void poll_unchanged_window(void)
{
    MPI_Win_lock_all(0, win);
    while (*(volatile char *)window_base == 0)
        MPI_Win_sync(win);
}

/* Rank 0 spins on a lock word at rank 1, which first sleeps for `release_s` or, if that is 0, never
 * releases the lock. */
static void spin_on_remote_lock(int release_s)
{
    char is_locked = 1;
    *window_base = 1;
    MPI_Barrier(MPI_COMM_WORLD);
    MPI_Win_lock_all(0, win);
    while (rank == 0 && is_locked) {
        MPI_Fetch_and_op(&(char){ 1 }, &is_locked, MPI_CHAR, 1, 0, MPI_REPLACE, win);
        MPI_Win_flush(1, win);
    }
    if (rank == 1 && release_s) {
        sleep(release_s);
        *window_base = 0;
    }
    MPI_Win_unlock_all(win);
}

/* Rank 1 computes and then stores a flag, which rank 0 polls. Each prints its time. */
static void poll_stored_flag(int is_volatile)
{
    char flag = 0;
    MPI_Win_lock_all(0, win);
    const double start_s = MPI_Wtime();
    while (rank == 0 && !flag) {
        MPI_Get(&flag, 1, MPI_CHAR, 1, 0, 1, MPI_CHAR, win);
        MPI_Win_flush(1, win);
    }
    double value = start_s;
    for (int i = 0; rank == 1 && i < 30000000; i++)
        value = value * 0.5 + 1;
    if (is_volatile)
        *(volatile char *)window_base = (char)(value > 0);
    else
        *window_base = (char)(value > 0);
    MPI_Win_sync(win);
    printf("%g\n", MPI_Wtime() - start_s);
    MPI_Win_unlock_all(win);
}

static void put_out_of_range(void)
{
    MPI_Win_fence(0, win);
    if (rank == 1)
        MPI_Put(window_base, 8, MPI_BYTE, 0, WINDOW_BYTES - 4, 8, MPI_BYTE, win); /* fatal */
    MPI_Win_fence(0, win);
}

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Win_allocate(WINDOW_BYTES, 1, MPI_INFO_NULL, MPI_COMM_WORLD, &window_base, &win);
    if (strcmp(argv[1], "time") == 0)
        time_transfers(atoi(argv[2]));
    else if (strcmp(argv[1], "lock-cycle") == 0)
        lock_in_opposite_order();
    else if (strcmp(argv[1], "poll") == 0)
        poll_unchanged_window();
    else if (strcmp(argv[1], "spin-lock") == 0)
        spin_on_remote_lock(atoi(argv[2]));
    else if (strcmp(argv[1], "stored-flag") == 0)
        poll_stored_flag(strcmp(argv[2], "volatile") == 0);
    else if (strcmp(argv[1], "overrun") == 0)
        put_out_of_range();
    MPI_Win_free(&win);
    return MPI_Finalize();
}
