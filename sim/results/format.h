/* Formats the metrics of a result for summaries, tables and reports. */
#pragma once

#include "models/memory/usage.h"
#include "sim/base/units.h"
#include "sim/results/result.h"

#define FORMAT_WHAT_IF_NOT_APPLICABLE \
    "the program creates no endpoints, and only one thread of a process communicates"

#define FORMAT_MEMORY_BOUND "assumed to be %g%% bound by memory bandwidth"

UnitsText format_metric(double metric);

const char *format_memory_part(MemoryCategory part);

UnitsText format_result_time(const json_t *result, const char *path);
UnitsText format_result_bytes(const json_t *result, const char *path);

/* Formats `ratio` with about three significant digits: 0.25, 1.61, 23.2, 284. */
UnitsText format_ratio(double ratio);

/* Formats `count` as 1,234,567, independent of the locale. */
UnitsText format_count(double count);

/* Formats `count` with the singular or plural of `noun`: "1 node", "2 processes". */
UnitsText format_count_with_noun(double count, const char *noun);
