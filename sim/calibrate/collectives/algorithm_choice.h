/* Infers which algorithm the library used at each measured size. */
#pragma once

#include "sim/calibrate/collectives/measured_rows.h"

/* Sets the `candidate` of each of `rows`, and appends the CollRules that select those to `rules`.
 */
void algorithm_choice_infer(const InferenceInput *input, MeasuredRow *rows, int row_count,
                            GArray *rules);
