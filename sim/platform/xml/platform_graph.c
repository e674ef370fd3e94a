#include "sim/platform/xml/platform_graph.h"

#include <string.h>

#include "sim/base/diag.h"
#include "sim/platform/xml/xml.h"

/* SimGrid's time to load a platform grows with the product of its zones and its hosts. */
static constexpr int MAX_NETWORKS = 4096;
static constexpr int MAX_ZONE_ELEMENTS = 1 << 17;

const char *zone_element_get_name(const ZoneElement *member)
{
    return xml_get_attribute(member->element, "id", "platform");
}

static void free_zone_element(void *data)
{
    ZoneElement *member = data;
    if (member->hosts)
        host_group_free(member->hosts);
    if (member->children) {
        g_ptr_array_unref(member->children);
        g_ptr_array_unref(member->routes);
    }
    g_free(member);
}

static void free_route(void *route)
{
    g_array_unref(((RouteSpec *)route)->hops);
    g_free(route);
}

static ZoneElement *add_zone_element(PlatformGraph *graph, ZoneElement *parent,
                                     const xmlNode *element)
{
    ZoneElement *member = g_new(ZoneElement, 1);
    *member = (ZoneElement){ .element = element,
                             .index = (int)graph->zone_elements->len,
                             .parent = parent };
    g_ptr_array_add(graph->zone_elements, member);
    if (parent)
        g_ptr_array_add(parent->children, member);
    return member;
}

static bool fail_duplicate_name(GError **error, const xmlNode *element, const char *name,
                                const xmlNode *first)
{
    return xml_fail(error, element, "'%s' is already declared on line %ld; rename one declaration",
                    name, xmlGetLineNo(first));
}

static bool register_name(PlatformGraph *graph, ZoneElement *member, GError **error)
{
    const char *name = zone_element_get_name(member);
    const ZoneElement *first = g_hash_table_lookup(graph->elements_by_name, name);
    if (first)
        return fail_duplicate_name(error, member->element, name, first->element);
    g_hash_table_insert(graph->elements_by_name, (char *)name, member);
    return true;
}

static bool add_link(PlatformGraph *graph, ZoneElement *zone, const xmlNode *element,
                     GError **error)
{
    const char *name = xml_get_attribute(element, "id", "");
    const LinkSpec *first = g_hash_table_lookup(graph->links_by_name, name);
    if (first)
        return fail_duplicate_name(error, element, name, first->element);

    LinkSpec *link = g_new(LinkSpec, 1);
    *link = (LinkSpec){ .element = element,
                        .index = (int)graph->links->len,
                        .sharing = xml_get_attribute(element, "sharing_policy", "SHARED") };
    g_ptr_array_add(graph->links, link);
    g_hash_table_insert(graph->links_by_name, (char *)name, link);
    if (xml_has_name(element, "backbone")) {
        if (zone->backbone)
            return xml_fail(error, element,
                            "a zone has at most one <backbone>; remove this element");
        zone->backbone = link;
    }
    return xml_read_quantity(element, "bandwidth", UNIT_BANDWIDTH, &link->bytes_per_s, error) &&
           xml_read_quantity(element, "latency", UNIT_TIME, &link->latency_s, error);
}

static void register_router(PlatformGraph *graph, ZoneElement *member)
{
    const HostGroup *group = member->hosts;
    const char *router_id = xml_get_attribute(member->element, "router_id", nullptr);
    char *name = router_id ? g_strdup(router_id)
                           : g_strconcat(group->prefix, zone_element_get_name(member), "_router",
                                         group->suffix, nullptr);
    g_hash_table_insert(graph->clusters_by_router, name, member);
}

static bool add_hosts(PlatformGraph *graph, ZoneElement *member, GError **error)
{
    HostGroup *group = member->hosts = host_group_read(member->element, error);
    if (!group)
        return false;
    group->zone_element = member;
    g_ptr_array_add(graph->groups, group);
    if (group->radicals)
        g_ptr_array_add(graph->numbered_groups, group);
    if (group->cluster)
        register_router(graph, member);
    return true;
}

static bool read_zone(PlatformGraph *graph, ZoneElement *zone, GError **error);

static bool read_zone_element(PlatformGraph *graph, ZoneElement *zone, const xmlNode *element,
                              GError **error)
{
    if (graph->zone_elements->len > MAX_ZONE_ELEMENTS)
        return xml_fail(error, element,
                        "the limit is %d individually declared hosts and routers; use a <cluster>",
                        MAX_ZONE_ELEMENTS);
    ZoneElement *member = add_zone_element(graph, zone, element);
    if (!xml_has_name(element, "cabinet") && !register_name(graph, member, error))
        return false;
    if (xml_has_name(element, "zone")
            ? !read_zone(graph, member, error)
            : !xml_has_name(element, "router") && !add_hosts(graph, member, error))
        return false;

    const ZoneElement *sibling = zone->children->pdata[0];
    if (zone_element_is_network(member) != zone_element_is_network(sibling))
        return xml_fail(error, element,
                        "a zone contains either hosts and routers or zones and clusters; "
                        "move '%s' to a separate zone",
                        zone_element_get_name(zone_element_is_network(member) ? sibling : member));
    return true;
}

static ZoneRouting parse_routing(const xmlNode *zone)
{
    const char *name = xml_get_attribute(zone, "routing", "None");
    if (g_str_has_prefix(name, "Dijkstra"))
        return ROUTING_DIJKSTRA;
    if (g_str_equal(name, "Floyd"))
        return ROUTING_FLOYD;
    return g_str_equal(name, "Cluster") ? ROUTING_STAR : ROUTING_FULL;
}

static bool read_zone(PlatformGraph *graph, ZoneElement *zone, GError **error)
{
    static const char *const child_tags[] = { "zone", "cluster", "cabinet",
                                              "host", "router",  nullptr };
    static const char *const star_only_tags[] = { "backbone", "cabinet", "host_link", nullptr };
    zone->children = g_ptr_array_new();
    zone->routes = g_ptr_array_new_with_free_func(free_route);
    zone->routing = parse_routing(zone->element);

    for (const xmlNode *child = xml_get_first_child(zone->element); child;
         child = xml_get_next_sibling(child)) {
        if (zone->routing != ROUTING_STAR && g_strv_contains(star_only_tags, xml_get_name(child)))
            return xml_fail(error, child, "<%s> needs a zone with routing=\"Cluster\"",
                            xml_get_name(child));
        if ((xml_has_name(child, "link") || xml_has_name(child, "backbone")) &&
            !add_link(graph, zone, child, error))
            return false;
        if (g_strv_contains(child_tags, xml_get_name(child)) &&
            !read_zone_element(graph, zone, child, error))
            return false;
    }
    /* SimGrid routes between the child zones of a star zone only if the zone was built through the
     * C++ interface. */
    if (zone->routing == ROUTING_STAR && zone->children->len > 0 &&
        zone_element_is_network(zone->children->pdata[0]))
        return xml_fail(
            error, zone->element,
            "routing Cluster connects hosts, not zones; use Full or Floyd with <zoneRoute>");
    return true;
}

static bool check_size(const PlatformGraph *graph, GError **error)
{
    int network_count = 0, link_count = 0;
    for (guint i = 0; i < graph->zone_elements->len; i++) {
        const ZoneElement *member = graph->zone_elements->pdata[i];
        network_count += member->children || (member->hosts && member->hosts->radicals);
        link_count +=
            member->hosts && member->hosts->cluster ? member->hosts->cluster->link_count : 0;
        if (network_count > MAX_NETWORKS)
            return xml_fail(error, member->element,
                            "the limit is %d zones, clusters and cabinets; merge zones or clusters",
                            MAX_NETWORKS);
        if (link_count > MAX_CLUSTER_LINKS)
            return xml_fail(error, member->element,
                            "the clusters have more than the limit of %d links; use topology FLAT",
                            MAX_CLUSTER_LINKS);
    }
    return graph->groups->len > 0 ||
           xml_fail(error, graph->root->element,
                    "the platform has no host; add a <cluster>, or a <zone> with a <host>");
}

static NetPoint find_numbered_host(const PlatformGraph *graph, const char *name)
{
    for (guint i = 0; i < graph->numbered_groups->len; i++) {
        const HostGroup *group = graph->numbered_groups->pdata[i];
        const int host_index = host_group_find_index(group, name);
        if (host_index >= 0)
            return (NetPoint){ group->zone_element, host_index };
    }
    return (NetPoint){ 0 };
}

/* Returns the radicals collected for the prefix and suffix of `group`. `radicals_by_affixes` owns
 * the array. */
static GArray *get_radicals_by_affixes(GHashTable *radicals_by_affixes, const HostGroup *group)
{
    g_autofree char *key = g_strconcat(group->prefix, "\n", group->suffix, nullptr);
    GArray *ranges = g_hash_table_lookup(radicals_by_affixes, key);
    if (!ranges) {
        ranges = g_array_new(false, false, sizeof(IntRange));
        g_hash_table_insert(radicals_by_affixes, g_steal_pointer(&key), ranges);
    }
    return ranges;
}

static bool check_radicals(const GPtrArray *groups, GError **error)
{
    g_autoptr(GHashTable) radicals_by_affixes =
        g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)g_array_unref);
    for (guint i = 0; i < groups->len; i++) {
        const HostGroup *group = groups->pdata[i];
        g_array_append_vals(get_radicals_by_affixes(radicals_by_affixes, group),
                            group->radicals->data, group->radicals->len);
    }
    for (guint i = groups->len; i-- > 0;) {
        const HostGroup *group = groups->pdata[i];
        GArray *ranges = get_radicals_by_affixes(radicals_by_affixes, group);
        const int duplicate = int_range_find_overlap(ranges);
        if (duplicate >= 0)
            return xml_fail(error, group->element,
                            "host '%s%d%s' is declared twice; change a radical or a prefix",
                            group->prefix, duplicate, group->suffix);
        g_array_set_size(ranges, 0);
    }
    return true;
}

static bool check_host_names(const PlatformGraph *graph, GError **error)
{
    for (guint i = 0; i < graph->groups->len; i++) {
        const HostGroup *group = graph->groups->pdata[i];
        const ZoneElement *other =
            group->radicals ? nullptr : find_numbered_host(graph, group->prefix).zone_element;
        if (other)
            return fail_duplicate_name(error, group->element, group->prefix, other->element);
    }
    return check_radicals(graph->numbered_groups, error);
}

PlatformGraph *platform_graph_read(const xmlNode *root, GError **error)
{
    g_autoptr(PlatformGraph) graph = g_new(PlatformGraph, 1);
    *graph = (PlatformGraph){
        .zone_elements = g_ptr_array_new_with_free_func(free_zone_element),
        .links = g_ptr_array_new_with_free_func(g_free),
        .groups = g_ptr_array_new(),
        .numbered_groups = g_ptr_array_new(),
        .elements_by_name = g_hash_table_new(g_str_hash, g_str_equal),
        .clusters_by_router = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, nullptr),
        .links_by_name = g_hash_table_new(g_str_hash, g_str_equal),
        .routed_pairs = g_hash_table_new(nullptr, nullptr),
    };
    graph->root = add_zone_element(graph, nullptr, root);
    if (!read_zone(graph, graph->root, error) || !check_size(graph, error) ||
        !check_host_names(graph, error))
        return nullptr;
    return g_steal_pointer(&graph);
}

void platform_graph_free(PlatformGraph *graph)
{
    g_ptr_array_unref(graph->zone_elements);
    g_ptr_array_unref(graph->links);
    g_ptr_array_unref(graph->groups);
    g_ptr_array_unref(graph->numbered_groups);
    g_hash_table_unref(graph->elements_by_name);
    g_hash_table_unref(graph->clusters_by_router);
    g_hash_table_unref(graph->links_by_name);
    g_hash_table_unref(graph->routed_pairs);
    g_free(graph);
}

NetPoint platform_graph_find_point(const PlatformGraph *graph, const char *name)
{
    ZoneElement *member = g_hash_table_lookup(graph->elements_by_name, name);
    if (member)
        return (NetPoint){ member, zone_element_is_network(member) ? HOST_INDEX_NETWORK : 0 };
    member = g_hash_table_lookup(graph->clusters_by_router, name);
    return member ? (NetPoint){ member, HOST_INDEX_ROUTER } : find_numbered_host(graph, name);
}

static int compare_names(const void *a, const void *b)
{
    return strcmp(*(const char *const *)a, *(const char *const *)b);
}

char *platform_graph_suggest_name(GHashTable *names, const char *name, const char *fallback)
{
    guint count = 0;
    g_autofree const char **sorted_names =
        (const char **)g_hash_table_get_keys_as_array(names, &count);
    qsort(sorted_names, count, sizeof *sorted_names, compare_names);
    const char *nearest = diag_suggest_spelling(name, sorted_names);
    return nearest ? g_strdup_printf("did you mean %s?", nearest) : g_strdup(fallback);
}
