/* How a loop's execution in the core overlaps with its data transfers. The roofline model takes the
 * longer of the two times and the ECM model, on Intel's processors, nearly their sum. Real loops
 * lie in between, so the model takes their 4-norm; docs/accuracy.md says how that was chosen. */
#pragma once

#include <math.h>

static inline double overlap_raise_time(double time)
{
    return (time * time) * (time * time);
}

/* Returns the time of a loop, in the unit of the arguments. */
static inline double overlap_get_time(double core_time, double transfer_time)
{
    return sqrt(sqrt(overlap_raise_time(core_time) + overlap_raise_time(transfer_time)));
}

/* Returns the core time of a loop that takes `total_time` with `transfer_time`. */
static inline double overlap_get_core_time(double total_time, double transfer_time)
{
    return total_time > transfer_time
               ? sqrt(sqrt(overlap_raise_time(total_time) - overlap_raise_time(transfer_time)))
               : 0;
}
