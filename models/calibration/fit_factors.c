/* Gauss-Newton iteration on the logarithms of the factors. Measurements and differences between
 * sizes have a Cauchy loss, because both have outliers: noisy runs, and changes of protocol. */
#include "models/calibration/fit_factors.h"

#include <glib.h>
#include <gsl/gsl_linalg.h>
#include <gsl/gsl_statistics_double.h>
#include <math.h>

static constexpr int ITERATION_COUNT = 12;
static constexpr int LEAST_SQUARES_ITERATION_COUNT = 3;
static constexpr double MAX_LOG_STEP = 0.7;

/* Standard deviations of a factor's logarithm: from its prior, and between adjacent sizes. They
 * were chosen on the machines of docs/accuracy.md. */
static const double prior_deviations[COST_FACTOR_COUNT] = { 2.8, 2.1, 2.1, 2.1, 0.7 };
static const double step_deviations[COST_FACTOR_COUNT] = { 0.2, 0.3, 0.3, 0.3, 0.2 };
static constexpr double OUTLIER_STEP_DEVIATIONS = 3;

typedef struct {
    gsl_matrix *matrix;
    gsl_vector *gradient;
} NormalEquations;

/* The non-zero derivatives of one residual. */
typedef struct {
    int count;
    int indexes[2 * COST_FACTOR_COUNT];
    double values[2 * COST_FACTOR_COUNT];
} Jacobian;

/* Does nothing if `knot_index` is -1. */
static void append_derivative(Jacobian *jacobian, int knot_index, int kind, double derivative)
{
    if (knot_index < 0)
        return;
    jacobian->indexes[jacobian->count] = knot_index * COST_FACTOR_COUNT + kind;
    jacobian->values[jacobian->count++] = derivative;
}

/* Adds weight * (residual - jacobian . step)^2. */
static void add_equation(NormalEquations equations, const Jacobian *jacobian, double residual,
                         double weight)
{
    for (int i = 0; i < jacobian->count; i++) {
        const double weighted = weight * jacobian->values[i];
        *gsl_vector_ptr(equations.gradient, jacobian->indexes[i]) += weighted * residual;
        for (int j = 0; j < jacobian->count; j++)
            *gsl_matrix_ptr(equations.matrix, jacobian->indexes[i], jacobian->indexes[j]) +=
                weighted * jacobian->values[j];
    }
}

CostFactors factor_sample_get_factors(const FactorSample *sample, const FactorKnot *knots)
{
    const int *indexes = sample->knot_indexes;
    return cost_factors_multiply(knots[indexes[0]].factors,
                                 indexes[1] < 0 ? UNIT_COST_FACTORS : knots[indexes[1]].factors);
}

/* Returns the sample's loss. */
static double add_sample(NormalEquations equations, const FactorSample *sample,
                         const FactorKnot *knots, bool is_robust)
{
    const CostFactors factors = factor_sample_get_factors(sample, knots);
    const double time_s = cost_terms_evaluate(&sample->terms, &factors);
    if (time_s <= 0)
        return 0;
    const double residual = log(sample->time_s / time_s) / sample->relative_noise;
    Jacobian jacobian = { 0 };
    for (int i = 0; i < 2; i++)
        for (int kind = 0; kind < COST_FACTOR_COUNT; kind++)
            append_derivative(&jacobian, sample->knot_indexes[i], kind,
                              sample->terms.scaled_s[kind] * factors.values[kind] / time_s /
                                  sample->relative_noise);
    add_equation(equations, &jacobian, residual, is_robust ? 1 / (1 + residual * residual) : 1);
    return log1p(residual * residual);
}

/* Returns the loss of the prior. */
static double add_knot(NormalEquations equations, const FactorKnot *knots, int knot_index)
{
    const FactorKnot *knot = &knots[knot_index];
    double loss = 0;
    for (CostFactorKind kind = 0; kind < COST_FACTOR_COUNT; kind++) {
        const int index = knot_index * COST_FACTOR_COUNT + (int)kind;
        const double offset = log(knot->prior.values[kind] / knot->factors.values[kind]);
        const double prior_weight = knot->prior_weight * pow(prior_deviations[kind], -2);
        add_equation(equations, &(Jacobian){ 1, { index }, { 1 } }, offset, prior_weight);
        loss += prior_weight * offset * offset;
        if (knot->step_weight == 0)
            continue;
        const double step = log(knot->factors.values[kind] / knot[-1].factors.values[kind]);
        const double variance = pow(step_deviations[kind], 2) / knot->step_weight;
        add_equation(equations, &(Jacobian){ 2, { index - COST_FACTOR_COUNT, index }, { 1, -1 } },
                     step, 1 / (variance + pow(step / OUTLIER_STEP_DEVIATIONS, 2)));
    }
    return loss;
}

static void apply_step(NormalEquations equations, FactorKnot *knots)
{
    gsl_linalg_cholesky_decomp1(equations.matrix);
    gsl_linalg_cholesky_svx(equations.matrix, equations.gradient);
    for (size_t i = 0; i < equations.gradient->size; i++) {
        double *factor = &knots[i / COST_FACTOR_COUNT].factors.values[i % COST_FACTOR_COUNT];
        const double log_step = gsl_vector_get(equations.gradient, i);
        *factor *= exp(CLAMP(log_step, -MAX_LOG_STEP, MAX_LOG_STEP));
        *factor = CLAMP(*factor, 1 / MAX_COST_FACTOR, MAX_COST_FACTOR);
    }
}

double fit_factors(const FactorSample *samples, int sample_count, FactorKnot *knots, int knot_count)
{
    const size_t unknown_count = (size_t)knot_count * COST_FACTOR_COUNT;
    const NormalEquations equations = { gsl_matrix_alloc(unknown_count, unknown_count),
                                        gsl_vector_alloc(unknown_count) };
    double loss = 0;
    for (int iteration = 0; iteration < ITERATION_COUNT; iteration++) {
        gsl_matrix_set_zero(equations.matrix);
        gsl_vector_set_zero(equations.gradient);
        loss = 0;
        for (int i = 0; i < sample_count; i++)
            loss += add_sample(equations, &samples[i], knots,
                               iteration >= LEAST_SQUARES_ITERATION_COUNT);
        for (int i = 0; i < knot_count; i++)
            loss += add_knot(equations, knots, i);
        apply_step(equations, knots);
    }
    gsl_matrix_free(equations.matrix);
    gsl_vector_free(equations.gradient);
    return loss;
}

/* Viterbi's algorithm. */
void fit_choose_candidates(const double *losses, int size_count, int candidate_count,
                           double switch_loss, int *path)
{
    g_autofree double *totals = g_memdup2(losses, sizeof *losses * size_count * candidate_count);
    for (int size = 1; size < size_count; size++) {
        const double *previous = totals + (ptrdiff_t)(size - 1) * candidate_count;
        const double switched = gsl_stats_min(previous, 1, candidate_count) + switch_loss;
        for (int candidate = 0; candidate < candidate_count; candidate++)
            totals[size * candidate_count + candidate] += fmin(previous[candidate], switched);
    }
    for (int size = size_count; size-- > 0;) {
        const double *row = totals + (ptrdiff_t)size * candidate_count;
        const int best = (int)gsl_stats_min_index(row, 1, candidate_count);
        path[size] = size + 1 < size_count && row[path[size + 1]] <= row[best] + switch_loss
                         ? path[size + 1]
                         : best;
    }
}
