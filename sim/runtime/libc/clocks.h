/* Conversions between simulated time and POSIX clocks. Real-time clocks start at a fixed date. */
#pragma once

#include <time.h>

#include "sim/base/picoseconds.h"

/* Returns the value of `clock` at simulated time `time_ps`. */
struct timespec clock_get_reading(clockid_t clock, Picoseconds time_ps);

/* Returns the simulated time at which `clock` has the value `reading`: 0 if `reading` precedes the
 * run, and NEVER if the result would overflow. */
Picoseconds clock_get_deadline(clockid_t clock, const struct timespec *reading);

/* Returns `start_ps` plus `duration`, or NEVER on overflow. */
Picoseconds clock_add_duration(Picoseconds start_ps, const struct timespec *duration);

static inline bool clock_is_valid_timespec(const struct timespec *time)
{
    return time->tv_nsec >= 0 && time->tv_nsec < 1000000000;
}
