/* A thread communicator after MPI_Init: ranks in arrival order, per-thread attributes, restarts. */
// run: -N 2 --ppn 1 --compute none
#include <omp.h>
#include <unistd.h>

#include "test_cases.h"

int main(int argc, char **argv)
{
    MPI_Comm comm;
    int key;
    MPI_Init(&argc, &argv);
    MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, MPI_COMM_NULL_DELETE_FN, &key, NULL);
    const int world_rank = get_comm_rank(MPI_COMM_WORLD);
    MPIX_Threadcomm_init(MPI_COMM_WORLD, 3, &comm);
#pragma omp parallel num_threads(3)
    for (int round = 0; round < 2; round++) {
        const int arrival_index = round ? omp_get_thread_num() : 2 - omp_get_thread_num();
        int *value, found, sum;
        sleep(arrival_index);
        MPIX_Threadcomm_start(comm);
        int rank = get_comm_rank(comm);
        CHECK(rank == 3 * world_rank + arrival_index);
        MPI_Comm_get_attr(comm, key, &value, &found);
        CHECK(!found);
        MPI_Comm_set_attr(comm, key, &rank);
        MPI_Allreduce(&rank, &sum, 1, MPI_INT, MPI_SUM, comm);
        MPI_Comm_get_attr(comm, key, &value, &found);
        CHECK(sum == 15 && value == &rank);
        MPIX_Threadcomm_finish(comm);
    }
    MPIX_Threadcomm_free(&comm);
    CHECK(comm == MPI_COMM_NULL);
    finish_checks();
    return MPI_Finalize();
}
