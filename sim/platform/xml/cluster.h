/* The network inside a <cluster>. */
#pragma once

#include <glib.h>
#include <libxml/tree.h>

typedef enum { CLUSTER_FLAT, CLUSTER_TORUS, CLUSTER_FAT_TREE, CLUSTER_DRAGONFLY } ClusterTopology;

/* The values of the topology attribute, indexed by ClusterTopology; null-terminated. */
extern const char *const cluster_topology_names[];

static constexpr int MAX_CLUSTER_ROWS = 4;
static constexpr int MAX_CLUSTER_ROW_LENGTH = 16;
static constexpr int MAX_CLUSTER_LINKS = 1 << 19;

/* One semicolon-separated field of topo_parameters. */
typedef struct {
    int length;
    int values[MAX_CLUSTER_ROW_LENGTH];
} ClusterRow;

typedef struct {
    ClusterTopology topology;
    int row_count;
    ClusterRow rows[MAX_CLUSTER_ROWS];
    int host_count, link_count; /* implied by `rows`; 0 if flat */
    const char *sharing, *backbone_sharing;
    double backbone_bytes_per_s, backbone_latency_s; /* bandwidth 0 if there is no backbone */
    double limiter_bytes_per_s;                      /* 0 if there is no limiter link */
} Cluster;

/* Parses the <cluster> `element`, rejecting input that SimGrid would abort on or silently ignore.
 * The caller frees the result. */
Cluster *cluster_read(const xmlNode *element, GError **error);

/* Returns the topo_parameters of a possibly smaller cluster with the same routes as `cluster` among
 * the first `required_host_count` hosts. The caller frees the string. */
char *cluster_format_parameters(const Cluster *cluster, int required_host_count);
