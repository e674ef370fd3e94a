/* The readers of benchmark output. Each adds the runs in `lines`, the null-terminated lines of the
 * file `path`, to `set`, and ignores the text of other formats. Each returns false, with `error`
 * set, for a row that is in its format but invalid. */
#pragma once

#include "sim/calibrate/readers/run_set.h"

/* The tables of OSU's and Intel's MPI benchmarks. */
bool table_reader_read(RunSet *set, const char *path, char *const *lines, GError **error);

/* Rows after a header with the columns benchmark, nodes, ppn, bytes and t_avg_us. */
bool csv_reader_read(RunSet *set, const char *path, char *const *lines, GError **error);

/* The output of McCalpin's STREAM. */
bool stream_reader_read(RunSet *set, const char *path, char *const *lines, GError **error);
