/* The search for sums of terms that explain the samples of one quantity. */
#pragma once

#include "models/scaling/least_squares.h"
#include "models/scaling/terms.h"

/* The costs that a mechanism predicts, by how a fit may correct them. */
typedef enum {
    SCALING_KNOWN_UPPER, /* overlap may reduce it, but it is rarely exceeded */
    SCALING_KNOWN_ROUGH,
    SCALING_KNOWN_EXACT, /* never corrected */
    SCALING_KNOWN_COUNT,
} ScalingKnownCost;

typedef struct {
    double variables[SCALING_VALUE_COUNT];
    /* Costs that a mechanism predicts here. The fitted terms are added to their sum. */
    double known[SCALING_KNOWN_COUNT];
} ScalingPoint;

typedef struct {
    ScalingPoint point;
    double value;
    double scale; /* positive; errors are relative to it */
} ScalingSample;

typedef struct {
    const ScalingSample *samples;
    int sample_count;
    double noise; /* a lower bound on the relative error of a sample */
    int max_term_count;
    bool has_grid;    /* the points have their ScalingGridValues, and terms may use them */
    double term_cost; /* added to the prior cost of each term other than the constant */
    /* Added per power of the node count in a term, unless the hypothesis is nearly exact. */
    double growth_cost;
    double max_exponents[SCALING_MAX_VARIABLES]; /* as in scaling_list_terms() */
} ScalingData;

/* The range in which a hypothesis holds: where `variable` is at least `min_value`. */
typedef struct {
    int variable;
    double min_value;
} ScalingRegime;

typedef struct {
    /* Ascending indexes into the terms. Index -m is a correction proportional to the sum of the
     * known costs in the bit mask m. */
    int columns[LEAST_SQUARES_MAX_COLUMNS];
    LeastSquaresFit fit;
    ScalingRegime regime;
    double error; /* relative, including the noise */
    double cost;  /* the negative logarithm of the hypothesis's weight */
} ScalingHypothesis;

/* Appends the best hypotheses for the samples within `regime` to `hypotheses`. Costs are comparable
 * between regimes. */
void hypothesis_search(const ScalingData *data, const GArray *terms, ScalingRegime regime,
                       GArray *hypotheses);

/* Returns the value at `point` of `column`, an entry of ScalingHypothesis.columns. */
double hypothesis_evaluate_column(const GArray *terms, int column, const ScalingPoint *point);

/* Returns the sum of the known costs of `point`. */
double hypothesis_sum_known_costs(const ScalingPoint *point);
