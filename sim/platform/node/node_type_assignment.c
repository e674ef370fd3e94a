#include "sim/platform/node/node_type_assignment.h"

#include <string.h>

#include "sim/base/diag.h"
#include "sim/platform/xml/xml.h"

static constexpr int MAX_NODE_TYPES = 4096;

typedef struct {
    const PropertySetting *overrides; /* set on the command line */
    GPtrArray *node_types;
    GHashTable *node_types_by_key; /* keyed by build_settings_key() */
    GError **error;
} NodeTypeAssigner;

static bool read_override(PropertySetting *overrides, const char *override, GError **error)
{
    g_auto(GStrv) parts = g_strsplit(override, "=", 2);
    if (g_strv_length(parts) < 2)
        return diag_fail(error, "--set '%.60s' has no value; write PROP=VALUE, such as nic/count=2",
                         override);
    const Property *property = property_find(g_strstrip(parts[0]), error);
    if (!property) {
        g_prefix_error(error, "--set: ");
        return false;
    }
    overrides[property - property_table] =
        (PropertySetting){ g_intern_string(parts[1]), SOURCE_OPTION, nullptr, "--set" };
    return true;
}

static bool read_options(PropertySetting *overrides, const RunConfig *config, GError **error)
{
    for (char **override = config->overrides; override && *override; override++)
        if (!read_override(overrides, *override, error))
            return false;
    if (config->wiring != WIRING_PLATFORM_DEFAULT)
        *settings_find(overrides, "mpi/wiring") =
            (PropertySetting){ setting_format_wiring(config->wiring), SOURCE_OPTION, nullptr,
                               "--wiring" };
    return true;
}

static bool read_properties(PropertySetting *settings, const xmlNode *element, GError **error)
{
    for (const xmlNode *prop = xml_get_first_child(element); prop;
         prop = xml_get_next_sibling(prop)) {
        const char *name = xml_get_attribute(prop, "id", "");
        if (!xml_has_name(prop, "prop") || !property_is_epsim_name(name))
            continue;
        const Property *property = property_find(name, error);
        if (!property)
            return xml_prefix_error(error, prop, "prop");

        PropertySetting *setting = &settings[property - property_table];
        if (setting->element && !setting->label && setting->element->parent == element)
            return xml_fail(error, prop, "%s is already set on line %ld; remove one <prop>", name,
                            xmlGetLineNo(setting->element));
        *setting =
            (PropertySetting){ xml_get_attribute(prop, "value", ""), SOURCE_FILE, prop, nullptr };
    }
    return true;
}

static void read_link_parameter(PropertySetting *settings, const char *name,
                                const LinkAttributes *link_params, Unit unit, const char *label)
{
    const double value = unit == UNIT_TIME ? link_params->latency_s : link_params->bytes_per_s;
    if (link_params->element && value >= 0)
        *settings_find(settings, name) =
            (PropertySetting){ setting_format_quantity(value, unit), SOURCE_FILE,
                               link_params->element, label };
}

/* Intra-node messages use shared memory, so the loopback parameters set the shm/ properties. */
static void read_attributes(PropertySetting *settings, const HostGroup *group)
{
    const char *cores = xml_get_attribute(group->element, "core", nullptr);
    if (cores)
        *settings_find(settings, "node/cores") =
            (PropertySetting){ cores, SOURCE_FILE, group->element, "core" };
    read_link_parameter(settings, "link/bandwidth", &group->link, UNIT_BANDWIDTH, "bw");
    read_link_parameter(settings, "link/latency", &group->link, UNIT_TIME, "lat");
    read_link_parameter(settings, "shm/bandwidth", &group->loopback, UNIT_BANDWIDTH, "loopback");
    read_link_parameter(settings, "shm/latency", &group->loopback, UNIT_TIME, "loopback");
}

/* Inherited settings are keyed by element address, to avoid copying a zone's long tables per host.
 */
static char *build_settings_key(const HostGroup *group, const PropertySetting *settings)
{
    GString *key = g_string_new(nullptr);
    for (int i = 0; i < property_count; i++) {
        const PropertySetting *setting = &settings[i];
        if (setting->source != SOURCE_FILE)
            continue;
        if (setting->label || setting->element->parent == group->element)
            g_string_append_printf(key, "%d=%s\001", i, setting->text);
        else
            g_string_append_printf(key, "%p\001", (const void *)setting->element);
    }
    return g_string_free(key, false);
}

static bool has_nic_override(PropertySetting *settings)
{
    return settings_find(settings, "link/bandwidth")->source == SOURCE_FILE &&
           (settings_find(settings, "nic/count")->source == SOURCE_OPTION ||
            settings_find(settings, "nic/bandwidth")->source == SOURCE_OPTION);
}

static NodeType *create_node_type(const NodeTypeAssigner *assigner,
                                  const PropertySetting *file_settings)
{
    g_autofree PropertySetting *settings =
        g_memdup2(file_settings, property_count * sizeof *file_settings);
    for (int i = 0; i < property_count; i++)
        if (assigner->overrides[i].text)
            settings[i] = assigner->overrides[i];

    g_autoptr(NodeType) node_type = node_type_new(settings, assigner->error);
    if (node_type && has_nic_override(node_type->settings)) {
        g_autoptr(NodeType) original = node_type_new(file_settings, assigner->error);
        if (!original)
            return nullptr;
        node_type_scale_link(node_type, original);
    }
    return g_steal_pointer(&node_type);
}

static bool assign_group(NodeTypeAssigner *assigner, HostGroup *group,
                         const PropertySetting *settings)
{
    g_autofree char *key = build_settings_key(group, settings);
    group->node_type = g_hash_table_lookup(assigner->node_types_by_key, key);
    if (group->node_type)
        return true;
    if (assigner->node_types->len == MAX_NODE_TYPES)
        return xml_fail(assigner->error, group->element,
                        "the limit is %d node types; use the same properties for more hosts",
                        MAX_NODE_TYPES);

    NodeType *node_type = create_node_type(assigner, settings);
    if (!node_type)
        return false;
    group->node_type = node_type;
    g_ptr_array_add(assigner->node_types, node_type);
    g_hash_table_insert(assigner->node_types_by_key, g_steal_pointer(&key), node_type);
    return true;
}

static bool check_properties_apply(const HostGroup *group, GError **error)
{
    const NodeType *node_type = group->node_type;
    if (node_type->values.is_growable &&
        !(group->cluster && group->cluster->topology == CLUSTER_FLAT))
        return xml_fail(error, group->element,
                        "only a flat <cluster> can grow; remove cluster/grows");
    if (!group->radicals && (settings_find(node_type->settings, "link/bandwidth")->text ||
                             settings_find(node_type->settings, "link/latency")->text))
        return xml_fail(error, group->element,
                        "link/bandwidth and link/latency apply to clusters, not to "
                        "a <host>; change its <link> instead");
    return true;
}

static bool assign_zone_element(NodeTypeAssigner *assigner, const ZoneElement *member,
                                const PropertySetting *inherited)
{
    g_autofree PropertySetting *settings = g_memdup2(inherited, property_count * sizeof *inherited);
    if (member->hosts)
        read_attributes(settings, member->hosts);
    if (!read_properties(settings, member->element, assigner->error))
        return false;
    if (member->hosts)
        return assign_group(assigner, member->hosts, settings) &&
               check_properties_apply(member->hosts, assigner->error);

    for (guint i = 0; member->children && i < member->children->len; i++)
        if (!assign_zone_element(assigner, member->children->pdata[i], settings))
            return false;
    return true;
}

GPtrArray *node_type_assign_all(const PlatformGraph *graph, const PropertySetting *defaults,
                                const RunConfig *config, GError **error)
{
    g_autofree PropertySetting *overrides = g_new0(PropertySetting, property_count);
    g_autoptr(GPtrArray) node_types =
        g_ptr_array_new_with_free_func((GDestroyNotify)node_type_free);
    g_autoptr(GHashTable) node_types_by_key =
        g_hash_table_new_full(g_str_hash, g_str_equal, g_free, nullptr);
    NodeTypeAssigner assigner = { overrides, node_types, node_types_by_key, error };
    if (!read_options(overrides, config, error) ||
        !assign_zone_element(&assigner, graph->root, defaults))
        return nullptr;
    return g_steal_pointer(&node_types);
}
