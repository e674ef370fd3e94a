/* The scale of a chart axis: maps values to positions and selects round tick values. */
#pragma once

#include "sim/base/units.h"

static constexpr int MAX_TICK_COUNT = 16;

typedef struct {
    Unit unit;
    bool is_logarithmic;
    double ticks[MAX_TICK_COUNT]; /* the first and last ticks are the ends of the axis */
    int tick_count;
} AxisScale;

/* Returns a scale that covers `min_value` to `max_value`. The scale is logarithmic if
 * `allow_logarithmic` is set and the values are positive and far apart; otherwise it is linear and
 * includes zero. */
AxisScale scale_new(double min_value, double max_value, Unit unit, bool allow_logarithmic);

/* Returns a logarithmic scale for node or endpoint counts. */
AxisScale scale_new_for_counts(double min_value, double max_value);

/* Returns the position of `value`, from 0 at the first tick to 1 at the last tick. */
double scale_normalize_value(const AxisScale *scale, double value);

UnitsText scale_format_value(const AxisScale *scale, double value);
