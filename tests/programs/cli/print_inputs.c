/* Rank 0 prints the process count, its arguments, $SIZE and the file $INPUT. Every process exits
 * with $STATUS. */
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>

static void print_inputs(int size, char **argv)
{
    const char *size_text = getenv("SIZE"), *input_path = getenv("INPUT");
    printf("%d", size);
    while (*++argv)
        printf("|%s", *argv);
    if (size_text)
        printf("|SIZE=%s", size_text);
    FILE *input = input_path ? fopen(input_path, "r") : NULL;
    char line[256];
    if (input && fgets(line, sizeof line, input))
        printf("|%s", line);
    if (input)
        fclose(input);
}

int main(int argc, char **argv)
{
    int rank, size;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    if (rank == 0)
        print_inputs(size, argv);
    MPI_Barrier(MPI_COMM_WORLD);
    MPI_Finalize();
    const char *status_text = getenv("STATUS");
    return status_text ? (int)strtol(status_text, NULL, 10) : 0;
}
