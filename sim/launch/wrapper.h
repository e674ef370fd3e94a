/* Starts a program through a wrapper script. The outer `epsim run` executes the script once, on the
 * host. The program or mpiexec in the script starts an inner `epsim run`, which takes the outer
 * options from the environment and writes its result to a temporary file. */
#pragma once

#include "sim/config/options.h"
#include "sim/results/result.h"

/* Returns the path of `program` if it is a script, which starts with "#!", otherwise nullptr. The
 * caller frees the string. */
char *wrapper_find_script(const char *program);

/* Runs the script in command_line->config.run.apps, whose allocation must be resolved and whose
 * arguments must be expanded. Returns the result of the simulation that the script started, with
 * the script's exit status if the simulation succeeded. Returns nullptr and sets `error` if there
 * is no result. */
json_t *wrapper_run_script(const CommandLine *command_line, GError **error);

/* In an inner `epsim run`, replaces the options of `command_line`, except --env, with those of the
 * outer command. Otherwise does nothing. */
bool wrapper_adopt_options(CommandLine *command_line, GError **error);
