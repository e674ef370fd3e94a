#include "sim/platform/simgrid_export.h"

#include <string.h>

/* The hosts of a flat cluster or cabinet are identical, so the used hosts are renumbered from 0. */
typedef struct {
    GHashTable *numbers; /* host index to number, plus 1 */
    int count;           /* the highest number plus 1 */
} HostNumbering;

struct SimgridExporter {
    const PlatformGraph *graph;
    HostNumbering *numberings; /* indexed by ZoneElement.index */
    GString *text;
};

SimgridExporter *simgrid_exporter_new(const PlatformGraph *graph)
{
    SimgridExporter *exporter = g_new(SimgridExporter, 1);
    *exporter = (SimgridExporter){ graph, g_new0(HostNumbering, graph->zone_elements->len),
                                   g_string_new(nullptr) };
    return exporter;
}

void simgrid_exporter_free(SimgridExporter *exporter)
{
    for (guint i = 0; i < exporter->graph->zone_elements->len; i++)
        g_clear_pointer(&exporter->numberings[i].numbers, g_hash_table_unref);
    g_free(exporter->numberings);
    g_string_free(exporter->text, true);
    g_free(exporter);
}

static int assign_host_number(HostNumbering *numbering, const HostGroup *group, int host_index)
{
    if (group->cluster && group->cluster->topology != CLUSTER_FLAT) {
        numbering->count = MAX(numbering->count, host_index + 1);
        return host_index;
    }
    if (!numbering->numbers)
        numbering->numbers = g_hash_table_new(nullptr, nullptr);
    const int number_plus_one =
        GPOINTER_TO_INT(g_hash_table_lookup(numbering->numbers, GINT_TO_POINTER(host_index)));
    if (number_plus_one)
        return number_plus_one - 1;
    g_hash_table_insert(numbering->numbers, GINT_TO_POINTER(host_index),
                        GINT_TO_POINTER(++numbering->count));
    return numbering->count - 1;
}

SimgridName simgrid_exporter_assign_name(SimgridExporter *exporter, NetPoint point)
{
    const ZoneElement *member = point.zone_element;
    SimgridName name;
    if (point.host_index >= 0 && member->hosts && member->hosts->radicals)
        g_snprintf(name.text, sizeof name.text, "m%d-%d", member->index,
                   assign_host_number(&exporter->numberings[member->index], member->hosts,
                                      point.host_index));
    else
        g_snprintf(name.text, sizeof name.text, "m%d%s", member->index,
                   point.host_index == HOST_INDEX_ROUTER ? "-router" : "");
    return name;
}

#define APPEND_XML(exporter, ...) g_string_append_printf((exporter)->text, __VA_ARGS__)

static void write_quantity(SimgridExporter *exporter, const char *attribute, double value,
                           const char *unit)
{
    char digits[G_ASCII_DTOSTR_BUF_SIZE];
    /* SimGrid rejects denormal numbers. */
    APPEND_XML(exporter, " %s=\"%s%s\"", attribute,
               g_ascii_dtostr(digits, sizeof digits, value < 1e-18 ? 0 : value), unit);
}

static void write_link(SimgridExporter *exporter, const char *tag, const LinkSpec *link)
{
    APPEND_XML(exporter, "<%s id=\"%c%d\"", tag, tag[0], link->index);
    write_quantity(exporter, "bandwidth", link->bytes_per_s, "Bps");
    write_quantity(exporter, "latency", link->latency_s, "s");
    if (g_str_equal(tag, "link"))
        APPEND_XML(exporter, " sharing_policy=\"%s\"", link->sharing);
    APPEND_XML(exporter, "/>\n");
}

/* Each direction of a split-duplex link is a separate SimGrid link. */
static void write_directed_link(SimgridExporter *exporter, const char *attribute, HopSpec hop)
{
    APPEND_XML(exporter, " %s=\"l%d%s%s\"", attribute, hop.link->index, hop.direction ? "_" : "",
               hop.direction ? hop.direction : "");
}

static void write_route(SimgridExporter *exporter, const RouteSpec *route)
{
    const char *tag = route->is_bypass                     ? "bypassRoute"
                      : route->source_gateway.zone_element ? "zoneRoute"
                                                           : "route";
    APPEND_XML(exporter, "<%s src=\"m%d\" dst=\"m%d\"", tag, route->source->index,
               route->destination->index);
    if (route->source_gateway.zone_element)
        APPEND_XML(exporter, " gw_src=\"%s\" gw_dst=\"%s\"",
                   simgrid_exporter_assign_name(exporter, route->source_gateway).text,
                   simgrid_exporter_assign_name(exporter, route->destination_gateway).text);
    APPEND_XML(exporter, "%s>",
               route->is_symmetric || route->is_bypass ? "" : " symmetrical=\"NO\"");

    for (guint i = 0; i < route->hops->len; i++) {
        const HopSpec hop = g_array_index(route->hops, HopSpec, i);
        APPEND_XML(exporter, "<link_ctn");
        if (hop.direction && !hop.has_fixed_direction)
            APPEND_XML(exporter, " id=\"l%d\" direction=\"%s\"", hop.link->index, hop.direction);
        else
            write_directed_link(exporter, "id", hop);
        APPEND_XML(exporter, "/>");
    }
    APPEND_XML(exporter, "</%s>\n", tag);
}

static void write_cluster_attributes(SimgridExporter *exporter, const ZoneElement *member,
                                     int host_count)
{
    const Cluster *cluster = member->hosts->cluster;
    g_autofree char *parameters = cluster_format_parameters(cluster, host_count);
    APPEND_XML(
        exporter,
        " router_id=\"m%d-router\" topology=\"%s\" topo_parameters=\"%s\" sharing_policy=\"%s\"",
        member->index, cluster_topology_names[cluster->topology], parameters, cluster->sharing);
    if (cluster->limiter_bytes_per_s > 0)
        write_quantity(exporter, "limiter_link", cluster->limiter_bytes_per_s, "Bps");
    if (cluster->backbone_bytes_per_s > 0) {
        write_quantity(exporter, "bb_bw", cluster->backbone_bytes_per_s, "Bps");
        write_quantity(exporter, "bb_lat", cluster->backbone_latency_s, "s");
        APPEND_XML(exporter, " bb_sharing_policy=\"%s\"", cluster->backbone_sharing);
    }
}

/* epsim models speeds and cores itself, so every exported host has the same values. */
static void write_numbered_group(SimgridExporter *exporter, const ZoneElement *member)
{
    const HostGroup *group = member->hosts;
    const int used_count = MAX(1, exporter->numberings[member->index].count);
    const int radical_count = MAX(used_count, group->cluster ? group->cluster->host_count : 0);
    APPEND_XML(
        exporter, "<%s id=\"m%d\" prefix=\"m%d-\" suffix=\"\" radical=\"0-%d\" speed=\"1Gf\"",
        group->cluster ? "cluster" : "cabinet", member->index, member->index, radical_count - 1);
    write_quantity(exporter, "bw", group->node_type->values.link_bytes_per_s, "Bps");
    write_quantity(exporter, "lat", group->node_type->values.link_latency_s, "s");
    if (group->cluster)
        write_cluster_attributes(exporter, member, used_count);
    APPEND_XML(exporter, "/>\n");
}

/* Links must precede their use, and SimGrid's parser accepts no zone after a leading link. */
static void write_links(SimgridExporter *exporter)
{
    APPEND_XML(exporter, "<zone id=\"links\" routing=\"None\">\n");
    for (guint i = 0; i < exporter->graph->links->len; i++)
        write_link(exporter, "link", exporter->graph->links->pdata[i]);
    APPEND_XML(exporter, "</zone>\n");
}

static void write_zone(SimgridExporter *exporter, const ZoneElement *zone);

static void write_zone_element(SimgridExporter *exporter, const ZoneElement *member)
{
    if (member->children)
        write_zone(exporter, member);
    else if (!member->hosts)
        APPEND_XML(exporter, "<router id=\"m%d\"/>\n", member->index);
    else if (member->hosts->radicals)
        write_numbered_group(exporter, member);
    else
        APPEND_XML(exporter, "<host id=\"m%d\" speed=\"1Gf\"/>\n", member->index);

    if (member->up.link) {
        APPEND_XML(exporter, "<host_link id=\"m%d\"", member->index);
        write_directed_link(exporter, "up", member->up);
        write_directed_link(exporter, "down", member->down);
        APPEND_XML(exporter, "/>\n");
    }
}

static void write_zone(SimgridExporter *exporter, const ZoneElement *zone)
{
    static const char *const routing_names[] = {
        [ROUTING_FULL] = "Full",
        [ROUTING_FLOYD] = "Floyd",
        [ROUTING_DIJKSTRA] = "DijkstraCache",
        [ROUTING_STAR] = "Cluster",
    };
    APPEND_XML(exporter, "<zone id=\"m%d\" routing=\"%s\">\n", zone->index,
               routing_names[zone->routing]);
    if (!zone->parent)
        write_links(exporter);

    /* A gateway's name must be assigned before its cluster is written. */
    for (guint i = 0; i < zone->routes->len; i++) {
        const RouteSpec *route = zone->routes->pdata[i];
        if (route->source_gateway.zone_element) {
            simgrid_exporter_assign_name(exporter, route->source_gateway);
            simgrid_exporter_assign_name(exporter, route->destination_gateway);
        }
    }
    for (guint i = 0; i < zone->children->len; i++)
        write_zone_element(exporter, zone->children->pdata[i]);
    if (zone->backbone)
        write_link(exporter, "backbone", zone->backbone);
    for (guint i = 0; i < zone->routes->len; i++)
        write_route(exporter, zone->routes->pdata[i]);
    APPEND_XML(exporter, "</zone>\n");
}

const GString *simgrid_exporter_write_xml(SimgridExporter *exporter)
{
    APPEND_XML(exporter, "<?xml version='1.0'?>\n"
                         "<!DOCTYPE platform SYSTEM \"https://simgrid.org/simgrid.dtd\">\n"
                         "<platform version=\"4.1\">\n");
    write_zone(exporter, exporter->graph->root);
    APPEND_XML(exporter, "</platform>\n");
    return exporter->text;
}
