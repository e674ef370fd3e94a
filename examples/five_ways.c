/* One stencil through each of the interfaces that let threads communicate.
 *
 *     five_ways shared|comms|endpoints|threadcomm|partitioned
 */
#include "stencil.h"

static void run_steps(Grid *grid, int thread, MPI_Comm comm, int stride, int offset)
{
    for (int step = 0; step < STEPS; step++) {
        exchange_halo(grid, thread, comm, stride, offset);
        relax_grid(grid, thread);
    }
}

static void run_shared(Grid *grid)
{
#pragma omp parallel
    run_steps(grid, omp_get_thread_num(), MPI_COMM_WORLD, 1, 0);
}

static void run_comms(Grid *grid)
{
    MPI_Comm handles[grid->threads];
    for (int thread = 0; thread < grid->threads; thread++)
        MPI_Comm_dup(MPI_COMM_WORLD, &handles[thread]);
#pragma omp parallel
    {
        const int thread = omp_get_thread_num();
        run_steps(grid, thread, handles[thread], 1, 0);
        MPI_Comm_free(&handles[thread]);
    }
}

static void run_endpoints(Grid *grid)
{
    MPI_Comm handles[grid->threads];
    MPI_Comm_create_endpoints(MPI_COMM_WORLD, grid->threads, MPI_INFO_NULL, handles);
#pragma omp parallel
    {
        const int thread = omp_get_thread_num();
        run_steps(grid, thread, handles[thread], grid->threads, thread);
        MPI_Comm_free(&handles[thread]);
    }
}

static void run_threadcomm(Grid *grid)
{
    MPI_Comm comm;
    MPIX_Threadcomm_init(MPI_COMM_WORLD, grid->threads, &comm);
#pragma omp parallel
    {
        /* Ranks are assigned in order of arrival, so the rank selects the columns. */
        int rank;
        MPIX_Threadcomm_start(comm);
        MPI_Comm_rank(comm, &rank);
        run_steps(grid, rank % grid->threads, comm, grid->threads, rank % grid->threads);
        MPIX_Threadcomm_finish(comm);
    }
    MPIX_Threadcomm_free(&comm);
}

static void run_partitioned(Grid *grid)
{
    if (COLUMNS % grid->threads != 0) {
        fprintf(stderr, "partitions are equal, so the thread count must divide %d\n", COLUMNS);
        MPI_Abort(MPI_COMM_WORLD, 2);
    }
    const int width = COLUMNS / grid->threads;
    MPI_Request requests[4];
    for (int direction = UP; direction <= DOWN; direction++) {
        MPI_Psend_init(get_edge_row(grid, direction), grid->threads, width, MPI_DOUBLE,
                       grid->neighbour[direction], direction, MPI_COMM_WORLD, MPI_INFO_NULL,
                       &requests[direction]);
        MPI_Precv_init(get_halo_row(grid, direction), grid->threads, width, MPI_DOUBLE,
                       grid->neighbour[!direction], direction, MPI_COMM_WORLD, MPI_INFO_NULL,
                       &requests[2 + direction]);
    }
#pragma omp parallel
    for (int step = 0, thread = omp_get_thread_num(); step < STEPS; step++) {
#pragma omp single
        MPI_Startall(4, requests);
        MPI_Pready(thread, requests[UP]);
        MPI_Pready(thread, requests[DOWN]);
#pragma omp single
        MPI_Waitall(4, requests, MPI_STATUSES_IGNORE);
        relax_grid(grid, thread);
    }
    for (int i = 0; i < 4; i++)
        MPI_Request_free(&requests[i]);
}

static const struct {
    const char *name;
    void (*run)(Grid *grid);
} interfaces[] = {
    { "shared", run_shared },           { "comms", run_comms },
    { "endpoints", run_endpoints },     { "threadcomm", run_threadcomm },
    { "partitioned", run_partitioned },
};

int main(int argc, char **argv)
{
    int level;
    MPI_Init_thread(&argc, &argv, MPI_THREAD_MULTIPLE, &level);
    for (size_t i = 0; argc == 2 && i < sizeof interfaces / sizeof *interfaces; i++) {
        if (strcmp(argv[1], interfaces[i].name) != 0)
            continue;
        Grid grid = grid_new();
        interfaces[i].run(&grid);
        grid_finish(&grid);
        return MPI_Finalize();
    }
    fprintf(stderr, "usage: five_ways shared|comms|endpoints|threadcomm|partitioned\n");
    return MPI_Abort(MPI_COMM_WORLD, 2);
}
