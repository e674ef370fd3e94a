#include "sim/cli/platform_printer.h"

#include <stdio.h>

#include "sim/platform/xml/xml.h"

static constexpr int MAX_GROUPS_PRINTED = 16;

void platform_print_list_header(void)
{
    printf("%-14s %6s %6s %9s %5s  %s\n", "NAME", "NODES", "CORES", "MEMORY", "NICS",
           "DESCRIPTION");
}

void platform_print_list_row(const Platform *platform)
{
    const NodeParams *node = &((const NodeType *)platform->node_types->pdata[0])->values.params;
    g_autofree char *summary = platform_get_summary(platform);
    printf("%-14s %6s %6d %9s %5d  %s\n", platform->name,
           platform->is_growable ? "any"
                                 : units_format((double)platform->host_count, UNIT_NONE).text,
           node->core_count, units_format((double)node->ram_bytes, UNIT_BYTES).text,
           node->nic.count, summary);
}

static void print_cluster(const Cluster *cluster)
{
    g_autofree char *parameters = cluster_format_parameters(cluster, cluster->host_count);
    printf("; %s%s%s, %s links", cluster_topology_names[cluster->topology], *parameters ? " " : "",
           parameters, cluster->sharing);
    if (cluster->backbone_bytes_per_s > 0)
        printf(", %s backbone of %s and %s", cluster->backbone_sharing,
               units_format(cluster->backbone_bytes_per_s, UNIT_BANDWIDTH).text,
               units_format(cluster->backbone_latency_s, UNIT_TIME).text);
    if (cluster->limiter_bytes_per_s > 0)
        printf(", limited to %s", units_format(cluster->limiter_bytes_per_s, UNIT_BANDWIDTH).text);
}

static void print_host_group(const Platform *platform, const HostGroup *group)
{
    g_autofree char *first_name = host_group_format_name(group, 0);
    g_autofree char *last_name = host_group_format_name(group, group->host_count - 1);
    if (group->node_type->values.is_growable)
        printf("Hosts: %s and as many more as a run needs", first_name);
    else if (group->host_count > 1)
        printf("Hosts: %d, from %s to %s", group->host_count, first_name, last_name);
    else
        printf("Host: %s", first_name);
    printf("; relative speed %s", units_format(group->flops / platform->max_flops, UNIT_NONE).text);
    if (group->cluster)
        print_cluster(group->cluster);
    printf("\n");
}

static void print_host_groups(const Platform *platform, const NodeType *node_type)
{
    int group_count = 0;
    for (guint i = 0; i < platform->graph->groups->len; i++) {
        const HostGroup *group = platform->graph->groups->pdata[i];
        if (group->node_type == node_type && group_count++ < MAX_GROUPS_PRINTED)
            print_host_group(platform, group);
    }
    if (group_count > MAX_GROUPS_PRINTED)
        printf("and %d more hosts or clusters\n", group_count - MAX_GROUPS_PRINTED);
}

static void print_topology(const Topology *topology, const MemorySystemParams *memory_system)
{
    printf("Node: cores %d, NUMA nodes %d, packages %d\n", topology->core_count,
           topology->numa_count, topology->package_count);
    printf("Caches: L2 %s per core, L3 %s per %d cores\n",
           units_format((double)memory_system->l2_bytes, UNIT_BYTES).text,
           units_format((double)memory_system->l3_bytes, UNIT_BYTES).text,
           topology_count_l3_cores(topology));
    for (int i = 0; i < topology->nic_count; i++)
        printf("NIC %d: next to cores %d-%d\n", i, topology->nics[i].first,
               topology->nics[i].first + topology->nics[i].count - 1);
}

/* A table value may span several lines of the platform file. */
static char *collapse_whitespace(const char *text)
{
    g_autoptr(GRegex) whitespace_regex = g_regex_new("\\s+", G_REGEX_RAW, 0, nullptr);
    return g_strstrip(
        g_regex_replace_literal(whitespace_regex, text ? text : "-", -1, 0, " ", 0, nullptr));
}

static void print_settings(const NodeType *node_type)
{
    printf("\n  %-26s  %-24s  %s\n", "PROPERTY", "FROM", "VALUE");
    for (int i = 0; i < property_count; i++) {
        g_autofree char *origin = setting_format_origin(&node_type->settings[i]);
        g_autofree char *value = collapse_whitespace(node_type->settings[i].text);
        printf("  %-26s  %-24s  %s\n", property_table[i].name, origin, value);
    }
}

static void print_zones_and_links(const PlatformGraph *graph)
{
    for (guint i = 1; i < graph->zone_elements->len; i++) {
        const ZoneElement *zone = graph->zone_elements->pdata[i];
        if (zone->children)
            printf("Zone %s: routing %s, members %u, routes %u\n", zone_element_get_name(zone),
                   xml_get_attribute(zone->element, "routing", ""), zone->children->len,
                   zone->routes->len);
    }
    for (guint i = 0; i < graph->links->len; i++) {
        const LinkSpec *link = graph->links->pdata[i];
        printf("Link %s: %s, %s, %s\n", xml_get_attribute(link->element, "id", ""),
               units_format(link->bytes_per_s, UNIT_BANDWIDTH).text,
               units_format(link->latency_s, UNIT_TIME).text, link->sharing);
    }
}

void platform_print_details(const Platform *platform)
{
    printf("Platform %s\n", platform->name);
    if (platform->smpi_config.ignored_names)
        printf("Ignored settings: %s\n", platform->smpi_config.ignored_names);
    print_zones_and_links(platform->graph);
    for (guint i = 0; i < platform->node_types->len; i++) {
        const NodeType *node_type = platform->node_types->pdata[i];
        printf("\n");
        print_host_groups(platform, node_type);
        print_topology(node_type->topology, &node_type->values.params.memory_system);
        print_settings(node_type);
    }
}

void platform_print_properties(void)
{
    printf("%-26s %-10s %s\n", "PROPERTY", "DEFAULT", "MEANING");
    for (const Property *property = property_table; property < property_table + property_count;
         property++) {
        g_autofree char *choices =
            property->choices ? g_strjoinv(", ", (char **)property->choices) : nullptr;
        printf("%-26s %-10s %s%s%s%s\n", property->name,
               property->default_text ? property->default_text : "-", property->help,
               property_is_curve(property) ? " (takes a table)" : "", choices ? ": " : "",
               choices ? choices : "");
    }
}
