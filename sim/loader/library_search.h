/* Finds libraries by asking ld.so, which lists them without running their code. The search
 * therefore follows the same run paths, LD_LIBRARY_PATH and cache as a native run. */
#pragma once

#include <glib.h>

/* Returns a new table that maps the name of each direct or indirect dependency of the ELF file
 * `path` to its path, or to nullptr if ld.so did not find it. If `extra_name` is not nullptr, the
 * table also covers that library and its dependencies. Returns nullptr and sets `error` if ld.so
 * fails. */
GHashTable *library_search_list_paths(const char *path, const char *extra_name, GError **error);
