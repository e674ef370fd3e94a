/* A compute-heavy hybrid program: Jacobi iterations on a band of rows per thread. Each thread sends
 * its own edge rows to the next process, and rank 0 prints the residual and the time.
 *
 *     jacobi ROWS_PER_THREAD STEPS
 */
#include <mpi.h>
#include <omp.h>
#include <stdio.h>
#include <stdlib.h>

enum { COLUMN_COUNT = 1024, SWEEPS_PER_STEP = 4 };
typedef double Row[COLUMN_COUNT];

static double relax_rows(Row *restrict next, Row *restrict current, int row_count)
{
    double residual = 0;
    for (int i = 1; i <= row_count; i++)
        for (int j = 1; j < COLUMN_COUNT - 1; j++) {
            next[i][j] =
                (current[i - 1][j] + current[i + 1][j] + current[i][j - 1] + current[i][j + 1]) / 4;
            residual += (next[i][j] - current[i][j]) * (next[i][j] - current[i][j]);
        }
    return residual;
}

static double run_steps(int row_count, int step_count)
{
    int rank, size;
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    const int tag = omp_get_thread_num();
    Row *grids[] = { calloc(row_count + 2, sizeof(Row)), calloc(row_count + 2, sizeof(Row)) };
    for (int i = 0; i <= row_count; i++)
        for (int j = 0; j < COLUMN_COUNT; j++)
            grids[0][i][j] = 1 + (i + rank) * j % 7;
    double residual = 0;
    for (int step = 0; step < step_count; step++) {
        MPI_Sendrecv(grids[0][row_count], COLUMN_COUNT, MPI_DOUBLE, (rank + 1) % size, tag,
                     grids[0][0], COLUMN_COUNT, MPI_DOUBLE, (rank + size - 1) % size, tag,
                     MPI_COMM_WORLD, MPI_STATUS_IGNORE);
        for (int sweep = 0; sweep < SWEEPS_PER_STEP; sweep++)
            residual = relax_rows(grids[(sweep + 1) % 2], grids[sweep % 2], row_count);
#pragma omp barrier
    }
    free(grids[0]);
    free(grids[1]);
    return residual;
}

int main(int argc, char **argv)
{
    int level, rank;
    MPI_Init_thread(&argc, &argv, MPI_THREAD_MULTIPLE, &level);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    if (argc != 3)
        MPI_Abort(MPI_COMM_WORLD, 2);
    const double start_s = MPI_Wtime();
    double residual = 0;
#pragma omp parallel reduction(+ : residual)
    residual = run_steps(atoi(argv[1]), atoi(argv[2]));
    MPI_Allreduce(MPI_IN_PLACE, &residual, 1, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
    if (rank == 0)
        printf("residual %g after %g s\n", residual, MPI_Wtime() - start_s);
    return MPI_Finalize();
}
