/* Heat diffusion on a ring of rows. Rows are divided among processes and columns among threads, so
 * each thread exchanges its own segment of the top and bottom rows. The including file selects the
 * communicator. */
#pragma once

#include <mpi.h>
#include <omp.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { ROWS = 512, COLUMNS = 1024, STEPS = 40, UNTIMED_STEPS = 4 };
enum { UP, DOWN };

typedef struct {
    int rank, size, threads;
    int rows;
    int neighbour[2];
    double (*cell)[COLUMNS]; /* rows 1 to `rows` are local; 0 and rows + 1 are the halo */
    double (*next)[COLUMNS];
    int steps_done;
    double start, end; /* of the timed steps */
} Grid;

static inline int get_first_column(const Grid *grid, int thread)
{
    return COLUMNS * thread / grid->threads;
}

/* The row that is sent in `direction`, and the row that receives data travelling in `direction`. */
static inline double *get_edge_row(const Grid *grid, int direction)
{
    return grid->cell[direction == UP ? 1 : grid->rows];
}

static inline double *get_halo_row(const Grid *grid, int direction)
{
    return grid->cell[direction == UP ? grid->rows + 1 : 0];
}

static inline Grid grid_new(void)
{
    Grid grid = { .threads = omp_get_max_threads() };
    MPI_Comm_rank(MPI_COMM_WORLD, &grid.rank);
    MPI_Comm_size(MPI_COMM_WORLD, &grid.size);
    if (grid.size > ROWS) {
        fprintf(stderr, "the stencil has work for at most %d processes\n", ROWS);
        MPI_Abort(MPI_COMM_WORLD, 2);
    }
    const int first_row = ROWS * grid.rank / grid.size;
    grid.rows = ROWS * (grid.rank + 1) / grid.size - first_row;
    grid.neighbour[UP] = (grid.rank + grid.size - 1) % grid.size;
    grid.neighbour[DOWN] = (grid.rank + 1) % grid.size;
    grid.cell = calloc(grid.rows + 2, sizeof *grid.cell);
    grid.next = calloc(grid.rows + 2, sizeof *grid.next);
#pragma omp parallel for
    for (int row = 1; row <= grid.rows; row++)
        for (int column = 0; column < COLUMNS; column++)
            grid.cell[row][column] = grid.next[row][column] =
                (first_row + row) * (column + 1) % 101;
    return grid;
}

/* Exchanges a thread's halo over `comm`, where process p's rank for it is p * stride + offset. */
static inline void exchange_halo(const Grid *grid, int thread, MPI_Comm comm, int stride,
                                 int offset)
{
    const int first = get_first_column(grid, thread),
              width = get_first_column(grid, thread + 1) - first;
    MPI_Request requests[4];
    for (int direction = UP; direction <= DOWN; direction++) {
        const int tag = 2 * thread + direction;
        MPI_Irecv(get_halo_row(grid, direction) + first, width, MPI_DOUBLE,
                  grid->neighbour[!direction] * stride + offset, tag, comm, &requests[direction]);
        MPI_Isend(get_edge_row(grid, direction) + first, width, MPI_DOUBLE,
                  grid->neighbour[direction] * stride + offset, tag, comm,
                  &requests[2 + direction]);
    }
    MPI_Waitall(4, requests, MPI_STATUSES_IGNORE);
}

/* One step, by all threads, once each has its halo. The first few, which wait for the neighbours'
 * set-up, are not timed. */
static inline void relax_grid(Grid *grid, int thread)
{
    const int first = get_first_column(grid, thread), end = get_first_column(grid, thread + 1);
    for (int row = 1; row <= grid->rows; row++)
        for (int column = first; column < end; column++)
            grid->next[row][column] = (grid->cell[row - 1][column] + grid->cell[row + 1][column] +
                                       grid->cell[row][(column + 1) % COLUMNS] +
                                       grid->cell[row][(column + COLUMNS - 1) % COLUMNS]) /
                                      4;
#pragma omp barrier
    for (int row = 1; row <= grid->rows; row++)
        memcpy(&grid->cell[row][first], &grid->next[row][first], (end - first) * sizeof(double));
#pragma omp barrier
    if (thread == 0 && ++grid->steps_done == UNTIMED_STEPS)
        grid->start = MPI_Wtime();
    else if (thread == 0 && grid->steps_done == STEPS)
        grid->end = MPI_Wtime();
}

/* Prints a checksum that does not depend on the shape of the job, and frees the grid. */
static inline void grid_finish(Grid *grid)
{
    const double step_s = (grid->end - grid->start) / (STEPS - UNTIMED_STEPS);
    long long own = 0, sum = 0;
#pragma omp parallel for reduction(+ : own)
    for (int row = 1; row <= grid->rows; row++)
        for (int column = 0; column < COLUMNS; column++)
            own += (long long)(grid->cell[row][column] * grid->cell[row][column] * 1000);
    MPI_Reduce(&own, &sum, 1, MPI_LONG_LONG, MPI_SUM, 0, MPI_COMM_WORLD);
    if (grid->rank == 0)
        printf("checksum %lld, %.2f us a step\n", sum, step_s * 1e6);
    free(grid->cell);
    free(grid->next);
}
