/* Short names for the points of a sweep, such as "N=4 2x8 e=2 wiring=full". */
#pragma once

#include "sim/results/result.h"

/* Returns a new array of the names of the options and properties whose values differ within
 * `configs`, an array of "config" objects. */
json_t *label_find_axes(const json_t *configs);

/* Formats the processes x threads per node of `config`, its endpoint count, and its value on each
 * other axis except `omitted_axis`, which may be nullptr. The caller frees the string. */
char *label_format(const json_t *config, const json_t *axes, const char *omitted_axis);

bool label_has_axis(const json_t *axes, const char *name);
