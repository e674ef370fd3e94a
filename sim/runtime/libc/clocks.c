#include "sim/runtime/libc/clocks.h"

#include <stdckdint.h>

static time_t get_start_seconds(clockid_t clock)
{
    switch (clock) {
    case CLOCK_REALTIME:
    case CLOCK_REALTIME_COARSE:
    case CLOCK_REALTIME_ALARM:
    case CLOCK_TAI:
        return 946684800; /* 2000-01-01 00:00:00 UTC; later dates lose precision in a double */
    default:
        return 0;
    }
}

struct timespec clock_get_reading(clockid_t clock, Picoseconds time_ps)
{
    return (struct timespec){ get_start_seconds(clock) + time_ps / SECOND,
                              time_ps % SECOND / NANOSECOND };
}

Picoseconds clock_get_deadline(clockid_t clock, const struct timespec *reading)
{
    if (reading->tv_sec < get_start_seconds(clock))
        return 0;
    const time_t seconds = reading->tv_sec - get_start_seconds(clock);
    return seconds >= NEVER / SECOND - 1 ? NEVER : seconds * SECOND + reading->tv_nsec * NANOSECOND;
}

Picoseconds clock_add_duration(Picoseconds start_ps, const struct timespec *duration)
{
    const Picoseconds duration_ps = clock_get_deadline(CLOCK_MONOTONIC, duration);
    Picoseconds end_ps;
    return ckd_add(&end_ps, start_ps, duration_ps) ? NEVER : end_ps;
}
