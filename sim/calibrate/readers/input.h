/* Reads a file of benchmark output in any of the supported formats. */
#pragma once

#include "sim/calibrate/readers/run_set.h"

/* Adds the runs in the file `path` to `set`. Fails if the file has no benchmark output, or an
 * invalid row. */
bool input_read_file(RunSet *set, const char *path, GError **error);
