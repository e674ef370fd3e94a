/* Simulates one run and writes its summary and output files; implements `epsim run`. */
#pragma once

#include "sim/config/options.h"

/* Terminates the host process with the exit status of the run. Returns only if the run cannot
 * start, with EXIT_BAD_INPUT and `error` set. This is the only function of libepsim that the
 * command calls: the simulation must use the library's state, as the program's calls do. */
[[gnu::visibility("default")]] int epsim_execute_run(CommandLine *command_line, GError **error);
