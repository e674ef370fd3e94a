#include "sim/platform/xml/cluster.h"

#include "sim/platform/xml/xml.h"

const char *const cluster_topology_names[] = { "FLAT", "TORUS", "FAT_TREE", "DRAGONFLY", nullptr };

static const char *const parameter_examples[] = {
    [CLUSTER_TORUS] = "\"4,4,2\": the size of each dimension",
    [CLUSTER_FAT_TREE] =
        "\"2;4,4;1,2;1,2\": levels; then children, parents and links at each level",
    [CLUSTER_DRAGONFLY] =
        "\"3,4;4,3;5,1;2\": groups,links; chassis,links; routers,links; nodes per router",
};

static bool parse_row(const char *text, ClusterRow *row)
{
    g_auto(GStrv) items = g_strsplit(text, ",", MAX_CLUSTER_ROW_LENGTH + 1);
    for (char **item = items; *item; item++) {
        guint64 number = 0;
        if (row->length == MAX_CLUSTER_ROW_LENGTH ||
            !g_ascii_string_to_unsigned(g_strstrip(*item), 10, 1, G_MAXINT, &number, nullptr))
            return false;
        row->values[row->length++] = (int)number;
    }
    return row->length > 0;
}

static bool parse_rows(Cluster *cluster, const char *text)
{
    g_auto(GStrv) parts = g_strsplit(text, ";", -1);
    const ClusterRow *rows = cluster->rows;
    cluster->row_count = cluster->topology == CLUSTER_TORUS ? 1 : MAX_CLUSTER_ROWS;
    if ((int)g_strv_length(parts) != cluster->row_count)
        return false;
    for (int i = 0; i < cluster->row_count; i++)
        if (!parse_row(parts[i], &cluster->rows[i]))
            return false;

    if (cluster->topology == CLUSTER_FAT_TREE)
        return rows[0].length == 1 && rows[1].length == rows[0].values[0] &&
               rows[2].length == rows[0].values[0] && rows[3].length == rows[0].values[0];
    if (cluster->topology == CLUSTER_DRAGONFLY)
        return rows[0].length == 2 && rows[1].length == 2 && rows[2].length == 2 &&
               rows[3].length == 1;
    return true;
}

/* The counts are doubles, since the products of invalid parameters can overflow any integer type.
 */
typedef struct {
    double host_count, switch_count, link_count;
} ClusterSize;

static double multiply_row(const ClusterRow *row)
{
    double result = 1;
    for (int i = 0; i < row->length; i++)
        result *= row->values[i];
    return result;
}

static ClusterSize compute_fat_tree_size(const ClusterRow *children, const ClusterRow *parents,
                                         const ClusterRow *parallel_links)
{
    ClusterSize size = { .host_count = multiply_row(children) };
    double width = size.host_count;
    for (int level = 0; level < children->length; level++) {
        size.link_count += width * parents->values[level] * parallel_links->values[level];
        width = width / children->values[level] * parents->values[level];
        size.switch_count += width;
    }
    return size;
}

static ClusterSize compute_dragonfly_size(double group_count, double chassis_count,
                                          double router_count, double node_count)
{
    const double switch_count = group_count * chassis_count * router_count;
    const double inter_switch_port_count =
        switch_count * (router_count + chassis_count - 2) + group_count * (group_count - 1);
    return (ClusterSize){ switch_count * node_count, switch_count,
                          switch_count * node_count + inter_switch_port_count / 2 };
}

static ClusterSize compute_cluster_size(const Cluster *cluster)
{
    const ClusterRow *rows = cluster->rows;
    if (cluster->topology == CLUSTER_FAT_TREE)
        return compute_fat_tree_size(&rows[1], &rows[2], &rows[3]);
    if (cluster->topology == CLUSTER_DRAGONFLY)
        return compute_dragonfly_size(rows[0].values[0], rows[1].values[0], rows[2].values[0],
                                      rows[3].values[0]);
    return (ClusterSize){ .host_count = multiply_row(rows),
                          .link_count = multiply_row(rows) * rows->length };
}

/* SimGrid generates duplicate link names for two dimensions of size 1. */
static void drop_unit_dimensions(ClusterRow *row)
{
    int kept_count = 0;
    for (int i = 0; i < row->length; i++)
        if (row->values[i] > 1)
            row->values[kept_count++] = row->values[i];
    row->length = MAX(1, kept_count);
}

static bool read_topology_parameters(Cluster *cluster, const xmlNode *element, GError **error)
{
    const char *name = cluster_topology_names[cluster->topology];
    const char *text = xml_get_attribute(element, "topo_parameters", "");
    if (!parse_rows(cluster, text))
        return xml_fail(
            error, element,
            "topo_parameters '%.60s' do not describe a %s; write positive numbers like %s", text,
            name, parameter_examples[cluster->topology]);
    if (cluster->topology == CLUSTER_TORUS)
        drop_unit_dimensions(cluster->rows);

    const ClusterSize size = compute_cluster_size(cluster);
    if (size.link_count > MAX_CLUSTER_LINKS)
        return xml_fail(
            error, element,
            "this %s has more than the limit of %d links; reduce topo_parameters, or use FLAT",
            name, MAX_CLUSTER_LINKS);
    if (cluster->topology == CLUSTER_DRAGONFLY &&
        cluster->rows[0].values[0] > cluster->rows[2].values[0])
        return xml_fail(error, element,
                        "SimGrid cannot route a DRAGONFLY with more groups than routers in a "
                        "chassis; change topo_parameters");
    if (cluster->limiter_bytes_per_s > 0 && size.switch_count > size.host_count)
        return xml_fail(error, element,
                        "SimGrid cannot build a %s with limiter_link and more switches than "
                        "hosts; remove limiter_link",
                        name);
    if (cluster->backbone_bytes_per_s > 0)
        return xml_fail(error, element, "a %s has no backbone; remove bb_bw and bb_lat", name);
    cluster->host_count = (int)size.host_count;
    cluster->link_count = (int)size.link_count;
    return true;
}

static bool read_links(Cluster *cluster, const xmlNode *element, GError **error)
{
    if (!xml_read_quantity(element, "bb_bw", UNIT_BANDWIDTH, &cluster->backbone_bytes_per_s,
                           error) ||
        !xml_read_quantity(element, "bb_lat", UNIT_TIME, &cluster->backbone_latency_s, error) ||
        !xml_read_quantity(element, "limiter_link", UNIT_BANDWIDTH, &cluster->limiter_bytes_per_s,
                           error))
        return false;
    if (cluster->backbone_latency_s > 0 && cluster->backbone_bytes_per_s == 0)
        return xml_fail(error, element, "the backbone has a latency but no bandwidth; add bb_bw");
    if (g_str_equal(cluster->sharing, "FATPIPE"))
        return xml_fail(error, element,
                        "SimGrid shares a cluster's links even under sharing_policy FATPIPE; "
                        "use SHARED or SPLITDUPLEX");
    if (cluster->topology != CLUSTER_FLAT)
        return read_topology_parameters(cluster, element, error);
    if (xml_get_attribute(element, "topo_parameters", nullptr))
        return xml_fail(error, element,
                        "topo_parameters do not apply to a flat cluster; add a topology of "
                        "TORUS, FAT_TREE or DRAGONFLY");
    return true;
}

Cluster *cluster_read(const xmlNode *element, GError **error)
{
    Cluster cluster = {
        .sharing = xml_get_attribute(element, "sharing_policy", "SPLITDUPLEX"),
        .backbone_sharing = xml_get_attribute(element, "bb_sharing_policy", "SHARED"),
    };
    while (!g_str_equal(cluster_topology_names[cluster.topology],
                        xml_get_attribute(element, "topology", "FLAT")))
        cluster.topology++;
    return read_links(&cluster, element, error) ? g_memdup2(&cluster, sizeof cluster) : nullptr;
}

char *cluster_format_parameters(const Cluster *cluster, int required_host_count)
{
    Cluster pruned = *cluster;
    if (cluster->topology == CLUSTER_FAT_TREE && cluster->limiter_bytes_per_s == 0) {
        int *subtree_count = &pruned.rows[1].values[pruned.rows[1].length - 1];
        const int hosts_per_subtree = cluster->host_count / *subtree_count;
        *subtree_count = (required_host_count + hosts_per_subtree - 1) / hosts_per_subtree;
    }

    GString *text = g_string_new(nullptr);
    for (int row = 0; row < pruned.row_count; row++)
        for (int i = 0; i < pruned.rows[row].length; i++)
            g_string_append_printf(text, "%s%d",
                                   i     ? ","
                                   : row ? ";"
                                         : "",
                                   pruned.rows[row].values[i]);
    return g_string_free(text, false);
}
