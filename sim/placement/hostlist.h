/* Slurm's host list expressions, such as "login,rack[1-2]node[01-04,07]". */
#pragma once

#include <glib.h>

static constexpr guint HOSTLIST_MAX_HOSTS = 1 << 20;

/* Returns the names that `expression` lists, in order, or nullptr with `error` set if it is
 * malformed or lists more than `max_count`. */
GPtrArray *hostlist_expand(const char *expression, guint max_count, GError **error);
