/* Locks, flushes, atomic operations and request-based operations. */
// run: --compute none -n 4
// run: --compute none -n 5 --ppn 2
// run: -n 3 --ppn 1
#include "run_on_both_comms.h"

enum { ROUND_COUNT = 5, LONG_COUNT = 20000 };
enum { GUARDED_DISP, COUNTER_DISP, OWNER_DISP, FLAG_DISP, DATA_DISP };

static long fetch_value(MPI_Win win, int rank, int displacement)
{
    long value;
    MPI_Fetch_and_op(NULL, &value, MPI_LONG, rank, displacement, MPI_NO_OP, win);
    MPI_Win_flush(rank, win);
    return value;
}

/* The value is odd only while a writer holds the exclusive lock, so readers must see even values.
 */
static void test_exclusion(MPI_Comm comm, MPI_Win win, int size)
{
    for (int round = 0; round < ROUND_COUNT; round++) {
        MPI_Win_lock(MPI_LOCK_EXCLUSIVE, 0, 0, win);
        for (int step = 0; step < 2; step++) {
            const long value = fetch_value(win, 0, GUARDED_DISP) + 1;
            MPI_Put(&value, 1, MPI_LONG, 0, GUARDED_DISP, 1, MPI_LONG, win);
            MPI_Win_flush(0, win);
        }
        MPI_Win_unlock(0, win);
        MPI_Win_lock(MPI_LOCK_SHARED, 0, 0, win);
        CHECK(fetch_value(win, 0, GUARDED_DISP) % 2 == 0);
        MPI_Win_unlock(0, win);
        MPI_Win_lock_all(0, win);
        CHECK(fetch_value(win, 0, GUARDED_DISP) % 2 == 0);
        MPI_Win_unlock_all(win);
    }
    MPI_Barrier(comm);
    MPI_Win_lock_all(MPI_MODE_NOCHECK, win);
    CHECK(fetch_value(win, 0, GUARDED_DISP) == 2 * ROUND_COUNT * size);
    MPI_Win_unlock_all(win);
    MPI_Barrier(comm);
}

static void test_readers_do_not_starve_writer(MPI_Win win, int rank)
{
    const long one = 1;
    for (long seen = 0; !seen;) {
        MPI_Win_lock(rank == 1 ? MPI_LOCK_EXCLUSIVE : MPI_LOCK_SHARED, 0, 0, win);
        if (rank == 1)
            MPI_Accumulate(&one, 1, MPI_LONG, 0, GUARDED_DISP, 1, MPI_LONG, MPI_BOR, win);
        seen = fetch_value(win, 0, GUARDED_DISP) & 1;
        MPI_Win_unlock(0, win);
    }
}

static void test_atomics(MPI_Comm comm, MPI_Win win, int rank, int size)
{
    const long one = 1, no_owner = 0, own_id = rank + 1;
    long results[2];
    MPI_Fetch_and_op(&one, &results[0], MPI_LONG, 0, COUNTER_DISP, MPI_SUM, win);
    MPI_Compare_and_swap(&own_id, &no_owner, &results[1], MPI_LONG, 0, OWNER_DISP, win);
    MPI_Win_flush_local_all(win);
    results[1] = results[1] == no_owner;
    MPI_Allreduce(MPI_IN_PLACE, results, 2, MPI_LONG, MPI_SUM, comm);
    CHECK(results[0] == size * (size - 1) / 2 && results[1] == 1);
}

/* A short accumulate must not overtake a long one, and a completed request's buffer is reusable. */
static void test_order(MPI_Win win, int next)
{
    long *data = calloc(LONG_COUNT, sizeof *data), increment = 7, old_value;
    MPI_Request request;
    CHECK(data);
    for (int count = 2; count <= LONG_COUNT; count *= 100) {
        data[count - 1] = count;
        MPI_Raccumulate(data, count, MPI_LONG, next, DATA_DISP, count, MPI_LONG, MPI_REPLACE, win,
                        &request);
        MPI_Get_accumulate(&increment, 1, MPI_LONG, &old_value, 1, MPI_LONG, next,
                           DATA_DISP + count - 1, 1, MPI_LONG, MPI_SUM, win);
        MPI_Wait(&request, MPI_STATUS_IGNORE);
        data[count - 1] = -1;
        MPI_Win_flush(next, win);
        MPI_Rget(data, count, MPI_LONG, next, DATA_DISP, count, MPI_LONG, win, &request);
        MPI_Wait(&request, MPI_STATUS_IGNORE);
        CHECK(old_value == count && data[count - 1] == count + 7);
    }
    MPI_Rput(data, 1, MPI_LONG, MPI_PROC_NULL, 0, 1, MPI_LONG, win, &request);
    CHECK(MPI_Wait(&request, MPI_STATUS_IGNORE) == MPI_SUCCESS);
    free(data);
}

/* Passes a token around a ring. Each rank polls its own window with MPI_Win_sync or MPI_Win_flush.
 */
static void test_polling(MPI_Win win, const volatile long *window_base, int rank, int size)
{
    const long token = rank + 1;
    while (rank > 0 && window_base[FLAG_DISP] == 0)
        rank % 2 ? MPI_Win_sync(win) : MPI_Win_flush(rank, win);
    CHECK(rank == 0 || window_base[FLAG_DISP] == rank);
    MPI_Put(&token, 1, MPI_LONG, (rank + 1) % size, FLAG_DISP, 1, MPI_LONG, win);
    MPI_Win_flush_all(win);
}

static void run_tests(MPI_Comm comm, int rank, int size)
{
    long *window_base;
    MPI_Win win;
    MPI_Win_allocate((DATA_DISP + LONG_COUNT) * sizeof(long), sizeof(long), MPI_INFO_NULL, comm,
                     &window_base, &win);
    window_base[GUARDED_DISP] = window_base[COUNTER_DISP] = window_base[OWNER_DISP] =
        window_base[FLAG_DISP] = 0;
    MPI_Barrier(comm);
    test_exclusion(comm, win, size);
    test_readers_do_not_starve_writer(win, rank);
    MPI_Win_lock_all(0, win);
    test_atomics(comm, win, rank, size);
    test_order(win, (rank + 1) % size);
    test_polling(win, window_base, rank, size);
    MPI_Win_unlock_all(win);
    MPI_Win_free(&win);
    finish_checks();
}
