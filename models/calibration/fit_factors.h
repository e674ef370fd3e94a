/* Fits the cost factors of a collective, size by size, to its measured times. */
#pragma once

#include "models/cost/message_costs.h"

/* A fitted factor is from the reciprocal of this value to this value. */
static constexpr double MAX_COST_FACTOR = 1000;

/* A time as a linear function of the cost factors. */
typedef struct {
    double scaled_s[COST_FACTOR_COUNT], fixed_s;
} CostTerms;

static inline double cost_terms_evaluate(const CostTerms *terms, const CostFactors *factors)
{
    double time_s = terms->fixed_s;
    for (CostFactorKind kind = 0; kind < COST_FACTOR_COUNT; kind++)
        time_s += terms->scaled_s[kind] * factors->values[kind];
    return time_s;
}

/* One measured time, and the model of it. Its factors are the product of those of two knots. */
typedef struct {
    int knot_indexes[2]; /* the second is -1 if there is only one */
    CostTerms terms;
    double time_s;
    double relative_noise;
} FactorSample;

/* The unknowns at one size. Consecutive knots form a function of the size. */
typedef struct {
    CostFactors prior, factors;
    double prior_weight; /* multiplies the loss of departing from `prior` */
    double step_weight;  /* likewise for the previous knot; 0 at the first knot of a function */
} FactorKnot;

CostFactors factor_sample_get_factors(const FactorSample *sample, const FactorKnot *knots);

/* Improves the `factors` of each of `knots` so that they reproduce `samples`, while staying close
 * to their `prior` and to those of the adjacent knots. Returns the loss, in squared standard
 * deviations, without the terms between knots. */
double fit_factors(const FactorSample *samples, int sample_count, FactorKnot *knots,
                   int knot_count);

/* Sets `path[i]` to the candidate for each of `size_count` sizes that minimizes the sum of
 * `losses[i * candidate_count + path[i]]`, plus `switch_loss` for each change of candidate. */
void fit_choose_candidates(const double *losses, int size_count, int candidate_count,
                           double switch_loss, int *path);
