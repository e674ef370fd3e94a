/* Resolves the property values of each host. In increasing precedence: zones from outermost to
 * innermost, the host or cluster itself, and the command line. */
#pragma once

#include "sim/config/config.h"
#include "sim/platform/node/node_type.h"
#include "sim/platform/xml/platform_graph.h"

/* Sets the node type of each host group in `graph`, starting from the settings `defaults`. Returns
 * the distinct node types in an array that owns them, or nullptr with `error` set. */
GPtrArray *node_type_assign_all(const PlatformGraph *graph, const PropertySetting *defaults,
                                const RunConfig *config, GError **error);
