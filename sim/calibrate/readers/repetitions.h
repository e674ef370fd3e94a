/* Merges the runs of each benchmark into one series. */
#pragma once

#include "sim/calibrate/readers/run_set.h"

/* Sorts `runs` and returns an array of BenchmarkSeries, in benchmark_compare() order, that owns
 * their points. Returns nullptr and sets `error` if two runs of one benchmark differ too much to
 * come from the same node type. */
GArray *repetitions_merge(GArray *runs, GError **error);
