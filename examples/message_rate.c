/* How many small messages per second can the threads of a node send? Each thread in the first half
 * of the job streams to its peer in the second half, so run it on an even number of nodes.
 *
 *     message_rate [ENDPOINTS]      a process's threads share them; none: MPI_COMM_WORLD
 */
#include <mpi.h>
#include <omp.h>
#include <stdio.h>
#include <stdlib.h>

enum { WINDOW = 64, ROUNDS = 20 };

static void stream_messages(MPI_Comm comm, int tag, int round_count, int window)
{
    int rank, size;
    MPI_Comm_rank(comm, &rank);
    MPI_Comm_size(comm, &size);
    const int peer = (rank + size / 2) % size;
    double values[WINDOW] = { 0 };
    MPI_Request requests[WINDOW];

    for (int round = 0; round < round_count; round++) {
        for (int i = 0; i < window; i++) {
            if (rank < peer)
                MPI_Isend(&values[i], 1, MPI_DOUBLE, peer, tag, comm, &requests[i]);
            else
                MPI_Irecv(&values[i], 1, MPI_DOUBLE, peer, tag, comm, &requests[i]);
        }
        MPI_Waitall(window, requests, MPI_STATUSES_IGNORE);
        if (rank < peer)
            MPI_Recv(NULL, 0, MPI_BYTE, peer, tag, comm, MPI_STATUS_IGNORE);
        else
            MPI_Send(NULL, 0, MPI_BYTE, peer, tag, comm);
    }
}

/* Waits for every thread of the job, stores the time in `time` and turns profiling on or off. */
static void synchronize_threads(double *time, int profiling)
{
#pragma omp barrier
#pragma omp masked
    {
        MPI_Barrier(MPI_COMM_WORLD);
        *time = MPI_Wtime();
        MPI_Pcontrol(profiling);
    }
#pragma omp barrier
}

int main(int argc, char **argv)
{
    int level, rank, size;
    MPI_Init_thread(&argc, &argv, MPI_THREAD_MULTIPLE, &level);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    if (size % 2 != 0) {
        fprintf(stderr, "message_rate needs an even number of processes\n");
        MPI_Abort(MPI_COMM_WORLD, 2);
    }

    const int endpoints = argc > 1 ? atoi(argv[1]) : 0;
    MPI_Comm *handles = calloc(endpoints + 1, sizeof *handles);
    if (endpoints > 0)
        MPI_Comm_create_endpoints(MPI_COMM_WORLD, endpoints, MPI_INFO_NULL, handles);

    double start, end;
#pragma omp parallel
    {
        const int thread = omp_get_thread_num();
        const MPI_Comm comm = endpoints > 0 ? handles[thread % endpoints] : MPI_COMM_WORLD;
        stream_messages(comm, thread, 1, 1); /* the first message sets up the connection */
        synchronize_threads(&start, 1);
        stream_messages(comm, thread, ROUNDS, WINDOW);
        synchronize_threads(&end, 0);
    }

    const double messages = size / 2.0 * omp_get_max_threads() * WINDOW * ROUNDS;
    if (rank == 0)
        printf("%.2f million messages/s\n", messages / (end - start) / 1e6);
    for (int i = 0; i < endpoints; i++)
        MPI_Comm_free(&handles[i]);
    free(handles);
    return MPI_Finalize();
}
