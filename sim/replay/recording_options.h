/* A recording in place of the program on a command line. */
#pragma once

#include "sim/config/options.h"

/* If the operand of `command_line` is a recording, adds the options that describe the recorded job
 * unless they are given. Returns false and sets `error` if the recording is invalid. */
bool recording_adopt_options(CommandLine *command_line, GError **error);
