/* Cartesian grids. Ranks are in row-major order. */
#pragma once

#include "sim/mpi/topo/topology.h"

/* Returns a new Cartesian topology with the coordinates and neighbors of `rank`. */
CommTopology *cart_new(int ndims, const int *dims, const int *periods, int rank);

void cart_get_coords(const CommTopology *grid, int rank, int *coords);

/* Returns the rank at `coords`, or MPI_PROC_NULL if a coordinate is out of range in a non-periodic
 * dimension. */
int cart_get_rank(const CommTopology *grid, const int *coords);

/* Returns the rank at `displacement` along `dimension` from the rank that owns `grid`, or
 * MPI_PROC_NULL. */
int cart_get_shifted_rank(const CommTopology *grid, int dimension, int64_t displacement);

/* Returns the subgrid that keeps the dimensions set in `remain_dims` and contains the rank that
 * owns `grid`. Stores its index among all such subgrids in `*subgrid_index`. */
CommTopology *cart_create_subgrid(const CommTopology *grid, const int *remain_dims,
                                  int *subgrid_index);

/* Writes `factor_count` factors of `product` to `factors` in descending order, minimizing the
 * difference between the largest and the smallest. Ties are broken by maximizing the smallest
 * factors. `factor_count` must be at least 1. */
void cart_compute_balanced_dims(int product, int factor_count, int *factors);
