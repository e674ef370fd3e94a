/* Two jobs with one process each on the same two nodes stream data at the same time. Both processes
 * of a node have local rank 0, so a NIC chosen by local rank is shared, and one by node rank is
 * not.
 *
 *     epsim run -p multi-nic -N 2 --ppn 1 --nic-choice local-rank ./nic_choice
 */
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>

enum { BYTES = 1 << 20, MESSAGES = 32 };

int main(int argc, char **argv)
{
    int rank;
    MPI_Comm other_job;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_get_parent(&other_job);
    const int spawned = other_job != MPI_COMM_NULL;
    if (!spawned)
        MPI_Comm_spawn(argv[0], MPI_ARGV_NULL, 2, MPI_INFO_NULL, 0, MPI_COMM_WORLD, &other_job,
                       MPI_ERRCODES_IGNORE);

    char *data = calloc(BYTES, 1);
    MPI_Barrier(other_job);
    const double start = MPI_Wtime();
    for (int i = 0; i < MESSAGES; i++) {
        if (rank == 0)
            MPI_Send(data, BYTES, MPI_BYTE, 1, 0, MPI_COMM_WORLD);
        else if (rank == 1)
            MPI_Recv(data, BYTES, MPI_BYTE, 0, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    }
    if (rank == 0)
        printf("%s job: local rank %s, node rank %s, %.1f GB/s\n", spawned ? "spawned" : "first",
               getenv("OMPI_COMM_WORLD_LOCAL_RANK"), getenv("OMPI_COMM_WORLD_NODE_RANK"),
               (double)BYTES * MESSAGES / (MPI_Wtime() - start) / 1e9);

    free(data);
    MPI_Comm_disconnect(&other_job);
    return MPI_Finalize();
}
