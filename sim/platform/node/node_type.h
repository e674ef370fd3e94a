/* A node type: the value and the origin of every property. */
#pragma once

#include "sim/platform/node/node_topology.h"
#include "sim/platform/node/settings.h"

typedef struct {
    PropertyValues values;
    Topology *topology;
    char *topology_path;       /* nullptr unless `topology` was read from a file */
    PropertySetting *settings; /* indexed like property_table */
} NodeType;

/* Parses and validates a copy of `settings`, and derives the properties that the topology implies.
 */
NodeType *node_type_new(const PropertySetting *settings, GError **error);
void node_type_free(NodeType *node_type);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(NodeType, node_type_free)

/* Scales the link bandwidth of `node_type` by the ratio of its aggregate NIC bandwidth to that of
 * `original`. */
void node_type_scale_link(NodeType *node_type, const NodeType *original);
