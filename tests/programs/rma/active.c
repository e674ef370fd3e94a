/* Fences and post/start epochs, with short, long and strided data. */
// run: --compute none -n 4
// run: --compute none -n 5 --ppn 2
// run: --compute none -n 3 --ppn 1 --network flow
#include "run_on_both_comms.h"

enum { MAX_COUNT = 30000 };

static void test_fence(MPI_Win win, int *window_base, int rank, int size, int count)
{
    const int next = (rank + 1) % size, previous = (rank + size - 1) % size;
    int *data = calloc(count, sizeof *data);
    CHECK(data);
    for (int i = 0; i < count; i++)
        data[i] = rank + i;
    MPI_Win_fence(MPI_MODE_NOPRECEDE, win);
    MPI_Put(data, count, MPI_INT, next, 0, count, MPI_INT, win);
    MPI_Win_fence(0, win);
    for (int i = 0; i < count; i++)
        CHECK(window_base[i] == previous + i);
    MPI_Win_fence(0, win);
    MPI_Accumulate(data, count, MPI_INT, 0, 0, count, MPI_INT, MPI_SUM, win);
    MPI_Win_fence(0, win);
    MPI_Get(data, count, MPI_INT, 0, 0, count, MPI_INT, win);
    MPI_Win_fence(MPI_MODE_NOSUCCEED, win);
    for (int i = 0; i < count; i++)
        CHECK(data[i] == size - 1 + i + size * (size - 1) / 2 + size * i);
    free(data);
}

static void test_strided(MPI_Win win, int *window_base, int rank, int size)
{
    MPI_Datatype strided_type;
    MPI_Type_vector(3, 1, 3, MPI_INT, &strided_type);
    MPI_Type_commit(&strided_type);
    const int data[] = { 1, 2, 3 };
    for (int i = 0; i < 8; i++)
        window_base[i] = 10;
    MPI_Win_fence(0, win);
    MPI_Accumulate(data, 3, MPI_INT, (rank + 1) % size, 1, 1, strided_type, MPI_PROD, win);
    MPI_Type_free(&strided_type);
    MPI_Win_fence(MPI_MODE_NOSUCCEED, win);
    for (int i = 0; i < 8; i++)
        CHECK(window_base[i] == (i % 3 == 1 ? 10 * data[i / 3] : 10));
}

static void test_post_and_start(MPI_Win win, int *window_base, int rank, int size)
{
    const int next = (rank + 1) % size, previous = (rank + size - 1) % size;
    MPI_Group window_group, origin_group, target_group;
    MPI_Win_get_group(win, &window_group);
    MPI_Group_incl(window_group, 1, &previous, &origin_group);
    MPI_Group_incl(window_group, 1, &next, &target_group);
    for (int round = 0; round < 6; round++) {
        const int value = 100 * round + rank;
        *window_base = -1;
        MPI_Win_post(origin_group, 0, win);
        MPI_Win_start(target_group, 0, win);
        MPI_Put(&value, 1, MPI_INT, next, 0, 1, MPI_INT, win);
        MPI_Win_complete(win);
        if (round % 2)
            MPI_Win_wait(win);
        for (int done = round % 2; !done;)
            MPI_Win_test(win, &done);
        CHECK(*window_base == 100 * round + previous);
    }
    MPI_Group_free(&window_group);
    MPI_Group_free(&origin_group);
    MPI_Group_free(&target_group);
}

static void run_tests(MPI_Comm comm, int rank, int size)
{
    int *window_base;
    MPI_Win win;
    MPI_Alloc_mem(MAX_COUNT * sizeof(int), MPI_INFO_NULL, &window_base);
    MPI_Win_create(window_base, MAX_COUNT * sizeof(int), sizeof(int), MPI_INFO_NULL, comm, &win);
    for (int count = 3; count <= MAX_COUNT; count *= 100)
        test_fence(win, window_base, rank, size, count);
    test_strided(win, window_base, rank, size);
    test_post_and_start(win, window_base, rank, size);
    MPI_Win_free(&win);
    CHECK(win == MPI_WIN_NULL);
    MPI_Free_mem(window_base);
    finish_checks();
}
