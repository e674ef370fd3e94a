/* The shape of a job's process grid, as values that scaling terms can use. */
#pragma once

/* Stores each ScalingGridValue of `process_count` processes at its index in `variables`. The
 * extents are those of MPI_Dims_create or, with `is_smooth`, those of a square and a cube. The
 * neighbour counts are 0 without `has_boundary`. */
void grid_values_compute(double process_count, bool is_smooth, bool has_boundary,
                         double *variables);
