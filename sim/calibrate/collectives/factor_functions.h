/* The unknowns of a fit. The factors of each algorithm are a function of the block size, by which
 * libraries switch their parameters. If its messages combine blocks, that is multiplied by a
 * function of the total size, which the messages' sizes follow. */
#pragma once

#include "sim/calibrate/collectives/measured_rows.h"

typedef struct {
    const InferenceInput *input;
    GArray *functions; /* private */
    GArray *knots;     /* of FactorKnot, for all functions */
} FactorFunctions;

/* Creates the functions that cover `rows`, whose candidates must be set. */
void factor_functions_init(FactorFunctions *set, const InferenceInput *input,
                           const MeasuredRow *rows, int row_count);
void factor_functions_clear(FactorFunctions *set);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(FactorFunctions, factor_functions_clear)

/* Sets the knot indexes of `sample` to those of `row`. */
void factor_functions_locate_row(const FactorFunctions *set, const MeasuredRow *row,
                                 FactorSample *sample);

/* Appends the CollRules that give the fitted factors to `rules`. */
void factor_functions_append_rules(const FactorFunctions *set, GArray *rules);
