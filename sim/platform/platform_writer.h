/* Writes the platforms that epsim generates: one flat cluster of identical nodes. */
#pragma once

#include <glib.h>

/* Opens the platform and its cluster, for properties and comments to be added. `comment` must not
 * contain "--". */
GString *platform_writer_begin(const char *comment, int core_count, const char *bandwidth,
                               const char *latency);

void platform_writer_add_comment(GString *text, const char *comment);
void platform_writer_add_property(GString *text, const char *name, const char *value);

/* Closes the cluster and the platform. */
void platform_writer_end(GString *text);
