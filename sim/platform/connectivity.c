/* Zones are checked from outermost to innermost. Each zone marks its gateways as additional points
 * that its child zones must connect. */
#include "sim/platform/connectivity.h"

#include "sim/platform/xml/routes.h"
#include "sim/platform/xml/xml.h"

/* Flags for the contents of a ZoneElement. A terminal needs a route to every other terminal and
 * gateway; two gateways need no route. */
static constexpr int CONTAINS_TERMINAL = 1;
static constexpr int CONTAINS_GATEWAY = 2;

typedef struct {
    const PlatformGraph *graph;
    unsigned char *content_flags; /* indexed by ZoneElement.index */
    GError **error;
} ConnectivityCheck;

static void mark_ancestors(ConnectivityCheck *check, const ZoneElement *member,
                           const ZoneElement *stop_ancestor, int flags)
{
    for (; member != stop_ancestor; member = member->parent)
        check->content_flags[member->index] |= flags;
}

static bool needs_route(const ConnectivityCheck *check, const ZoneElement *a, const ZoneElement *b)
{
    const int a_flags = check->content_flags[a->index], b_flags = check->content_flags[b->index];
    return a != b && a_flags && b_flags && ((a_flags | b_flags) & CONTAINS_TERMINAL);
}

static bool fail_missing_route(const ConnectivityCheck *check, const ZoneElement *source,
                               const ZoneElement *destination)
{
    const ZoneElement *zone = source->parent;
    if (!zone->parent)
        return xml_fail(check->error, destination->element,
                        "there is no route from '%s' to '%s'; put both in one "
                        "<zone> with a <zoneRoute>, or use fewer nodes",
                        zone_element_get_name(source), zone_element_get_name(destination));
    return xml_fail(
        check->error, zone->element,
        "there is no route from '%s' to '%s'; add a <%s> to zone '%s', or use fewer nodes",
        zone_element_get_name(source), zone_element_get_name(destination),
        zone_element_is_network(source) ? "zoneRoute" : "route", zone_element_get_name(zone));
}

static bool check_full_routing(const ConnectivityCheck *check, const GPtrArray *used_children)
{
    for (guint i = 0; i < used_children->len; i++)
        for (guint j = 0; j < used_children->len; j++) {
            const ZoneElement *source = used_children->pdata[i],
                              *destination = used_children->pdata[j];
            if (needs_route(check, source, destination) &&
                !routes_is_declared(check->graph, source, destination))
                return fail_missing_route(check, source, destination);
        }
    return true;
}

static bool check_star_routing(const ConnectivityCheck *check, const GPtrArray *used_children)
{
    for (guint i = 0; i < used_children->len; i++) {
        const ZoneElement *member = used_children->pdata[i];
        if (xml_has_name(member->element, "host") && !member->up.link)
            return xml_fail(check->error, member->element,
                            "there is no route from '%s'; give it a <host_link>",
                            zone_element_get_name(member));
    }
    return true;
}

static void add_neighbour(GHashTable *neighbours, const ZoneElement *source,
                          ZoneElement *destination)
{
    GSList *adjacent = g_hash_table_lookup(neighbours, source);
    g_hash_table_steal(neighbours, source);
    g_hash_table_insert(neighbours, (void *)source, g_slist_prepend(adjacent, destination));
}

/* Returns the set of children of `zone` that are reachable from `start`, or that can reach `start`
 * if `is_outbound` is false. */
static GHashTable *find_reachable(const ZoneElement *zone, ZoneElement *start, bool is_outbound)
{
    g_autoptr(GHashTable) neighbours =
        g_hash_table_new_full(nullptr, nullptr, nullptr, (GDestroyNotify)g_slist_free);
    for (guint i = 0; i < zone->routes->len; i++) {
        const RouteSpec *route = zone->routes->pdata[i];
        if (!route->is_bypass && (is_outbound || route->is_symmetric))
            add_neighbour(neighbours, route->source, route->destination);
        if (!route->is_bypass && (!is_outbound || route->is_symmetric))
            add_neighbour(neighbours, route->destination, route->source);
    }

    GHashTable *visited = g_hash_table_new(nullptr, nullptr);
    GQueue frontier = G_QUEUE_INIT;
    for (ZoneElement *member = start; member; member = g_queue_pop_head(&frontier))
        if (g_hash_table_add(visited, member))
            for (GSList *next = g_hash_table_lookup(neighbours, member); next; next = next->next)
                g_queue_push_tail(&frontier, next->data);
    return visited;
}

static bool check_shortest_paths(const ConnectivityCheck *check, const ZoneElement *zone,
                                 const GPtrArray *used_children)
{
    ZoneElement *first = used_children->pdata[0];
    g_autoptr(GHashTable) outbound = find_reachable(zone, first, true);
    g_autoptr(GHashTable) inbound = find_reachable(zone, first, false);
    for (guint i = 1; i < used_children->len; i++) {
        if (!g_hash_table_contains(outbound, used_children->pdata[i]))
            return fail_missing_route(check, first, used_children->pdata[i]);
        if (!g_hash_table_contains(inbound, used_children->pdata[i]))
            return fail_missing_route(check, used_children->pdata[i], first);
    }
    return true;
}

/* Traffic transits `network` from gateway to gateway if routes have several segments, or if
 * `network` contains a gateway of an enclosing zone. */
static void mark_gateway(ConnectivityCheck *check, const ZoneElement *network, NetPoint gateway)
{
    const bool is_transit = network->parent->routing == ROUTING_FLOYD ||
                            (check->content_flags[network->index] & CONTAINS_GATEWAY);
    mark_ancestors(check, gateway.zone_element, network,
                   CONTAINS_GATEWAY | (is_transit ? CONTAINS_TERMINAL : 0));
}

static void mark_gateways(ConnectivityCheck *check, const ZoneElement *zone)
{
    for (guint i = 0; i < zone->routes->len; i++) {
        const RouteSpec *route = zone->routes->pdata[i];
        if (zone->routing == ROUTING_FLOYD ||
            needs_route(check, route->source, route->destination)) {
            mark_gateway(check, route->source, route->source_gateway);
            mark_gateway(check, route->destination, route->destination_gateway);
        }
    }
}

static bool check_zone(ConnectivityCheck *check, const ZoneElement *zone)
{
    g_autoptr(GPtrArray) used_children = g_ptr_array_new();
    int combined_flags = 0;
    for (guint i = 0; i < zone->children->len; i++) {
        ZoneElement *member = zone->children->pdata[i];
        combined_flags |= check->content_flags[member->index];
        if (check->content_flags[member->index])
            g_ptr_array_add(used_children, member);
    }
    if (used_children->len < 2 || !(combined_flags & CONTAINS_TERMINAL))
        return true;

    if (zone_element_is_network(used_children->pdata[0]))
        mark_gateways(check, zone);
    if (zone->routing == ROUTING_FLOYD || zone->routing == ROUTING_DIJKSTRA)
        return check_shortest_paths(check, zone, used_children);
    return zone->routing == ROUTING_STAR ? check_star_routing(check, used_children)
                                         : check_full_routing(check, used_children);
}

bool connectivity_check_hosts(const PlatformGraph *graph, const GPtrArray *groups, GError **error)
{
    g_autofree unsigned char *content_flags = g_new0(unsigned char, graph->zone_elements->len);
    ConnectivityCheck check = { graph, content_flags, error };
    for (guint i = 0; i < groups->len; i++)
        mark_ancestors(&check, ((const HostGroup *)groups->pdata[i])->zone_element, nullptr,
                       CONTAINS_TERMINAL);

    /* A zone precedes its children in the array. */
    for (guint i = 0; i < graph->zone_elements->len; i++) {
        const ZoneElement *member = graph->zone_elements->pdata[i];
        if (member->children && !check_zone(&check, member))
            return false;
    }
    return true;
}
