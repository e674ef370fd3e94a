#include "sim/platform/node/node_type.h"

#include <string.h>

#include "models/memory/profiles.h"
#include "sim/base/diag.h"
#include "sim/platform/node/hwloc_input.h"
#include "sim/platform/node/library_profiles.h"
#include "sim/platform/node/memory_defaults.h"
#include "sim/platform/xml/xml.h"

static bool prefix_property_error(GError **error, const NodeType *node_type, const char *name)
{
    const PropertySetting *setting = settings_find(node_type->settings, name);
    if (setting->element)
        return xml_prefix_error(error, setting->element, setting->label ? setting->label : name);
    g_prefix_error(error, "--set %s: ", name);
    return false;
}

static bool parse_settings(NodeType *node_type, GError **error)
{
    property_values_clear(&node_type->values);
    for (int i = 0; i < property_count; i++) {
        const char *text = node_type->settings[i].text;
        if (text && !property_parse(&property_table[i], text, &node_type->values, error))
            return prefix_property_error(error, node_type, property_table[i].name);
    }
    return true;
}

/* A relative path is resolved against the platform file's directory, or for --set against the
 * working directory. */
static Topology *read_topology(NodeType *node_type, const PropertySetting *setting, GError **error)
{
    const char *text = node_type->values.topology;
    g_autofree char *directory =
        g_path_get_dirname(setting->element ? setting->element->doc->name : ".");
    g_autofree char *path = g_path_is_absolute(text) || g_str_equal(directory, ".")
                                ? g_strdup(text)
                                : g_build_filename(directory, text, nullptr);
    if (!g_file_test(path, G_FILE_TEST_EXISTS) && !strchr(text, '/') &&
        !g_str_has_suffix(text, ".xml"))
        return hwloc_input_parse_synthetic(text, error);
    node_type->topology_path = g_strdup(path);
    return hwloc_input_read_file(path, error);
}

/* Sets property `name` to `text`, derived from property `source_name`, unless `name` is set with at
 * least the same precedence. */
static void derive_setting(NodeType *node_type, const char *source_name, const char *name,
                           const char *text)
{
    const SettingSource source = settings_find(node_type->settings, source_name)->source;
    PropertySetting *setting = settings_find(node_type->settings, name);
    if (setting->source < source)
        *setting = (PropertySetting){ text, source, nullptr, source_name };
}

/* A `value` of 0 means unknown, and is ignored. */
static void derive_quantity(NodeType *node_type, const char *source_name, const char *name,
                            uint64_t value, Unit unit)
{
    if (value > 0)
        derive_setting(node_type, source_name, name, setting_format_quantity((double)value, unit));
}

static void apply_profile(NodeType *node_type)
{
    static const char source_name[] = "memory/profile";
    const int profile = node_type->values.params.memory.profile;
    if (!profile)
        return;
    const MemoryProfile *memory_profile = &memory_profiles[profile - 1];
    derive_setting(node_type, source_name, "mpi/wiring",
                   setting_format_wiring(memory_profile->wiring));
    derive_quantity(node_type, source_name, "memory/context", memory_profile->context_bytes,
                    UNIT_BYTES);
    derive_quantity(node_type, source_name, "memory/connection", memory_profile->connection_bytes,
                    UNIT_BYTES);
    derive_quantity(node_type, source_name, "memory/address", memory_profile->address_bytes,
                    UNIT_BYTES);
}

static void apply_library(NodeType *node_type)
{
    const int library = node_type->values.params.mpi.library;
    const SettingSource source = settings_find(node_type->settings, "mpi/library")->source;
    for (const LibrarySetting *implied = library ? library_profiles[library - 1] : nullptr;
         implied && implied->name; implied++) {
        PropertySetting *setting = settings_find(node_type->settings, implied->name);
        if (setting->source < source)
            *setting = (PropertySetting){ implied->text, source, nullptr, implied->origin };
    }
}

/* Clears property `name` if `source_name` is set with higher precedence: settings of a node's
 * internal structure do not apply when --set describes a different node. */
static void clear_if_overridden(NodeType *node_type, const char *name, const char *source_name)
{
    PropertySetting *setting = settings_find(node_type->settings, name);
    if (setting->source < settings_find(node_type->settings, source_name)->source)
        *setting = (PropertySetting){ 0 };
}

static bool apply_topology(NodeType *node_type, GError **error)
{
    static const char source_name[] = "node/topology";
    const PropertySetting *setting = settings_find(node_type->settings, source_name);
    if (!setting->text) {
        node_type->topology = topology_new_flat(node_type->values.params.core_count);
        return true;
    }
    const Topology *topology = node_type->topology = read_topology(node_type, setting, error);
    if (!topology)
        return prefix_property_error(error, node_type, source_name);

    derive_quantity(node_type, source_name, "node/cores", topology->core_count, UNIT_NONE);
    derive_quantity(node_type, source_name, "node/memory", topology->ram_bytes, UNIT_BYTES);
    derive_quantity(node_type, source_name, "nic/count", topology->nic_count, UNIT_NONE);
    derive_quantity(node_type, source_name, "node/l2-cache", topology->l2_bytes, UNIT_BYTES);
    if (topology->l3_bytes >= 0)
        derive_setting(node_type, source_name, "node/l3-cache",
                       setting_format_quantity((double)topology->l3_bytes, UNIT_BYTES));
    return true;
}

static bool check_core_count(const NodeType *node_type, GError **error)
{
    if (node_type->values.params.core_count == node_type->topology->core_count)
        return true;
    diag_fail(
        error,
        "the topology has %d cores but the node's core count is %d; correct or omit the count",
        node_type->topology->core_count, node_type->values.params.core_count);
    return prefix_property_error(error, node_type, "node/topology");
}

static bool assign_nic_numas(NodeType *node_type, GError **error)
{
    g_auto(GStrv) tokens =
        g_strsplit_set(node_type->values.nic_numas ? node_type->values.nic_numas : "", " ,;", -1);
    g_autofree int *numas = g_new(int, g_strv_length(tokens));
    const int max_numa = node_type->topology->numa_count - 1;
    int numa_count = 0;
    for (char **token = tokens; *token; token++) {
        guint64 numa = 0;
        if (!**token)
            continue;
        if (!g_ascii_string_to_unsigned(*token, 10, 0, max_numa, &numa, nullptr)) {
            diag_fail(error, "'%.60s' is not a NUMA node; node/topology has 0 to %d", *token,
                      max_numa);
            return prefix_property_error(error, node_type, "nic/numa");
        }
        numas[numa_count++] = (int)numa;
    }
    topology_set_nics(node_type->topology, node_type->values.params.nic.count, numas, numa_count);
    return true;
}

NodeType *node_type_new(const PropertySetting *settings, GError **error)
{
    g_autoptr(NodeType) node_type = g_new0(NodeType, 1);
    node_type->settings = g_memdup2(settings, property_count * sizeof *settings);
    static const char *const structure_names[] = { "nic/numa", "node/l3-cache", "node/l3-bandwidth",
                                                   "node/memory-bandwidth" };
    for (size_t i = 0; i < G_N_ELEMENTS(structure_names); i++) {
        clear_if_overridden(node_type, structure_names[i], "node/topology");
        clear_if_overridden(node_type, structure_names[i], "node/cores");
    }
    clear_if_overridden(node_type, "node/topology", "node/cores");
    if (!parse_settings(node_type, error) || !apply_topology(node_type, error))
        return nullptr;
    apply_profile(node_type);
    apply_library(node_type);
    memory_defaults_apply(node_type);
    if (!parse_settings(node_type, error) || !check_core_count(node_type, error) ||
        !assign_nic_numas(node_type, error))
        return nullptr;
    memory_defaults_complete_tables(&node_type->values.params.memory_system);
    return g_steal_pointer(&node_type);
}

void node_type_free(NodeType *node_type)
{
    property_values_clear(&node_type->values);
    if (node_type->topology)
        topology_free(node_type->topology);
    g_free(node_type->topology_path);
    g_free(node_type->settings);
    g_free(node_type);
}

static double get_curve_max(const Curve *curve)
{
    double max_value = 0;
    for (int i = 0; i < curve->point_count; i++)
        max_value = MAX(max_value, curve->points[i].value);
    return max_value;
}

void node_type_scale_link(NodeType *node_type, const NodeType *original)
{
    const NicParams *nic = &node_type->values.params.nic,
                    *original_nic = &original->values.params.nic;
    double scale = (double)nic->count / original_nic->count;
    if (nic->bandwidth.point_count > 0 && original_nic->bandwidth.point_count > 0)
        scale *= get_curve_max(&nic->bandwidth) / get_curve_max(&original_nic->bandwidth);
    if (scale == 1)
        return;

    double *link_bytes_per_s = &node_type->values.link_bytes_per_s;
    *link_bytes_per_s = MAX(1, *link_bytes_per_s * scale);
    *settings_find(node_type->settings, "link/bandwidth") =
        (PropertySetting){ setting_format_quantity(*link_bytes_per_s, UNIT_BANDWIDTH),
                           SOURCE_OPTION, nullptr, "scaled with the NICs" };
}
