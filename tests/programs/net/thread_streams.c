/* thread_streams single|multiple world|dup|idup|inter: each thread streams windows of short
 * messages on a communicator of the given kind. Prints the messages per second of all threads. */
#include <mpi.h>
#include <omp.h>
#include <stdio.h>
#include <string.h>

enum { WINDOW_SIZE = 64, WINDOW_COUNT = 50, MAX_THREADS = 8 };

static MPI_Comm create_comm(const char *kind, int rank)
{
    MPI_Comm comm = MPI_COMM_WORLD;
    MPI_Request request = MPI_REQUEST_NULL;
    if (strcmp(kind, "dup") == 0)
        MPI_Comm_dup(MPI_COMM_WORLD, &comm);
    else if (strcmp(kind, "idup") == 0)
        MPI_Comm_idup(MPI_COMM_WORLD, &comm, &request);
    else if (strcmp(kind, "inter") == 0)
        MPI_Intercomm_create(MPI_COMM_SELF, 0, MPI_COMM_WORLD, 1 - rank, 0, &comm);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    return comm;
}

static void stream_windows(MPI_Comm comm, int rank, int peer, int window_count)
{
    double values[WINDOW_SIZE] = { 0 };
    MPI_Request requests[WINDOW_SIZE];
    for (int window = 0; window < window_count; window++) {
        for (int i = 0; i < WINDOW_SIZE; i++)
            if (rank == 0)
                MPI_Isend(&values[i], 1, MPI_DOUBLE, peer, omp_get_thread_num(), comm,
                          &requests[i]);
            else
                MPI_Irecv(&values[i], 1, MPI_DOUBLE, peer, omp_get_thread_num(), comm,
                          &requests[i]);
        MPI_Waitall(WINDOW_SIZE, requests, MPI_STATUSES_IGNORE);
    }
}

int main(int argc, char **argv)
{
    int provided, rank;
    MPI_Init_thread(&argc, &argv,
                    strcmp(argv[1], "single") ? MPI_THREAD_MULTIPLE : MPI_THREAD_SINGLE, &provided);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    const int thread_count = omp_get_max_threads(), peer = strcmp(argv[2], "inter") ? 1 - rank : 0;
    MPI_Comm comms[MAX_THREADS];
    for (int i = 0; i < thread_count; i++)
        comms[i] = create_comm(argv[2], rank);
    double start_s = 0;
    for (int pass = 0; pass < 2; pass++) {
        MPI_Barrier(MPI_COMM_WORLD);
        start_s = MPI_Wtime();
#pragma omp parallel
        stream_windows(comms[omp_get_thread_num()], rank, peer, pass ? WINDOW_COUNT : 1);
    }
    if (rank == 0)
        printf("%g\n", thread_count * WINDOW_SIZE * WINDOW_COUNT / (MPI_Wtime() - start_s));
    return MPI_Finalize();
}
