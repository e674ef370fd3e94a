/* epsim calibrate: fits a platform to the output of the OSU benchmarks. */
#pragma once

#include <glib.h>

/* `argv` is null-terminated, and argv[0] is "calibrate". Returns false and sets `error` on failure.
 */
bool calibrate_command_execute(char **argv, GError **error);
