/* Clock functions for tests that also run natively. */
#pragma once

#include <time.h>

#include "check.h"

static inline double get_time_s(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return time.tv_sec + time.tv_nsec / 1e9;
}

static inline struct timespec make_deadline(clockid_t clock, int timeout_ms)
{
    struct timespec time;
    clock_gettime(clock, &time);
    const long deadline_ns = time.tv_nsec + timeout_ms * 1000000L;
    return (struct timespec){ time.tv_sec + deadline_ns / 1000000000, deadline_ns % 1000000000 };
}

/* Checks that `expected_s` have elapsed since `start_s`. The upper bound, `tolerance_s` later,
 * applies only in simulation, since a native run can be delayed arbitrarily. */
#ifdef EPSIM
#define CHECK_ELAPSED(start_s, expected_s, tolerance_s)       \
    CHECK(get_time_s() - (start_s) >= 0.999 * (expected_s) && \
          get_time_s() - (start_s) <= (expected_s) + (tolerance_s))
#else
#define CHECK_ELAPSED(start_s, expected_s, tolerance_s) \
    CHECK(get_time_s() - (start_s) >= 0.999 * (expected_s))
#endif
