#include "sim/platform/xml/routes.h"

#include <math.h>
#include <string.h>

#include "sim/platform/xml/xml.h"

/* SimGrid's routing tables cost the square (Full) and the cube (Floyd) of the zone's child count.
 */
static constexpr int MAX_FULL_CHILDREN = 4096;
static constexpr int MAX_FLOYD_CHILDREN = 2048;
static constexpr int MAX_HOPS = 256;

static void *make_pair_key(const PlatformGraph *graph, const ZoneElement *source,
                           const ZoneElement *destination, bool is_bypass)
{
    return GSIZE_TO_POINTER(
        ((size_t)source->index * graph->zone_elements->len + destination->index) * 2 + is_bypass);
}

bool routes_is_declared(const PlatformGraph *graph, const ZoneElement *source,
                        const ZoneElement *destination)
{
    return g_hash_table_contains(graph->routed_pairs,
                                 make_pair_key(graph, source, destination, false)) ||
           g_hash_table_contains(graph->routed_pairs,
                                 make_pair_key(graph, source, destination, true));
}

static bool is_split_duplex(const LinkSpec *link)
{
    return g_str_equal(link->sharing, "SPLITDUPLEX");
}

/* The two directions of a split-duplex link are also named NAME_UP and NAME_DOWN. */
static HopSpec find_directed_link(const PlatformGraph *graph, const char *name)
{
    const char *direction = g_str_has_suffix(name, "_UP")     ? "UP"
                            : g_str_has_suffix(name, "_DOWN") ? "DOWN"
                                                              : nullptr;
    if (!direction)
        return (HopSpec){ 0 };
    g_autofree char *base_name = g_strndup(name, strlen(name) - strlen(direction) - 1);
    const LinkSpec *link = g_hash_table_lookup(graph->links_by_name, base_name);
    return (HopSpec){ link && is_split_duplex(link) ? link : nullptr, direction,
                      .has_fixed_direction = true };
}

static bool read_hop(const PlatformGraph *graph, const xmlNode *element, const char *attribute,
                     const char *direction, HopSpec *hop, GError **error)
{
    const char *name = xml_get_attribute(element, attribute, "");
    const LinkSpec *link = g_hash_table_lookup(graph->links_by_name, name);
    *hop = link
               ? (HopSpec){ .link = link, .direction = is_split_duplex(link) ? direction : nullptr }
               : find_directed_link(graph, name);
    if (!hop->link) {
        g_autofree char *hint =
            platform_graph_suggest_name(graph->links_by_name, name, "declare it with <link>");
        return xml_fail(error, element, "there is no link '%s'; %s", name, hint);
    }
    if (hop->direction && g_str_equal(hop->direction, "NONE"))
        return xml_fail(error, element,
                        "link '%s' is SPLITDUPLEX; add direction=\"UP\" or \"DOWN\"", name);
    return true;
}

static bool read_hops(const PlatformGraph *graph, const xmlNode *route, GArray *hops,
                      GError **error)
{
    for (const xmlNode *child = xml_get_first_child(route); child;
         child = xml_get_next_sibling(child)) {
        HopSpec hop;
        if (!read_hop(graph, child, "id", xml_get_attribute(child, "direction", "NONE"), &hop,
                      error))
            return false;
        g_array_append_val(hops, hop);
    }
    if (hops->len > MAX_HOPS)
        return xml_fail(error, route, "the route has %u links; the limit is %d", hops->len,
                        MAX_HOPS);
    return hops->len > 0 ||
           xml_fail(error, route, "the route has no link; add <link_ctn id=\"...\"/>");
}

static ZoneElement *read_route_end(const PlatformGraph *graph, const ZoneElement *zone,
                                   const xmlNode *element, const char *attribute, GError **error)
{
    const char *name = xml_get_attribute(element, attribute, "");
    ZoneElement *member = g_hash_table_lookup(graph->elements_by_name, name);
    if (member && member->parent == zone)
        return member;

    g_autofree char *hint =
        platform_graph_find_point(graph, name).zone_element
            ? g_strdup("connect the enclosing zones or clusters with <zoneRoute>")
            : platform_graph_suggest_name(graph->elements_by_name, name, "declare it in that zone");
    xml_fail(error, element, "%s '%s' is not directly in zone '%s'; %s", attribute, name,
             zone_element_get_name(zone), hint);
    return nullptr;
}

static bool is_inside_network(const ZoneElement *member, const ZoneElement *network)
{
    while (member && member != network)
        member = member->parent;
    return member != nullptr;
}

static bool read_gateway(const PlatformGraph *graph, const xmlNode *element, const char *attribute,
                         const ZoneElement *network, NetPoint *gateway, GError **error)
{
    const char *name = xml_get_attribute(element, attribute, "");
    *gateway = platform_graph_find_point(graph, name);
    if (!is_inside_network(gateway->zone_element, network) ||
        gateway->host_index == HOST_INDEX_NETWORK) {
        g_autofree char *hint = platform_graph_suggest_name(
            network->hosts ? graph->clusters_by_router : graph->elements_by_name,
            gateway->zone_element ? "" : name, "specify one of its hosts or routers");
        return xml_fail(error, element, "%s '%s' is not a host or router in '%s'; %s", attribute,
                        name, zone_element_get_name(network), hint);
    }
    if (gateway->host_index == HOST_INDEX_ROUTER &&
        gateway->zone_element->hosts->cluster->topology != CLUSTER_FLAT)
        return xml_fail(
            error, element,
            "%s '%s': only a flat cluster has a router; specify one of the cluster's hosts",
            attribute, name);
    return true;
}

static bool read_route_ends(const PlatformGraph *graph, const ZoneElement *zone,
                            const xmlNode *element, RouteSpec *route, GError **error)
{
    route->source = read_route_end(graph, zone, element, "src", error);
    route->destination =
        route->source ? read_route_end(graph, zone, element, "dst", error) : nullptr;
    if (!route->destination)
        return false;

    const bool has_gateways = xml_get_attribute(element, "gw_src", nullptr) != nullptr;
    if (has_gateways != zone_element_is_network(route->source))
        return xml_fail(error, element,
                        "<%s> cannot start at '%s'; use <route> between hosts and routers, "
                        "and <zoneRoute> between zones and clusters",
                        xml_get_name(element), zone_element_get_name(route->source));
    if (has_gateways && route->source == route->destination)
        return xml_fail(error, element, "the route leads from '%s' to itself; remove it",
                        zone_element_get_name(route->destination));
    return !has_gateways ||
           (read_gateway(graph, element, "gw_src", route->source, &route->source_gateway, error) &&
            read_gateway(graph, element, "gw_dst", route->destination, &route->destination_gateway,
                         error));
}

static void record_loopback(HostGroup *host, const xmlNode *element, const GArray *hops)
{
    host->loopback = (LinkAttributes){ .element = element, .bytes_per_s = INFINITY };
    for (guint i = 0; i < hops->len; i++) {
        const LinkSpec *link = g_array_index(hops, HopSpec, i).link;
        host->loopback.bytes_per_s = MIN(host->loopback.bytes_per_s, link->bytes_per_s);
        host->loopback.latency_s += link->latency_s;
    }
}

static bool register_pair(PlatformGraph *graph, const xmlNode *element, const ZoneElement *source,
                          const ZoneElement *destination, bool is_bypass, GError **error)
{
    return g_hash_table_add(graph->routed_pairs,
                            make_pair_key(graph, source, destination, is_bypass)) ||
           xml_fail(error, element,
                    "there is already a route from '%s' to '%s'; remove one route, or mark both "
                    "symmetrical=\"NO\"",
                    zone_element_get_name(source), zone_element_get_name(destination));
}

static bool read_route(PlatformGraph *graph, ZoneElement *zone, const xmlNode *element,
                       GError **error)
{
    g_autoptr(GArray) hops = g_array_new(false, false, sizeof(HopSpec));
    RouteSpec route = { .is_bypass = xml_has_name(element, "bypassRoute") };
    route.is_symmetric =
        !route.is_bypass && g_str_equal(xml_get_attribute(element, "symmetrical", "YES"), "YES");
    if (!read_route_ends(graph, zone, element, &route, error) ||
        !read_hops(graph, element, hops, error))
        return false;
    if (route.source == route.destination) {
        if (route.source->hosts)
            record_loopback(route.source->hosts, element, hops);
        return true;
    }

    const char *routing = xml_get_attribute(zone->element, "routing", "");
    if (!route.is_bypass && (zone->routing == ROUTING_STAR || g_str_equal(routing, "None")))
        return xml_fail(
            error, element,
            "a zone with routing %s accepts no routes; use routing=\"Full\" or \"Floyd\"", routing);
    if (!register_pair(graph, element, route.source, route.destination, route.is_bypass, error) ||
        (route.is_symmetric &&
         !register_pair(graph, element, route.destination, route.source, false, error)))
        return false;

    /* SimGrid's Dijkstra routing crashes between zones, and returns wrong routes if a route is
     * asymmetric. */
    if (zone->routing == ROUTING_DIJKSTRA &&
        (route.source_gateway.zone_element || !route.is_symmetric))
        zone->routing = ROUTING_FLOYD;
    route.hops = g_steal_pointer(&hops);
    g_ptr_array_add(zone->routes, g_memdup2(&route, sizeof route));
    return true;
}

static bool read_host_link(const PlatformGraph *graph, const ZoneElement *zone,
                           const xmlNode *element, GError **error)
{
    ZoneElement *host = read_route_end(graph, zone, element, "id", error);
    if (!host)
        return false;
    if (!xml_has_name(host->element, "host") || host->up.link)
        return xml_fail(
            error, element,
            "a <host_link> needs a <host> without another <host_link>; remove this element");
    return read_hop(graph, element, "up", "UP", &host->up, error) &&
           read_hop(graph, element, "down", "DOWN", &host->down, error);
}

static bool read_zone_routes(PlatformGraph *graph, ZoneElement *zone, GError **error)
{
    for (const xmlNode *child = xml_get_first_child(zone->element); child;
         child = xml_get_next_sibling(child)) {
        if (xml_has_name(child, "host_link") && !read_host_link(graph, zone, child, error))
            return false;
        if (xml_get_attribute(child, "src", nullptr) && !read_route(graph, zone, child, error))
            return false;
    }

    const guint max_child_count = zone->routing == ROUTING_FULL    ? MAX_FULL_CHILDREN
                                  : zone->routing == ROUTING_FLOYD ? MAX_FLOYD_CHILDREN
                                                                   : G_MAXUINT;
    return zone->children->len <= max_child_count ||
           xml_fail(error, zone->element,
                    "zone '%s' has %u members, and the limit for its routing is %u; "
                    "split the zone, or use a <cluster>",
                    zone_element_get_name(zone), zone->children->len, max_child_count);
}

bool routes_read(PlatformGraph *graph, GError **error)
{
    for (guint i = 0; i < graph->zone_elements->len; i++) {
        ZoneElement *member = graph->zone_elements->pdata[i];
        if (member->children && !read_zone_routes(graph, member, error))
            return false;
    }
    return true;
}
