#include "sim/platform/xml/schema.h"

#include <string.h>

#include "sim/base/diag.h"
#include "sim/platform/node/property.h"
#include "sim/platform/xml/cluster.h"

#define NAMES(...) ((const char *const[]){ __VA_ARGS__, nullptr })
#define NO_NAMES ((const char *const[]){ nullptr })

static constexpr int MAX_VALUE_BYTES = 1 << 16;
static constexpr int MAX_NAME_BYTES = 255;

typedef struct {
    const char *name;
    int required_count; /* the number of leading `attributes` that are required */
    const char *const *attributes;
    const char *const *children;
} ElementRule;

static const ElementRule element_rules[] = {
    { "platform", 0, NAMES("version"), NAMES("config", "prop", "zone", "cluster") },
    { "config", 0, NAMES("id"), NAMES("prop") },
    { "prop", 1, NAMES("id", "value"), NO_NAMES },
    { "zone", 2, NAMES("id", "routing"),
      NAMES("prop", "zone", "cluster", "cabinet", "host", "router", "link", "backbone", "host_link",
            "route", "zoneRoute", "bypassRoute") },
    { "host", 2, NAMES("id", "speed", "core", "pstate", "coordinates"), NAMES("prop", "disk") },
    { "disk", 0, NAMES("id", "read_bw", "write_bw"), NAMES("prop") },
    { "router", 1, NAMES("id", "coordinates"), NO_NAMES },
    { "cluster", 5,
      NAMES("id", "radical", "speed", "bw", "lat", "prefix", "suffix", "core", "sharing_policy",
            "topology", "topo_parameters", "bb_bw", "bb_lat", "bb_sharing_policy", "router_id",
            "limiter_link", "loopback_bw", "loopback_lat"),
      NAMES("prop") },
    { "cabinet", 5, NAMES("id", "radical", "speed", "bw", "lat", "prefix", "suffix"), NO_NAMES },
    { "link", 2, NAMES("id", "bandwidth", "latency", "sharing_policy"), NAMES("prop") },
    { "backbone", 3, NAMES("id", "bandwidth", "latency"), NO_NAMES },
    { "host_link", 3, NAMES("id", "up", "down"), NO_NAMES },
    { "link_ctn", 1, NAMES("id", "direction"), NO_NAMES },
    { "route", 2, NAMES("src", "dst", "symmetrical"), NAMES("link_ctn") },
    { "bypassRoute", 2, NAMES("src", "dst"), NAMES("link_ctn") },
    { "zoneRoute", 4, NAMES("src", "dst", "gw_src", "gw_dst", "symmetrical"), NAMES("link_ctn") },
};

static const struct {
    const char *attribute;
    const char *const *names;
} choices[] = {
    { "routing", NAMES("Full", "Floyd", "Dijkstra", "DijkstraCache", "Cluster", "None") },
    { "topology", cluster_topology_names },
    { "sharing_policy", NAMES("SHARED", "SPLITDUPLEX", "FATPIPE") },
    { "bb_sharing_policy", NAMES("SHARED", "FATPIPE") },
    { "direction", NAMES("UP", "DOWN", "NONE") },
    { "symmetrical", NAMES("YES", "NO") },
};

static const char *const legacy_names[][2] = {
    { "AS", "zone" },
    { "ASroute", "zoneRoute" },
    { "FULLDUPLEX", "SPLITDUPLEX" },
};

/* Elements, attributes and values that SimGrid defines and epsim does not support. */
static const struct {
    const char *const *names;
    const char *reason;
} unsupported_features[] = {
    { NAMES("trace", "trace_connect", "speed_file", "availability_file", "state_file",
            "bandwidth_file", "latency_file"),
      "hosts and links that change or fail over time are not modelled; remove it, and specify a "
      "constant speed, bandwidth or latency" },
    { NAMES("peer", "Vivaldi"),
      "latency from coordinates is not modelled; declare links and routes, or a <cluster>" },
    { NAMES("bypassZoneRoute", "bypassASroute"),
      "SimGrid can crash on it; write it as a <zoneRoute> in the zone that contains both ends" },
    { NAMES("Wifi"), "wireless networks are not modelled; use a SHARED link" },
    { NAMES("actor", "process"), "processes are placed by -N, --ppn, -n or --hostfile; remove it" },
    { NAMES("include"), "SimGrid no longer reads it; replace it with the file's contents" },
    { NAMES("storage", "storage_type", "mount", "random"),
      "SimGrid no longer reads it; remove it" },
};

static const char *translate_legacy_name(const char *name)
{
    for (size_t i = 0; i < G_N_ELEMENTS(legacy_names); i++)
        if (g_str_equal(name, legacy_names[i][0]))
            return legacy_names[i][1];
    return name;
}

static const char *find_ignoring_case(const char *name, const char *const *names)
{
    while (*names && g_ascii_strcasecmp(name, *names) != 0)
        names++;
    return *names;
}

/* Sets `error` to explain why `name`, which is not in `allowed`, is invalid as `description`.
 * Returns false. */
static bool reject_name(const xmlNode *element, const char *description, const char *name,
                        const char *const *allowed, GError **error)
{
    for (size_t i = 0; i < G_N_ELEMENTS(unsupported_features); i++)
        if (find_ignoring_case(name, unsupported_features[i].names))
            return xml_fail(error, element, "'%s' is not supported: %s", name,
                            unsupported_features[i].reason);

    const char *nearest = diag_suggest_spelling(name, allowed);
    if (nearest)
        return xml_fail(error, element, "'%.60s' is not %s; did you mean %s?", name, description,
                        nearest);
    g_autofree char *list = g_strjoinv(", ", (char **)allowed);
    return xml_fail(error, element, "'%.60s' is not %s; %s%s", name, description,
                    *list ? "use one of " : "remove it", list);
}

static bool check_choice(xmlNode *element, const char *attribute, const char *const *names,
                         GError **error)
{
    const char *value = xml_get_attribute(element, attribute, nullptr);
    if (!value)
        return true;
    const char *name = find_ignoring_case(translate_legacy_name(value), names);
    if (!name) {
        g_autofree char *description = g_strconcat("a value of ", attribute, nullptr);
        return reject_name(element, description, value, names, error);
    }
    xml_set_attribute(element, attribute, name);
    return true;
}

static bool check_attribute(xmlNode *element, const ElementRule *rule, const char *name,
                            GError **error)
{
    const char *value = xml_get_attribute(element, name, "");
    if (!g_strv_contains(rule->attributes, name)) {
        g_autofree char *description = g_strdup_printf("an attribute of <%s>", rule->name);
        return (!*value && g_str_has_suffix(name, "_file")) ||
               reject_name(element, description, name, rule->attributes, error);
    }

    const int max_bytes = g_strv_contains(NAMES("radical", "value", "speed"), name)
                              ? MAX_VALUE_BYTES
                              : MAX_NAME_BYTES;
    if (strlen(value) > (size_t)max_bytes)
        return xml_fail(error, element, "%s is longer than the limit of %d bytes", name, max_bytes);
    for (size_t i = 0; i < G_N_ELEMENTS(choices); i++)
        if (g_str_equal(name, choices[i].attribute))
            return check_choice(element, name, choices[i].names, error);
    return true;
}

static bool check_property(const xmlNode *prop, GError **error)
{
    const char *id = xml_get_attribute(prop, "id", "");
    if (!g_strv_contains(NAMES("config", "link", "disk"), xml_get_name(prop->parent)))
        return true;
    if (property_find(id, nullptr))
        return xml_fail(error, prop,
                        "%s has no effect inside <%s>; move it to a host, cluster or zone", id,
                        xml_get_name(prop->parent));
    return true;
}

static bool check_element(xmlNode *element, GError **error)
{
    const ElementRule *rule = element_rules;
    while (!xml_has_name(element, rule->name))
        rule++;

    for (const xmlAttr *attribute = element->properties; attribute; attribute = attribute->next)
        if (!attribute->ns && !check_attribute(element, rule, (const char *)attribute->name, error))
            return false;
    for (int i = 0; i < rule->required_count; i++)
        if (!xml_get_attribute(element, rule->attributes[i], nullptr))
            return xml_fail(error, element, "<%s> lacks %s; add %s=\"...\"", rule->name,
                            rule->attributes[i], rule->attributes[i]);

    for (xmlNode *child = xml_get_first_child(element); child;
         child = xml_get_next_sibling(child)) {
        xmlNodeSetName(child, (const xmlChar *)translate_legacy_name(xml_get_name(child)));
        if (!g_strv_contains(rule->children, xml_get_name(child))) {
            g_autofree char *description = g_strdup_printf("an element of <%s>", rule->name);
            return reject_name(child, description, xml_get_name(child), rule->children, error);
        }
        if (!check_element(child, error))
            return false;
    }
    return !xml_has_name(element, "prop") || check_property(element, error);
}

bool schema_check(xmlNode *root, GError **error)
{
    if (xml_has_name(root, "topology"))
        return xml_fail(error, root,
                        "this is an hwloc file, not a platform; convert it with "
                        "`epsim platform import FILE -o platform.xml`");
    if (!xml_has_name(root, "platform"))
        return xml_fail(error, root,
                        "a SimGrid platform begins with <platform version=\"4.1\">, not <%.60s>",
                        xml_get_name(root));

    const char *text = xml_get_attribute(root, "version", "4.1");
    const double version = g_ascii_strtod(text, nullptr);
    if (!(version >= 4 && version < 5))
        return xml_fail(error, root,
                        "version '%.20s' of the format is not supported; write version 4.1, "
                        "to which simgrid_update_xml converts older files",
                        text);
    return check_element(root, error);
}
