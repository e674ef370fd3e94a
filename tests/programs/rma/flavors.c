/* Shared and dynamic windows, names and hints. */
// run: --compute none -n 4
// run: --compute none -n 5 --ppn 3
#include <string.h>

#include "run_on_both_comms.h"

static void test_shared(MPI_Comm comm)
{
    MPI_Comm node_comm;
    MPI_Win win;
    MPI_Aint size_bytes;
    int rank, size, disp_unit, *own_base, *first_base;
    MPI_Comm_split_type(comm, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &node_comm);
    MPI_Comm_rank(node_comm, &rank);
    MPI_Comm_size(node_comm, &size);
    MPI_Win_allocate_shared(rank ? sizeof(int) : 0, sizeof(int), MPI_INFO_NULL, node_comm,
                            &own_base, &win);
    MPI_Win_shared_query(win, MPI_PROC_NULL, &size_bytes, &disp_unit, &first_base);
    CHECK(size_bytes == sizeof(int) && disp_unit == sizeof(int) &&
          (rank == 0 || own_base == first_base + rank - 1));

    MPI_Win_lock_all(MPI_MODE_NOCHECK, win);
    if (rank > 0)
        *own_base = 0;
    MPI_Win_sync(win);
    MPI_Barrier(node_comm);
    /* Each rank polls the next higher rank's element with ordinary loads. */
    while (rank + 1 < size && ((volatile int *)first_base)[rank] == 0)
        MPI_Win_sync(win);
    for (int higher_rank = rank + 1; higher_rank < size; higher_rank++)
        CHECK(first_base[higher_rank - 1] == higher_rank);
    if (rank > 0)
        *own_base = rank;
    MPI_Win_unlock_all(win);
    MPI_Win_free(&win);
    MPI_Comm_free(&node_comm);
}

static void test_dynamic(MPI_Comm comm, int rank, int size)
{
    const int next = (rank + 1) % size, previous = (rank + size - 1) % size;
    int cells[3] = { -1, -1, -1 };
    MPI_Aint local_address, remote_address;
    MPI_Win win;
    MPI_Win_create_dynamic(MPI_INFO_NULL, comm, &win);
    MPI_Win_attach(win, &cells[2], sizeof(int));
    MPI_Win_attach(win, &cells[0], sizeof(int));
    MPI_Get_address(cells, &local_address);
    MPI_Sendrecv(&local_address, 1, MPI_AINT, previous, 0, &remote_address, 1, MPI_AINT, next, 0,
                 comm, MPI_STATUS_IGNORE);
    MPI_Win_fence(0, win);
    MPI_Put(&rank, 1, MPI_INT, next, remote_address + 2 * sizeof(int), 1, MPI_INT, win);
#ifdef EPSIM
    MPI_Win_set_errhandler(win, MPI_ERRORS_RETURN);
    CHECK_ERROR(MPI_ERR_RMA_RANGE,
                MPI_Put(&rank, 1, MPI_INT, next, remote_address + sizeof(int), 1, MPI_INT, win));
    CHECK_ERROR(MPI_ERR_RMA_ATTACH, MPI_Win_attach(win, &cells[1], 2 * sizeof(int)));
    CHECK_ERROR(MPI_ERR_BASE, MPI_Win_detach(win, &cells[1]));
#endif
    MPI_Win_fence(0, win);
    CHECK(cells[0] == -1 && cells[1] == -1 && cells[2] == previous);
    MPI_Win_detach(win, &cells[0]);
    MPI_Win_detach(win, &cells[2]);
    MPI_Win_free(&win);
}

static void test_name_and_hints(MPI_Comm comm)
{
    MPI_Info info;
    MPI_Win win;
    void *base;
    char text[MPI_MAX_OBJECT_NAME];
    int length = sizeof text, flag;
    MPI_Info_create(&info);
    MPI_Info_set(info, "no_locks", "true");
    MPI_Info_set(info, "mpi_minimum_memory_alignment", "4096");
    MPI_Win_allocate(8, 1, info, comm, &base, &win);
    MPI_Info_free(&info);
    MPI_Win_get_info(win, &info);
    MPI_Info_get_string(info, "no_locks", &length, text, &flag);
    CHECK(flag && strcmp(text, "true") == 0);
#ifdef EPSIM
    CHECK((uintptr_t)base % 4096 == 0);
#endif
    MPI_Win_set_name(win, "halo");
    MPI_Win_get_name(win, text, &length);
    CHECK(length == 4 && strcmp(text, "halo") == 0);
    MPI_Info_free(&info);
    MPI_Win_free(&win);
}

static void run_tests(MPI_Comm comm, int rank, int size)
{
    test_shared(comm);
    test_dynamic(comm, rank, size);
    test_name_and_hints(comm);
    finish_checks();
}
