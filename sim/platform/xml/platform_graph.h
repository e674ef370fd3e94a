/* The zones, hosts, links and routes of a platform, with every name resolved. */
#pragma once

#include "sim/platform/xml/host_group.h"

/* A <link> or <backbone>. */
typedef struct {
    const xmlNode *element;
    int index;
    double bytes_per_s, latency_s;
    const char *sharing; /* SHARED, SPLITDUPLEX or FATPIPE */
} LinkSpec;

/* One traversal of a <link>. */
typedef struct {
    const LinkSpec *link;
    const char *direction;    /* UP or DOWN on a split-duplex link, else nullptr */
    bool has_fixed_direction; /* the reverse route uses the same direction */
} HopSpec;

typedef enum { ROUTING_FULL, ROUTING_FLOYD, ROUTING_DIJKSTRA, ROUTING_STAR } ZoneRouting;

/* A zone or a direct child of a zone. The <platform> itself is a zone without routes. */
typedef struct ZoneElement {
    const xmlNode *element;
    int index;                  /* in PlatformGraph.zone_elements */
    struct ZoneElement *parent; /* the enclosing zone */

    HostGroup *hosts; /* of a <host>, <cabinet> or <cluster> */
    HopSpec up, down; /* of a <host> that a <host_link> names */

    GPtrArray *children; /* nullptr except for a zone */
    ZoneRouting routing;
    GPtrArray *routes;
    LinkSpec *backbone;
} ZoneElement;

static constexpr int HOST_INDEX_ROUTER = -1;
static constexpr int HOST_INDEX_NETWORK = -2;

/* The target of a name: a host or router, a cluster's own router, or a whole zone or cluster. */
typedef struct {
    ZoneElement *zone_element;
    int host_index;
} NetPoint;

/* A declared route between two children of one zone. */
typedef struct {
    ZoneElement *source, *destination;
    NetPoint source_gateway, destination_gateway; /* zeroed unless the ends are zones or clusters */
    bool is_symmetric, is_bypass;
    GArray *hops;
} RouteSpec;

typedef struct {
    ZoneElement *root;
    GPtrArray *zone_elements, *links;
    GPtrArray *groups;              /* of HostGroup, in file order */
    GPtrArray *numbered_groups;     /* the `groups` that have radicals */
    GHashTable *elements_by_name;   /* zones, clusters, routers and single hosts */
    GHashTable *clusters_by_router; /* router name to the cluster's ZoneElement */
    GHashTable *links_by_name;      /* of LinkSpec */
    GHashTable *routed_pairs; /* the ordered pairs of ZoneElements that a RouteSpec connects */
} PlatformGraph;

/* Reads everything except routes and properties. `root` must have passed schema_check(). */
PlatformGraph *platform_graph_read(const xmlNode *root, GError **error);
void platform_graph_free(PlatformGraph *graph);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(PlatformGraph, platform_graph_free)

/* Resolves `name`. The result's `zone_element` is nullptr if `name` is not declared. */
NetPoint platform_graph_find_point(const PlatformGraph *graph, const char *name);

/* Returns "did you mean ...?" with the key of `names` nearest to `name`, or else a copy of
 * `fallback`. The caller frees the string. */
char *platform_graph_suggest_name(GHashTable *names, const char *name, const char *fallback);

/* Returns true if `member` is a zone or a cluster, so that routes to `member` need a gateway. */
static inline bool zone_element_is_network(const ZoneElement *member)
{
    return member->children || (member->hosts && member->hosts->cluster);
}

/* Returns the id attribute of `member`. */
const char *zone_element_get_name(const ZoneElement *member);
