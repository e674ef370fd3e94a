/* epsim platform list | show | import | properties. */
#pragma once

#include <glib.h>

/* `argv` is null-terminated, and argv[0] is "platform". Returns false and sets `error` on failure.
 */
bool platform_command_execute(char **argv, GError **error);
