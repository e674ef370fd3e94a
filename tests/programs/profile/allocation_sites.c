/* Allocates a table that is equal in each process, a private array and a list, and frees a scratch
 * buffer before the peak. */
#include <mpi.h>
#include <stdlib.h>

static constexpr int COUNT = 1 << 17;

static void *volatile escaped;

[[gnu::noinline]] static long *allocate_values(int count, long seed)
{
    long *values = malloc(count * sizeof *values);
    for (int i = 0; i < count; i++)
        values[i] = seed + i;
    return escaped = values;
}

int main(int argc, char **argv)
{
    int rank;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    free(allocate_values(COUNT, 0));
    long *table = allocate_values(4 * COUNT, 7); /* table */
    allocate_values(2 * COUNT, rank);            /* private */
    for (int i = 0; i < COUNT / 8; i++)
        allocate_values(8, 0); /* list */
    MPI_Barrier(MPI_COMM_WORLD);
    free(table);
    return MPI_Finalize();
}
