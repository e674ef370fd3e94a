/* The routes that a platform declares. */
#pragma once

#include "sim/platform/xml/platform_graph.h"

/* Adds every route and <host_link> to `graph`, rejecting input that SimGrid would abort on. */
bool routes_read(PlatformGraph *graph, GError **error);

/* Returns true if a route or bypass route is declared from `source` to `destination`, which are
 * children of one zone. */
bool routes_is_declared(const PlatformGraph *graph, const ZoneElement *source,
                        const ZoneElement *destination);
