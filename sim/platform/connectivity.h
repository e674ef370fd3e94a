/* Checks that all hosts of a run are mutually reachable. SimGrid would detect a missing route only
 * during the run, and then abort or deliver the message in zero time. */
#pragma once

#include "sim/platform/xml/platform_graph.h"

/* `groups` contains each HostGroup that the run uses, possibly more than once. */
bool connectivity_check_hosts(const PlatformGraph *graph, const GPtrArray *groups, GError **error);
