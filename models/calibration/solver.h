/* The numerical methods that calibration needs, from GSL. */
#pragma once

#include <stddef.h>

/* Returns the root of the increasing `function` between the positive bounds `low` and `high`, or
 * the nearer bound if the interval contains no root. */
double solver_find_root(double (*function)(double x, void *data), void *data, double low,
                        double high);

/* Updates `point`, an array of `dimension_count` values, to a local minimum of `loss`. The
 * Nelder-Mead search starts with steps of `initial_step`. */
void solver_find_minimum(double (*loss)(const double *point, void *data), void *data, double *point,
                         size_t dimension_count, double initial_step);
