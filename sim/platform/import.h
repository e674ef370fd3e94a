/* Generates a platform from an hwloc file. */
#pragma once

#include <glib.h>

/* Returns the XML of a growing flat cluster of the node at `hwloc_path`, with the default
 * platform's NICs and MPI stack. The XML references `hwloc_path` only if the topology is irregular.
 * The caller frees the string. */
char *import_platform(const char *hwloc_path, GError **error);
