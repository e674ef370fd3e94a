/* Invalid arguments and invalid synchronization raise the standard's error classes and leave the
 * window unchanged. */
// run: --compute none -n 2 --ppn 1
#include "run_on_both_comms.h"

static void test_invalid_arguments(MPI_Win win, int size)
{
    int data[4] = { 1, 1, 1, 1 };
    float real = 1;
    CHECK_ERROR(MPI_ERR_RANK, MPI_Put(data, 1, MPI_INT, size, 0, 1, MPI_INT, win));
    CHECK_ERROR(MPI_ERR_DISP, MPI_Put(data, 1, MPI_INT, 0, -1, 1, MPI_INT, win));
    CHECK_ERROR(MPI_ERR_RMA_RANGE, MPI_Put(data, 2, MPI_INT, 0, 1, 2, MPI_INT, win));
    CHECK_ERROR(MPI_ERR_RMA_RANGE,
                MPI_Get(data, 1, MPI_INT, 0, INTPTR_MAX / 2 + 1, 1, MPI_INT, win));
    CHECK_ERROR(MPI_ERR_TRUNCATE, MPI_Get(data, 1, MPI_INT, 0, 0, 2, MPI_INT, win));
    CHECK_ERROR(MPI_ERR_COUNT, MPI_Put(data, 1, MPI_INT, 0, 0, -1, MPI_INT, win));
    CHECK_ERROR(MPI_ERR_TYPE, MPI_Accumulate(&real, 1, MPI_FLOAT, 0, 0, 1, MPI_INT, MPI_SUM, win));
    CHECK_ERROR(MPI_ERR_OP, MPI_Accumulate(data, 1, MPI_INT, 0, 0, 1, MPI_INT, MPI_NO_OP, win));
    CHECK_ERROR(MPI_ERR_TYPE, MPI_Compare_and_swap(&real, &real, data, MPI_FLOAT, 0, 0, win));
    CHECK_ERROR(MPI_ERR_RMA_FLAVOR, MPI_Win_attach(win, data, sizeof data));
}

static void test_invalid_epochs(MPI_Win win, int size)
{
    const int one = 1;
    CHECK_ERROR(MPI_ERR_RMA_SYNC, MPI_Put(&one, 1, MPI_INT, 0, 0, 1, MPI_INT, win));
    CHECK_ERROR(MPI_ERR_RMA_SYNC, MPI_Win_unlock(0, win));
    CHECK_ERROR(MPI_ERR_RMA_SYNC, MPI_Win_flush_all(win));
    CHECK_ERROR(MPI_ERR_RMA_SYNC, MPI_Win_complete(win));
    CHECK_ERROR(MPI_ERR_RMA_SYNC, MPI_Win_wait(win));
    CHECK_ERROR(MPI_ERR_LOCKTYPE, MPI_Win_lock(0, 0, 0, win));
    CHECK_ERROR(MPI_ERR_ASSERT, MPI_Win_fence(1, win));

    MPI_Win_lock(MPI_LOCK_SHARED, 0, 0, win);
    CHECK_ERROR(MPI_ERR_RMA_SYNC, MPI_Put(&one, 1, MPI_INT, 1, 0, 1, MPI_INT, win));
    CHECK_ERROR(MPI_ERR_RMA_SYNC, MPI_Win_lock(MPI_LOCK_SHARED, 0, 0, win));
    CHECK_ERROR(MPI_ERR_RMA_SYNC, MPI_Win_lock_all(0, win));
    CHECK_ERROR(MPI_ERR_RMA_SYNC, MPI_Win_fence(0, win));
    CHECK_ERROR(MPI_ERR_RMA_SYNC, MPI_Win_free(&win));
    test_invalid_arguments(win, size);
    CHECK(MPI_Win_unlock(0, win) == MPI_SUCCESS);
}

static void run_tests(MPI_Comm comm, int rank, int size)
{
    int cells[2] = { 0, 0 };
    void *base;
    MPI_Win win;
    MPI_Comm_set_errhandler(comm, MPI_ERRORS_RETURN);
    CHECK_ERROR(MPI_ERR_SIZE, MPI_Win_create(cells, -1, 1, MPI_INFO_NULL, comm, &win));
    CHECK_ERROR(MPI_ERR_DISP, MPI_Win_create(cells, 8, 0, MPI_INFO_NULL, comm, &win));
    CHECK_ERROR(MPI_ERR_RMA_SHARED,
                MPI_Win_allocate_shared(8, 1, MPI_INFO_NULL, comm, &base, &win));
    CHECK_ERROR(MPI_ERR_NO_MEM,
                MPI_Win_allocate(rank ? 8 : INTPTR_MAX / 2, 1, MPI_INFO_NULL, comm, &base, &win));
    CHECK_ERROR(MPI_ERR_BASE, MPI_Free_mem(cells));

    MPI_Win_create(cells, sizeof cells, sizeof(int), MPI_INFO_NULL, comm, &win);
    MPI_Win_set_errhandler(win, MPI_ERRORS_RETURN);
    test_invalid_epochs(win, size);
    MPI_Win stale = win;
    MPI_Win_free(&win);
    CHECK_ERROR(MPI_ERR_WIN, MPI_Win_fence(0, stale));
    CHECK(cells[0] == 0 && cells[1] == 0);
    finish_checks();
}
