#include "models/cost/memory_system.h"

double memory_system_get_bandwidth(const Curve *bandwidth, int active_cores)
{
    return curve_evaluate(bandwidth, (size_t)active_cores);
}
