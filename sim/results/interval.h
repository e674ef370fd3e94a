/* The intervals in a projection: arrays of a low and a high end. */
#pragma once

#include "sim/base/units.h"
#include "sim/results/result.h"

typedef struct {
    double low, high;
} ResultInterval;

/* Returns zeros if `result` has no interval at `path`. */
ResultInterval interval_read(const json_t *result, const char *path);

/* Formats the interval at `path` as "1.2 ms to 1.5 ms". */
UnitsText interval_format(const json_t *result, const char *path, Unit unit);
