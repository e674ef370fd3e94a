/* Identifies a table of OSU's or Intel's MPI benchmarks by its title. */
#pragma once

#include "models/calibration/benchmark.h"

typedef struct {
    Benchmark benchmark; /* as if between two nodes, without the parameters that follow the title */
    bool is_imb;
    bool has_unknown_pair_count; /* osu_multi_lat */
} TableTitle;

/* Parses `text`, such as "OSU MPI Latency Test v7.5" or "Benchmarking PingPong". Returns false if
 * calibration has no use for that benchmark. */
bool table_title_parse(const char *text, TableTitle *title);
