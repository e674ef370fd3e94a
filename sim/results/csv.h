/* Formats results as CSV, for pandas and spreadsheets. */
#pragma once

#include "sim/results/result.h"

/* Returns a header and one row for each result in the array `points`. The caller frees the string.
 */
char *csv_format(const json_t *points);
