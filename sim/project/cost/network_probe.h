/* Reads the latencies and the link contention of a platform's routes at a given node count. */
#pragma once

#include "models/scaling/exchange.h"
#include "sim/platform/platform.h"

/* Fills `profile` for the first `node_count` hosts of `platform`, which was read for `config`. The
 * routes are loaded in a child process, because SimGrid can load only one platform. */
bool network_probe_run(const Platform *platform, const RunConfig *config, int node_count,
                       NetworkProfile *profile, GError **error);
