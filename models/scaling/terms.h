/* The candidate terms of a scaling model: products of x^a log2^b x over the variables, as in
 * Extra-P's performance model normal form. */
#pragma once

#include <glib.h>

/* Variable 0 is the node count; the others are application parameters. */
static constexpr int SCALING_MAX_VARIABLES = 3;

/* Two values of a variable determine a term, and a third validates it. */
static constexpr int SCALING_MIN_VALUE_COUNT = 3;

/* The extents of the balanced 2-D and 3-D process grids follow the variables. They are step
 * functions of the node count, which no power of it matches. */
typedef enum {
    SCALING_ROWS = SCALING_MAX_VARIABLES,
    SCALING_COLUMNS,
    SCALING_2D_EXTENT_SUM,
    SCALING_3D_MAX_EXTENT,
    SCALING_3D_EXTENT_SUM,
    /* The most neighbours that a process has if the grid is not periodic; may be 0 to exclude them.
     */
    SCALING_2D_FACE_COUNT,
    SCALING_3D_FACE_COUNT,
    SCALING_3D_NEIGHBOR_COUNT,
    SCALING_VALUE_COUNT,
} ScalingGridValue;

typedef struct {
    int numerator, denominator;  /* of the exponent a */
    int log_power;               /* b */
    float prior_cost;            /* the negative logarithm of the factor's prior weight */
    ScalingGridValue grid_value; /* multiplies the factor, unless it is 0 */
} ScalingFactor;

typedef struct {
    const ScalingFactor *factors[SCALING_MAX_VARIABLES]; /* nullptr for a factor of 1 */
    double prior_cost;
} ScalingTerm;

/* Returns a new array of the ScalingTerms in the variables whose bits are set in `variable_mask`.
 * The first term is the constant. Terms with a ScalingGridValue need `has_grid`. No factor grows
 * faster than its variable to the power `max_exponents[variable]`, unless that is 0. */
GArray *scaling_list_terms(unsigned variable_mask, bool has_grid, const double *max_exponents);

/* `variables` has SCALING_VALUE_COUNT entries; the first SCALING_MAX_VARIABLES that `term` uses are
 * positive. */
double scaling_evaluate_term(const ScalingTerm *term, const double *variables);

/* Returns true if `term` is constant or decays in a variable, so that a negative coefficient
 * describes saturation, not unbounded decline. */
bool scaling_term_may_be_negative(const ScalingTerm *term);

/* Formats `term` as "N^(1/2) log N n^3", or "constant". The caller frees the string. */
char *scaling_format_term(const ScalingTerm *term, const char *const *variable_names);
