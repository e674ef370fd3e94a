#include "sim/report/charts/axis_scale.h"

#include <math.h>

static constexpr int TARGET_STEP_COUNT = 6;

static constexpr double MIN_LOGARITHMIC_RATIO = 30;
static constexpr double MAX_MAGNITUDE = 1e100;

static AxisScale make_logarithmic_scale(double min_value, double max_value, Unit unit, double base)
{
    const double first_exponent = floor(log(min_value) / log(base) + 1e-9);
    const double last_exponent = MAX(first_exponent + 1, ceil(log(max_value) / log(base) - 1e-9));
    const double stride = ceil((last_exponent - first_exponent) / (TARGET_STEP_COUNT + 1));
    AxisScale scale = { .unit = unit, .is_logarithmic = true };
    scale.tick_count = (int)ceil((last_exponent - first_exponent) / stride) + 1;
    for (int i = 0; i < scale.tick_count; i++)
        scale.ticks[i] = pow(base, first_exponent + i * stride);
    return scale;
}

static double round_step(double raw_step, Unit unit)
{
    if (unit == UNIT_BYTES)
        return exp2(ceil(log2(raw_step)));
    const double power = pow(10, floor(log10(raw_step)));
    return power * (raw_step <= power       ? 1
                    : raw_step <= 2 * power ? 2
                    : raw_step <= 5 * power ? 5
                                            : 10);
}

AxisScale scale_new(double min_value, double max_value, Unit unit, bool allow_logarithmic)
{
    min_value = fmax(min_value, -MAX_MAGNITUDE);
    max_value = fmin(max_value, MAX_MAGNITUDE);
    if (allow_logarithmic && min_value > 0 && max_value / MIN_LOGARITHMIC_RATIO > min_value)
        return make_logarithmic_scale(min_value, max_value, unit, unit == UNIT_BYTES ? 2 : 10);

    min_value = MIN(min_value, 0);
    max_value = MAX(max_value, 0);
    const double step = round_step(
        max_value > min_value ? max_value / TARGET_STEP_COUNT - min_value / TARGET_STEP_COUNT : 1,
        unit);
    const double first = floor(min_value / step);
    AxisScale scale = { .unit = unit };
    scale.tick_count = (int)CLAMP(ceil(max_value / step) - first + 1, 2, MAX_TICK_COUNT);
    for (int i = 0; i < scale.tick_count; i++)
        scale.ticks[i] = (first + i) * step;
    return scale;
}

AxisScale scale_new_for_counts(double min_value, double max_value)
{
    return make_logarithmic_scale(MAX(1, min_value), MAX(1, max_value), UNIT_NONE,
                                  max_value > 4096 ? 10 : 2);
}

double scale_normalize_value(const AxisScale *scale, double value)
{
    const double first = scale->ticks[0], last = scale->ticks[scale->tick_count - 1];
    return scale->is_logarithmic ? log(MAX(value, first) / first) / log(last / first)
                                 : (value - first) / (last - first);
}

UnitsText scale_format_value(const AxisScale *scale, double value)
{
    UnitsText formatted;
    if (scale->unit != UNIT_NONE && value > 0)
        return units_format(value, scale->unit);
    g_snprintf(formatted.text, sizeof formatted.text, "%.9g", value);
    return formatted;
}
