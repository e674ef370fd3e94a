/* Runs one allreduce of argv[1] ints on argv[2] endpoints per process, and prints its duration in
 * seconds. If argv[2] is 0, rank 1 deadlocks in a broadcast that the root never calls. */
#include <mpi.h>

#include "check.h"

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    const int element_count = atoi(argv[1]), endpoint_count = atoi(argv[2]);
    int rank, size;
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    if (endpoint_count == 0) {
        if (rank == 1)
            MPI_Bcast(&rank, 1, MPI_INT, 0, MPI_COMM_WORLD);
        return MPI_Finalize();
    }

    MPI_Comm comms[endpoint_count];
    MPI_Request requests[endpoint_count];
    int *values = calloc(endpoint_count * element_count + 1, sizeof(int));
    MPI_Comm_create_endpoints(MPI_COMM_WORLD, endpoint_count, MPI_INFO_NULL, comms);
    for (int i = 0; i < endpoint_count * element_count; i++)
        values[i] = 1;
    const double start_s = MPI_Wtime();
    for (int i = 0; i < endpoint_count; i++)
        MPI_Iallreduce(MPI_IN_PLACE, values + i * element_count, element_count, MPI_INT, MPI_SUM,
                       comms[i], &requests[i]);
    MPI_Waitall(endpoint_count, requests, MPI_STATUSES_IGNORE);
    if (rank == 0)
        printf("%.12f\n", MPI_Wtime() - start_s);
    for (int i = 0; i < endpoint_count * element_count; i++)
        CHECK(values[i] == size * endpoint_count);
    for (int i = 0; i < endpoint_count; i++)
        MPI_Comm_free(&comms[i]);
    free(values);
    finish_checks();
    return MPI_Finalize();
}
