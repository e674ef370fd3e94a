/* Prints each rank's host name and core count, then the latency in seconds of a 1-byte message from
 * the first rank to the last. */
// run: --compute none -N 2 --ppn 3
#include <mpi.h>
#include <omp.h>
#include <string.h>

#include "check.h"

enum { LINE_BYTES = MPI_MAX_PROCESSOR_NAME + 16 };

static void print_placement(int rank, int size)
{
    char name[MPI_MAX_PROCESSOR_NAME], line[LINE_BYTES];
    int length = 0;
    MPI_Get_processor_name(name, &length);
    CHECK(length > 0 && length == (int)strlen(name));
    snprintf(line, sizeof line, "%s/%d", name, omp_get_num_procs());

    char (*lines)[LINE_BYTES] = rank == 0 ? calloc(size, LINE_BYTES) : NULL;
    MPI_Gather(line, LINE_BYTES, MPI_CHAR, lines, LINE_BYTES, MPI_CHAR, 0, MPI_COMM_WORLD);
    for (int i = 0; lines && i < size; i++)
        printf("%s%c", lines[i], i + 1 < size ? ' ' : '\n');
    free(lines);
}

static double measure_round_trip_s(int rank, int last_rank)
{
    const double start_s = MPI_Wtime();
    char byte = 0;
    if (rank == 0)
        MPI_Send(&byte, 1, MPI_CHAR, last_rank, 0, MPI_COMM_WORLD);
    MPI_Recv(&byte, 1, MPI_CHAR, last_rank - rank, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    if (rank == last_rank)
        MPI_Send(&byte, 1, MPI_CHAR, 0, 0, MPI_COMM_WORLD);
    return MPI_Wtime() - start_s;
}

int main(int argc, char **argv)
{
    int rank = 0, size = 0;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    print_placement(rank, size);
    if (size > 1 && (rank == 0 || rank == size - 1)) {
        measure_round_trip_s(rank, size - 1);
        const double latency_s = measure_round_trip_s(rank, size - 1) / 2;
        if (rank == 0)
            printf("%.9f\n", latency_s);
    }
    MPI_Finalize();
    finish_checks();
    return 0;
}
