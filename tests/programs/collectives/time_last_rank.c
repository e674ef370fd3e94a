/* time_last_rank COLLECTIVE BYTES: prints the microseconds until the last rank ends one call that
 * all ranks start together. */
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

static void call_collective(const char *name, void *in, void *out, int bytes)
{
    const MPI_Comm comm = MPI_COMM_WORLD;
    if (strcmp(name, "allgather") == 0)
        MPI_Allgather(in, bytes, MPI_BYTE, out, bytes, MPI_BYTE, comm);
    else if (strcmp(name, "alltoall") == 0)
        MPI_Alltoall(in, bytes, MPI_BYTE, out, bytes, MPI_BYTE, comm);
    else if (strcmp(name, "gather") == 0)
        MPI_Gather(in, bytes, MPI_BYTE, out, bytes, MPI_BYTE, 0, comm);
    else if (strcmp(name, "scatter") == 0)
        MPI_Scatter(in, bytes, MPI_BYTE, out, bytes, MPI_BYTE, 0, comm);
    else if (strcmp(name, "reduce_scatter_block") == 0)
        MPI_Reduce_scatter_block(in, out, bytes / 4, MPI_FLOAT, MPI_SUM, comm);
    else if (strcmp(name, "allreduce") == 0)
        MPI_Allreduce(in, out, bytes / 4, MPI_FLOAT, MPI_SUM, comm);
    else if (strcmp(name, "reduce") == 0)
        MPI_Reduce(in, out, bytes / 4, MPI_FLOAT, MPI_SUM, 0, comm);
    else if (strcmp(name, "scan") == 0)
        MPI_Scan(in, out, bytes / 4, MPI_FLOAT, MPI_SUM, comm);
    else if (strcmp(name, "bcast") == 0)
        MPI_Bcast(out, bytes, MPI_BYTE, 0, comm);
    else
        MPI_Barrier(comm);
}

/* Returns the common time at which all ranks resume. */
static double synchronize_ranks(void)
{
    double start_s = MPI_Wtime() + 0.01;
    MPI_Allreduce(MPI_IN_PLACE, &start_s, 1, MPI_DOUBLE, MPI_MAX, MPI_COMM_WORLD);
    nanosleep(&(struct timespec){ .tv_nsec = (long)((start_s - MPI_Wtime()) * 1e9) }, NULL);
    return start_s;
}

int main(int argc, char **argv)
{
    int rank, rank_count;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &rank_count);
    const char *name = argv[1];
    const int bytes = (int)strtol(argv[2], NULL, 10);
    const int has_blocks = strstr(name, "ather") || strstr(name, "atter") || strstr(name, "toall");
    const int is_leaf = rank > 0 && (strcmp(name, "gather") == 0 || strcmp(name, "scatter") == 0);
    const size_t block_count = has_blocks && !is_leaf ? rank_count : 1;
    void *in = calloc(block_count, bytes + 1), *out = calloc(block_count, bytes + 1);
    const double start_s = synchronize_ranks();
    call_collective(name, in, out, bytes);
    double time_s = MPI_Wtime() - start_s;
    nanosleep(&(struct timespec){ .tv_sec = 1 }, NULL); /* until the other ranks have ended */
    MPI_Allreduce(MPI_IN_PLACE, &time_s, 1, MPI_DOUBLE, MPI_MAX, MPI_COMM_WORLD);
    if (rank == 0)
        printf("%.4f\n", time_s * 1e6);
    free(in);
    free(out);
    return MPI_Finalize();
}
