#include "sim/project/grid_values.h"

#include <math.h>

#include "models/scaling/terms.h"
#include "sim/mpi/topo/cartesian.h"

typedef struct {
    double max_extent, min_extent, extent_sum;
    double face_count, neighbor_count;
} GridShape;

static GridShape compute_shape(double process_count, int dimension_count, bool is_smooth)
{
    int factors[3] = { 0 };
    if (!is_smooth && process_count >= 1 && process_count <= G_MAXINT)
        cart_compute_balanced_dims((int)round(process_count), dimension_count, factors);
    GridShape shape = { .min_extent = INFINITY };
    double block_count = 1;
    for (int i = 0; i < dimension_count; i++) {
        const double extent = factors[i] ? factors[i] : pow(process_count, 1.0 / dimension_count);
        shape.max_extent = fmax(shape.max_extent, extent);
        shape.min_extent = fmin(shape.min_extent, extent);
        shape.extent_sum += extent;
        shape.face_count += fmin(2, extent - 1);
        block_count *= fmin(3, extent);
    }
    shape.neighbor_count = block_count - 1;
    return shape;
}

void grid_values_compute(double process_count, bool is_smooth, bool has_boundary, double *variables)
{
    const GridShape plane = compute_shape(process_count, 2, is_smooth);
    const GridShape volume = compute_shape(process_count, 3, is_smooth);
    variables[SCALING_ROWS] = plane.max_extent;
    variables[SCALING_COLUMNS] = plane.min_extent;
    variables[SCALING_2D_EXTENT_SUM] = plane.extent_sum;
    variables[SCALING_3D_MAX_EXTENT] = volume.max_extent;
    variables[SCALING_3D_EXTENT_SUM] = volume.extent_sum;
    variables[SCALING_2D_FACE_COUNT] = has_boundary ? plane.face_count : 0;
    variables[SCALING_3D_FACE_COUNT] = has_boundary ? volume.face_count : 0;
    variables[SCALING_3D_NEIGHBOR_COUNT] = has_boundary ? volume.neighbor_count : 0;
}
