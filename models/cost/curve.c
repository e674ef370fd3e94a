#include "models/cost/curve.h"

double curve_evaluate(const Curve *curve, size_t size_bytes)
{
    if (curve->point_count == 0)
        return 0;
    const double x = (double)size_bytes;
    const CurvePoint *high = curve->points, *last = high + curve->point_count - 1;
    while (high < last && high->bytes < x)
        high++;
    if (high == curve->points || high->bytes <= x)
        return high->value;
    const CurvePoint *low = high - 1;
    return low->value + (high->value - low->value) * (x - low->bytes) / (high->bytes - low->bytes);
}
