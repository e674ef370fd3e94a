/* Builds topologies from hwloc's synthetic strings and XML files. The host is never probed. */
#pragma once

#include "sim/platform/node/node_topology.h"

/* Parses a `description` such as "package:2 numa:1 l3:1 core:28". */
Topology *hwloc_input_parse_synthetic(const char *description, GError **error);

/* Reads the lstopo file at `path`, in format 1, 2 or 3. hwloc_nics.h describes which adapters are
 * the NICs. */
Topology *hwloc_input_read_file(const char *path, GError **error);
