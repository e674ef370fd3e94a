/* Manual pages and shell completion, generated from the command and option tables. */
#pragma once

#include <glib.h>

/* Writes the manual pages and the completion script under `directory`, in the layout of /usr/share.
 */
bool manual_write_files(const char *directory, GError **error);
