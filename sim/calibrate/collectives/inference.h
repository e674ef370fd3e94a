/* Infers the algorithms and the cost factors of one collective from its runs with one number of
 * ranks per node. */
#pragma once

#include "sim/calibrate/collectives/measured_rows.h"

/* Appends the CollRules for any node count to `rules`, and to `corrections` those that reproduce
 * the measured rows where `rules` do not. Reports the error without corrections, and any unused
 * rows, in input->calibration. */
void inference_fit_collective(const InferenceInput *input, GArray *rules, GArray *corrections);
