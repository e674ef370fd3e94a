/* The benchmark runs that the readers have found, and the input that they could not use. */
#pragma once

#include <glib.h>

#include "models/calibration/benchmark.h"

static constexpr int MAX_MEASURED_PPN = 16384;
static constexpr int MAX_WINDOW_SIZE = 1 << 20;
static constexpr int DEFAULT_WINDOW_SIZE = 64;

/* One result table. */
typedef struct {
    BenchmarkSeries series;
    char *source_location; /* file:line of the table's title or first row */
    bool may_differ;       /* other runs of the benchmark may have had another placement */
} BenchmarkRun;

/* The launch parameters that a benchmark does not print. 0 means unknown. */
typedef struct {
    int node_count, ppn, window_size;
} LaunchParams;

typedef struct {
    GArray *runs;        /* of BenchmarkRun */
    GPtrArray *unused;   /* a message for each table or row that calibration does not use */
    LaunchParams launch; /* from the command line */
    int core_count;      /* from the command line, or 0 */
    bool has_assumed_window;
} RunSet;

RunSet *run_set_new(void);
void run_set_free(RunSet *set);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(RunSet, run_set_free)

/* Adds a run with a copy of `points`, an array of CurvePoint in ascending size. */
void run_set_add_run(RunSet *set, Benchmark benchmark, const GArray *points, const char *location,
                     bool may_differ);

[[gnu::format(printf, 2, 3)]]
void run_set_report_unused(RunSet *set, const char *format, ...);

/* Returns true if `point` has a size and a time that a benchmark can have measured. */
bool run_point_is_plausible(CurvePoint point);

/* Returns the value of `text`, which may have a decimal comma, or NAN if `text` is not a number. */
double run_parse_number(const char *text);

/* Returns true if `value` is an integer from 1 to `limit`. */
bool run_is_valid_count(double value, int limit);

/* Sets the kind and placement of `benchmark`, whose `kind` is that of a run between two nodes, for
 * a run on `node_count` nodes. Returns false if calibration has no use for that placement. */
bool run_place_benchmark(Benchmark *benchmark, int node_count);

/* Returns the interned name of the collective that `name` spells in any case, or nullptr if
 * calibration does not fit that collective. */
const char *run_find_collective(const char *name);

/* Returns a name such as "osu_mbw_mr, 16 pairs". The caller frees the string. */
char *run_format_name(const Benchmark *benchmark);
