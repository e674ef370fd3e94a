/* The programs that were kept apart from the development of the projection. Allocations last until
 * the process exits. */
#include <math.h>

#include "common.h"

static int get_periodic_neighbor(const Grid *grid, int row_shift, int column_shift)
{
    const int row_count = grid->extents[0], column_count = grid->extents[1];
    return (rank / column_count + row_count + row_shift) % row_count * column_count +
           (rank % column_count + column_count + column_shift) % column_count;
}

/* Weak scaling of a lattice Boltzmann code, which exchanges edges and corners. */
static void run_lattice(long edge)
{
    const Grid grid = create_grid(2, 1);
    double *cells = allocate(9 * 8 * edge * edge);
    char *edges = allocate(10 * 24 * edge);
    for (int step = 0; step < 15; step++) {
        MPI_Request requests[18];
        for (int i = 0; i < 9; i++) {
            const int size_bytes = i % 2 ? 24 * (int)edge : 8;
            const int peer =
                i == 4 ? MPI_PROC_NULL : get_periodic_neighbor(&grid, i / 3 - 1, i % 3 - 1);
            MPI_Irecv(edges + (i + 1) * 24 * edge, size_bytes, MPI_BYTE, peer, 8 - i,
                      MPI_COMM_WORLD, &requests[i]);
            MPI_Isend(edges, size_bytes, MPI_BYTE, peer, i, MPI_COMM_WORLD, &requests[9 + i]);
        }
        MPI_Waitall(18, requests, MPI_STATUSES_IGNORE);
        for (long i = 0; i < 9 * edge * edge; i++)
            cells[i] += (1 - cells[i]) / (1.7 + cells[i]);
    }
    reduce_scalar(MPI_COMM_WORLD);
}

/* Strong scaling of a 3-D FFT, with transposes in the rows and the columns of a grid. */
static void run_pencil(long edge)
{
    const Grid grid = create_grid(2, 0);
    const long cell_count = edge * edge * edge / size;
    char *send = allocate(16 * cell_count), *receive = allocate(16 * cell_count);
    MPI_Comm lines[2];
    MPI_Comm_split(MPI_COMM_WORLD, rank % grid.extents[1], rank, &lines[0]);
    MPI_Comm_split(MPI_COMM_WORLD, rank / grid.extents[1], rank, &lines[1]);
    for (int axis = 0; axis < 2; axis++) {
        const int block_bytes = (int)(16 * cell_count / grid.extents[axis]);
        compute(cell_count);
        MPI_Alltoall(send, block_bytes, MPI_BYTE, receive, block_bytes, MPI_BYTE, lines[axis]);
    }
}

/* Sample sort of `key_count` keys per rank. */
static void run_sort(long key_count)
{
    long *keys = allocate(8 * key_count), *sorted = allocate(8 * key_count);
    long *splitters = allocate(8 * 4 * (size_t)size);
    const int block_count = (int)(key_count / size);
    compute(lround((double)key_count * log2((double)key_count)));
    MPI_Gather(keys, 4, MPI_LONG, splitters, 4, MPI_LONG, 0, MPI_COMM_WORLD);
    compute(rank ? 0 : lround(4 * size * log2(4 * size)));
    MPI_Bcast(splitters, size, MPI_LONG, 0, MPI_COMM_WORLD);
    MPI_Alltoall(keys, block_count, MPI_LONG, sorted, block_count, MPI_LONG, MPI_COMM_WORLD);
    compute(lround((double)key_count * log2(size)));
}

/* Rank 0 answers each request for a task, and is the bottleneck only in a large job. */
static void run_farm(long task_work)
{
    int task[16] = { 0 };
    for (int i = 0; rank == 0 && i < 5 * (size - 1); i++) {
        MPI_Status status;
        MPI_Recv(task, 1, MPI_INT, MPI_ANY_SOURCE, 0, MPI_COMM_WORLD, &status);
        compute(20);
        MPI_Send(task, 16, MPI_INT, status.MPI_SOURCE, 0, MPI_COMM_WORLD);
    }
    for (int i = 0; rank > 0 && i < 5; i++) {
        MPI_Send(task, 1, MPI_INT, 0, 0, MPI_COMM_WORLD);
        MPI_Recv(task, 16, MPI_INT, 0, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
        compute(task_work);
    }
}

/* All ranks sum and scan a table with `entry_count` entries per rank. */
static void run_census(long entry_count)
{
    double *table = allocate(8 * entry_count * size);
    for (int step = 0; step < 4; step++) {
        compute(15000 + entry_count * size);
        MPI_Allreduce(MPI_IN_PLACE, table, (int)entry_count * size, MPI_DOUBLE, MPI_SUM,
                      MPI_COMM_WORLD);
    }
}

/* Cannon's matrix product, with one shift of two blocks per row of the grid. */
static void run_cannon(long order)
{
    const Grid grid = create_grid(2, 1);
    const long element_count = order * order / size;
    char *blocks = allocate(3 * 8 * element_count);
    for (int step = 0; step < grid.extents[0]; step++) {
        compute(element_count);
        for (int axis = 0; axis < 2; axis++)
            MPI_Sendrecv(blocks, 8 * (int)element_count, MPI_BYTE, grid.neighbors[axis][0], 0,
                         blocks + 8 * element_count, 8 * (int)element_count, MPI_BYTE,
                         grid.neighbors[axis][1], 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    }
}

/* A transport sweep from each corner of the grid. */
static void run_octants(long block_work)
{
    const Grid grid = create_grid(2, 0);
    double *fluxes = allocate(1 << 18);
    for (int block = 0; block < 4 * 6; block++) {
        const int sides[2] = { block / 6 % 2, block / 12 };
        for (int axis = 0; axis < 2; axis++)
            MPI_Recv(fluxes, 256, MPI_DOUBLE, grid.neighbors[axis][sides[axis]], 0, MPI_COMM_WORLD,
                     MPI_STATUS_IGNORE);
        compute(block_work);
        for (int axis = 0; axis < 2; axis++)
            MPI_Send(fluxes, 256, MPI_DOUBLE, grid.neighbors[axis][!sides[axis]], 0,
                     MPI_COMM_WORLD);
    }
    reduce_scalar(MPI_COMM_WORLD);
}

/* A reduction along a binomial tree of point-to-point messages, as in TSQR. */
static void run_tree(long factor_bytes)
{
    char *factor = allocate(64 * factor_bytes);
    for (int step = 0; step < 8; step++) {
        compute(6000);
        int distance = 1;
        for (; distance < size && !(rank & distance); distance *= 2) {
            MPI_Recv(factor, (int)factor_bytes, MPI_BYTE,
                     rank + distance < size ? rank + distance : MPI_PROC_NULL, 0, MPI_COMM_WORLD,
                     MPI_STATUS_IGNORE);
            compute(800);
        }
        if (rank > 0)
            MPI_Send(factor, (int)factor_bytes, MPI_BYTE, rank - distance, 0, MPI_COMM_WORLD);
        MPI_Bcast(factor, (int)factor_bytes, MPI_BYTE, 0, MPI_COMM_WORLD);
    }
}

/* A stencil whose rank 0 gathers and formats a plane of each rank. */
static void run_checkpoint(long edge)
{
    const Grid grid = create_grid(3, 0);
    const int face_bytes = 8 * (int)(edge * edge);
    char *faces = allocate(7 * (size_t)face_bytes),
         *planes = allocate(rank ? 0 : (size_t)face_bytes * size);
    allocate(16 * edge * edge * edge);
    for (int step = 0; step < 8; step++) {
        exchange_halo(&grid, faces, face_bytes);
        compute(edge * edge * edge);
    }
    MPI_Gather(faces, face_bytes, MPI_BYTE, planes, face_bytes, MPI_BYTE, 0, MPI_COMM_WORLD);
    compute(rank ? 0 : 2 * edge * size);
}

/* All pairs of `particle_count` particles per rank interact. */
static void run_particles(long particle_count)
{
    char *particles = allocate(24 * particle_count * size);
    allocate(particle_count * particle_count);
    for (int step = 0; step < 2; step++) {
        MPI_Allgather(MPI_IN_PLACE, 0, MPI_BYTE, particles, 24 * (int)particle_count, MPI_BYTE,
                      MPI_COMM_WORLD);
        compute(particle_count * particle_count * size / 100);
    }
}

/* A halo exchange by a neighbourhood collective. */
static void run_neighbors(long face_bytes)
{
    const Grid grid = create_grid(3, 1);
    char *send = allocate(6 * face_bytes), *receive = allocate(6 * face_bytes);
    MPI_Comm comm;
    MPI_Cart_create(MPI_COMM_WORLD, 3, grid.extents, (int[]){ 1, 1, 1 }, 0, &comm);
    for (int step = 0; step < 20; step++) {
        MPI_Neighbor_alltoall(send, (int)face_bytes, MPI_BYTE, receive, (int)face_bytes, MPI_BYTE,
                              comm);
        compute(4000);
        if (step % 4 == 0)
            reduce_scalar(comm);
    }
}

/* Strong scaling of an OpenMP stencil on strips, with a serial part. */
static void run_threads(long edge)
{
    const Grid grid = create_grid(1, 0);
    char *rows = allocate(7 * 8 * edge);
    allocate(16 * edge * (edge / size + 2));
    for (int step = 0; step < 6; step++) {
        exchange_halo(&grid, rows, 8 * (int)edge);
        compute(edge / 2);
#pragma omp parallel for
        for (int i = 0; i < 4; i++)
            compute(edge * edge / size / 8);
        reduce_scalar(MPI_COMM_WORLD);
    }
}

int main(int argc, char **argv)
{
    static const Workload workloads[] = {
        { "lattice", run_lattice },
        { "pencil", run_pencil },
        { "sort", run_sort },
        { "farm", run_farm },
        { "census", run_census },
        { "cannon", run_cannon },
        { "octants", run_octants },
        { "tree", run_tree },
        { "checkpoint", run_checkpoint },
        { "particles", run_particles },
        { "neighbors", run_neighbors },
        { "threads", run_threads },
        { 0 },
    };
    return run_workload(workloads, argc, argv);
}
