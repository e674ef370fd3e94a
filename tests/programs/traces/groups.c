/* Short parallel regions, then collectives on several communicators. Usage: groups REGION_COUNT */
#include <mpi.h>
#include <stdlib.h>

static void run_region(void)
{
#pragma omp parallel
    {
        int rank;
        MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    }
}

int main(int argc, char **argv)
{
    int provided, rank, size, values[16] = { 0 };
    MPI_Init_thread(&argc, &argv, MPI_THREAD_MULTIPLE, &provided);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    for (long i = 0; i < strtol(argv[1], nullptr, 10); i++) {
        run_region();
        if (i % 10 == 0)
            MPI_Sendrecv(&rank, 1, MPI_INT, rank ^ 1, 0, values, 1, MPI_INT, rank ^ 1, 0,
                         MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    }

    MPI_Comm parity, bridge;
    MPI_Comm_split(MPI_COMM_WORLD, rank % 2, rank, &parity);
    MPI_Intercomm_create(parity, 0, MPI_COMM_WORLD, 1 - rank % 2, 0, &bridge);
    MPI_Comm_set_name(parity, "parity");
    MPI_Comm_set_name(bridge, "bridge");
    MPI_Allreduce(MPI_IN_PLACE, values, 2, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
    MPI_Bcast(values, 1, MPI_INT, size / 2 - 1, parity);
    MPI_Gather(&rank, 1, MPI_INT, values, 1, MPI_INT, 0, MPI_COMM_WORLD);
    MPI_Barrier(bridge);
    return MPI_Finalize();
}
