/* Simulated time. Integers make runs bit-reproducible; the range is about 100 days. */
#pragma once

#include <stdint.h>

typedef int64_t Picoseconds;

static constexpr Picoseconds NANOSECOND = 1000;
static constexpr Picoseconds MICROSECOND = 1000 * NANOSECOND;
static constexpr Picoseconds MILLISECOND = 1000 * MICROSECOND;
static constexpr Picoseconds SECOND = 1000 * MILLISECOND;
static constexpr Picoseconds NEVER = INT64_MAX;

/* Rounds `seconds` to the nearest picosecond; returns NEVER on overflow. */
static inline Picoseconds seconds_to_ps(double seconds)
{
    const double rounded_ps = seconds * 1e12 + 0.5;
    return rounded_ps < 0x1p63 ? (Picoseconds)rounded_ps : NEVER;
}

static inline double ps_to_seconds(Picoseconds time_ps)
{
    return (double)time_ps / 1e12;
}
