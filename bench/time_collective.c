/* time_collective COLLECTIVE BYTES...: prints the ranks' mean time in microseconds for each size,
 * as OSU's and Intel's benchmarks measure it. BYTES is one rank's block, or the vector. */
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static void call_collective(const char *name, void *send_buffer, void *recv_buffer, int size_bytes)
{
    if (strcmp(name, "allgather") == 0)
        MPI_Allgather(send_buffer, size_bytes, MPI_BYTE, recv_buffer, size_bytes, MPI_BYTE,
                      MPI_COMM_WORLD);
    else if (strcmp(name, "alltoall") == 0)
        MPI_Alltoall(send_buffer, size_bytes, MPI_BYTE, recv_buffer, size_bytes, MPI_BYTE,
                     MPI_COMM_WORLD);
    else if (strcmp(name, "allreduce") == 0)
        MPI_Allreduce(send_buffer, recv_buffer, size_bytes / 4, MPI_FLOAT, MPI_SUM, MPI_COMM_WORLD);
    else if (strcmp(name, "bcast") == 0)
        MPI_Bcast(recv_buffer, size_bytes, MPI_BYTE, 0, MPI_COMM_WORLD);
    else
        MPI_Abort(MPI_COMM_WORLD, 2);
}

/* The first of two calls makes the connections. */
static double measure_mean_time_s(const char *name, int size_bytes, int rank_count)
{
    const size_t recv_count = strstr(name, "gather") || strstr(name, "toall") ? rank_count : 1;
    void *send_buffer = calloc(strstr(name, "toall") ? rank_count : 1, size_bytes);
    void *recv_buffer = calloc(recv_count, size_bytes);
    double time_s = 0;
    for (int i = 0; i < 2; i++) {
        MPI_Barrier(MPI_COMM_WORLD);
        MPI_Barrier(MPI_COMM_WORLD);
        const double start_s = MPI_Wtime();
        call_collective(name, send_buffer, recv_buffer, size_bytes);
        time_s = (MPI_Wtime() - start_s) / rank_count;
    }
    MPI_Barrier(MPI_COMM_WORLD);
    MPI_Allreduce(MPI_IN_PLACE, &time_s, 1, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
    free(send_buffer);
    free(recv_buffer);
    return time_s;
}

int main(int argc, char **argv)
{
    int rank, rank_count;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &rank_count);
    for (int i = 2; i < argc; i++) {
        const double time_s =
            measure_mean_time_s(argv[1], (int)strtol(argv[i], NULL, 10), rank_count);
        if (rank == 0)
            printf("%.4f\n", time_s * 1e6);
    }
    return MPI_Finalize();
}
