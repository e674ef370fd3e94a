/* Building blocks of the programs on which `epsim project` is checked. */
#pragma once

#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static int rank, size;
static volatile double sink;

typedef struct {
    const char *name;
    void (*run)(long problem_size);
} Workload;

/* Runs a chain of dependent operations for each of `count` cells. */
static void compute(long count)
{
    double value = sink;
    for (long i = 0; i < 3 * count; i++)
        value = value * 0.999 + 0.5;
    sink = value;
}

static void *allocate(size_t size_bytes)
{
    void *volatile memory = calloc(size_bytes + 1, 1);
    return memory;
}

static void reduce_scalar(MPI_Comm comm)
{
    double value = 1;
    MPI_Allreduce(MPI_IN_PLACE, &value, 1, MPI_DOUBLE, MPI_SUM, comm);
}

/* A process grid in row-major order. */
typedef struct {
    int dimension_count, extents[3];
    int neighbors[3][2];
} Grid;

static Grid create_grid(int dimension_count, int is_periodic)
{
    Grid grid = { .dimension_count = dimension_count };
    MPI_Dims_create(size, dimension_count, grid.extents);
    for (int axis = dimension_count - 1, stride = 1; axis >= 0; stride *= grid.extents[axis--]) {
        const int extent = grid.extents[axis], index = rank / stride % extent;
        for (int side = 0; side < 2; side++) {
            const int other = index + 2 * side - 1;
            const int is_inside = is_periodic || (other >= 0 && other < extent);
            grid.neighbors[axis][side] =
                is_inside ? rank + ((other + extent) % extent - index) * stride : MPI_PROC_NULL;
        }
    }
    return grid;
}

/* `buffer` holds seven faces. */
static void exchange_halo(const Grid *grid, char *buffer, int face_bytes)
{
    MPI_Request requests[12];
    const int face_count = 2 * grid->dimension_count;
    for (int i = 0; i < face_count; i++)
        MPI_Irecv(buffer + (size_t)(i + 1) * face_bytes, face_bytes, MPI_BYTE,
                  grid->neighbors[i / 2][i % 2], i ^ 1, MPI_COMM_WORLD, &requests[i]);
    for (int i = 0; i < face_count; i++)
        MPI_Isend(buffer, face_bytes, MPI_BYTE, grid->neighbors[i / 2][i % 2], i, MPI_COMM_WORLD,
                  &requests[face_count + i]);
    MPI_Waitall(2 * face_count, requests, MPI_STATUSES_IGNORE);
}

/* The arguments are the name of one of `workloads`, which ends with a zero entry, and a size. */
static int run_workload(const Workload *workloads, int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    while (workloads->name && (argc != 3 || strcmp(workloads->name, argv[1]) != 0))
        workloads++;
    if (workloads->name)
        workloads->run(strtol(argv[2], NULL, 10));
    else
        fprintf(stderr, "usage: %s WORKLOAD SIZE\n", argv[0]);
    MPI_Barrier(MPI_COMM_WORLD);
    MPI_Finalize();
    return !workloads->name;
}
