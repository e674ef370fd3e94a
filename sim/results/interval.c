#include "sim/results/interval.h"

ResultInterval interval_read(const json_t *result, const char *path)
{
    const json_t *ends = result_get_value(result, path);
    return (ResultInterval){ json_number_value(json_array_get(ends, 0)),
                             json_number_value(json_array_get(ends, 1)) };
}

UnitsText interval_format(const json_t *result, const char *path, Unit unit)
{
    const ResultInterval interval = interval_read(result, path);
    UnitsText text;
    g_snprintf(text.text, sizeof text.text, "%s to %s", units_format(interval.low, unit).text,
               units_format(interval.high, unit).text);
    return text;
}
