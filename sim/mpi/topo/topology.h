/* Process topologies: Cartesian grids, graphs and distributed graphs. */
#pragma once

#include "sim/mpi/comm/comm.h"

/* A single immutable GRcBox. The arrays point into `storage`. */
typedef struct CommTopology {
    int kind; /* MPI_CART, MPI_GRAPH or MPI_DIST_GRAPH */
    union {
        struct {
            int ndims;
            int *dims, *periods, *coords, *neighbors;
        } cart;
        struct { /* shared by all members */
            int nnodes, nedges;
            int *index, *edges;
        } graph;
        struct {
            int indegree, outdegree;
            bool weighted;
            int *sources, *source_weights, *destinations, *destination_weights;
        } dist;
    };
    int storage[];
} CommTopology;

/* Neighbor ranks in the order that the standard defines. A Cartesian topology lists, for each
 * dimension, the neighbor in the negative and then the positive direction; either may be
 * MPI_PROC_NULL. A message to destination i is received from source i ^ 1, which matters when a
 * periodic dimension has fewer than three ranks. */
typedef struct {
    int source_count, destination_count;
    const int *sources, *destinations;
} Neighbors;

/* Returns the neighbors of `rank`, valid for the lifetime of `topology`. Unless the kind is
 * MPI_GRAPH, `rank` must be the rank that owns `topology`. */
Neighbors topology_get_neighbors(const CommTopology *topology, int rank);

/* Returns a zero-initialized topology with capacity for `value_count` integers. */
CommTopology *topology_new(int kind, size_t value_count);

/* Reserves `value_count` integers at `*cursor`, copies `values` into them unless `values` is
 * nullptr, and advances `*cursor`. Returns the reserved array. */
int *topology_store_array(int **cursor, const int *values, int value_count);
