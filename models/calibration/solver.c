#include "models/calibration/solver.h"

#include <gsl/gsl_multimin.h>
#include <gsl/gsl_roots.h>

static constexpr int MAX_ITERATIONS = 200;

double solver_find_root(double (*function)(double x, void *data), void *data, double low,
                        double high)
{
    if (function(low, data) >= 0)
        return low;
    if (function(high, data) <= 0)
        return high;

    gsl_function problem = { function, data };
    gsl_root_fsolver *solver = gsl_root_fsolver_alloc(gsl_root_fsolver_brent);
    gsl_root_fsolver_set(solver, &problem, low, high);
    for (int i = 0; i < MAX_ITERATIONS && gsl_root_test_interval(low, high, 0, 1e-5); i++) {
        gsl_root_fsolver_iterate(solver);
        low = gsl_root_fsolver_x_lower(solver);
        high = gsl_root_fsolver_x_upper(solver);
    }
    const double root = gsl_root_fsolver_root(solver);
    gsl_root_fsolver_free(solver);
    return root;
}

typedef struct {
    double (*loss)(const double *point, void *data);
    void *data;
} SolverObjective;

static double evaluate_objective(const gsl_vector *point, void *data)
{
    const SolverObjective *objective = data;
    return objective->loss(point->data, objective->data);
}

void solver_find_minimum(double (*loss)(const double *point, void *data), void *data, double *point,
                         size_t dimension_count, double initial_step)
{
    SolverObjective objective = { loss, data };
    gsl_multimin_function problem = { evaluate_objective, dimension_count, &objective };
    gsl_vector_view start = gsl_vector_view_array(point, dimension_count);
    gsl_vector *steps = gsl_vector_alloc(dimension_count);
    gsl_vector_set_all(steps, initial_step);

    gsl_multimin_fminimizer *minimizer =
        gsl_multimin_fminimizer_alloc(gsl_multimin_fminimizer_nmsimplex2, dimension_count);
    gsl_multimin_fminimizer_set(minimizer, &problem, &start.vector, steps);
    for (int i = 0;
         i < MAX_ITERATIONS && gsl_multimin_fminimizer_size(minimizer) > initial_step / 100; i++)
        gsl_multimin_fminimizer_iterate(minimizer);
    gsl_vector_memcpy(&start.vector, gsl_multimin_fminimizer_x(minimizer));
    gsl_multimin_fminimizer_free(minimizer);
    gsl_vector_free(steps);
}
