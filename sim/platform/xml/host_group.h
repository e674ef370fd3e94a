/* The hosts that one <host>, <cabinet> or <cluster> declares. A host is identified by its
 * zero-based index in its group. Hosts are never enumerated, so the cost is independent of the
 * group size. */
#pragma once

#include "sim/platform/node/node_type.h"
#include "sim/platform/xml/cluster.h"

static constexpr int MAX_HOSTS = 1 << 30;

typedef struct {
    const xmlNode *element;        /* the element that specifies the values, or nullptr */
    double bytes_per_s, latency_s; /* negative if unspecified */
} LinkAttributes;

typedef struct {
    const xmlNode *element;
    struct ZoneElement *zone_element; /* the group's entry in the zone tree */
    const char *prefix, *suffix;
    GArray *radicals; /* of IntRange; nullptr for a <host>, whose whole name is `prefix` */
    int host_count;
    double flops;
    Cluster *cluster;        /* nullptr except for a <cluster> */
    LinkAttributes link;     /* of a <cluster> or <cabinet> */
    LinkAttributes loopback; /* from a cluster's attributes, or a host's route to itself */
    const NodeType *node_type;
} HostGroup;

HostGroup *host_group_read(const xmlNode *element, GError **error);
void host_group_free(HostGroup *group);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(HostGroup, host_group_free)

/* Extends `group` with the host numbers from its highest radical up to MAX_HOSTS. */
void host_group_grow(HostGroup *group);

/* Returns the name of host `host_index` of `group`. The caller frees the string. */
char *host_group_format_name(const HostGroup *group, int host_index);

/* Returns the index of the host `name` in `group`, or -1. `group` must have radicals. */
int host_group_find_index(const HostGroup *group, const char *name);
