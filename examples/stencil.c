/* A hybrid stencil, with and without endpoints.
 *
 *     stencil [ENDPOINTS]      a process's threads share them; none: MPI_COMM_WORLD
 */
#include "stencil.h"

int main(int argc, char **argv)
{
    int level;
    MPI_Init_thread(&argc, &argv, MPI_THREAD_MULTIPLE, &level);
    Grid grid = grid_new();

    const int endpoints = argc > 1 ? atoi(argv[1]) : 0;
    MPI_Comm *handles = calloc(endpoints + 1, sizeof *handles);
    if (endpoints > 0)
        MPI_Comm_create_endpoints(MPI_COMM_WORLD, endpoints, MPI_INFO_NULL, handles);

#pragma omp parallel
    for (int step = 0, thread = omp_get_thread_num(); step < STEPS; step++) {
        if (endpoints > 0)
            exchange_halo(&grid, thread, handles[thread % endpoints], endpoints,
                          thread % endpoints);
        else
            exchange_halo(&grid, thread, MPI_COMM_WORLD, 1, 0);
        relax_grid(&grid, thread);
    }
    grid_finish(&grid);

    for (int i = 0; i < endpoints; i++)
        MPI_Comm_free(&handles[i]);
    free(handles);
    return MPI_Finalize();
}
