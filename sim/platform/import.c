#include "sim/platform/import.h"

#include <string.h>

#include "sim/base/diag.h"
#include "sim/platform/platform.h"
#include "sim/platform/platform_writer.h"

/* Returns the value of nic/numa, or nullptr if a NIC is not local to exactly one NUMA node. */
static char *format_nic_numas(const Topology *topology)
{
    g_autoptr(GString) list = g_string_new(nullptr);
    for (int i = 0; i < topology->nic_count; i++) {
        const int numa = topology->cores[topology->nics[i].first].numa;
        if (topology->numas[numa].count != topology->nics[i].count)
            return nullptr;
        g_string_append_printf(list, i ? " %d" : "%d", numa);
    }
    return g_strdup(list->str);
}

static bool write_topology(GString *text, const NodeType *node_type, GError **error)
{
    g_autofree char *numas = format_nic_numas(node_type->topology);
    if (numas && node_type->topology->synthetic) {
        platform_writer_add_property(text, "node/topology", node_type->topology->synthetic);
        platform_writer_add_property(text, "nic/numa", numas);
        return true;
    }
    g_autofree char *path = realpath(node_type->topology_path, nullptr);
    if (!path || !g_file_test(path, G_FILE_TEST_IS_REGULAR))
        return diag_fail(
            error,
            "%s: the platform must reference this irregular topology; save it to a regular file",
            node_type->topology_path);
    platform_writer_add_property(text, "node/topology", path);
    return true;
}

static void write_settings(GString *text, const NodeType *node_type, SettingSource source)
{
    static const char *const excluded_names[] = { "node/topology", "node/cores", "link/bandwidth",
                                                  "link/latency", nullptr };
    /* XML attribute normalization has replaced the newlines in long tables with spaces. */
    g_autoptr(GRegex) indents = g_regex_new("  +", 0, 0, nullptr);
    for (int i = 0; i < property_count; i++) {
        const PropertySetting *setting = &node_type->settings[i];
        if (setting->source != source || g_strv_contains(excluded_names, property_table[i].name))
            continue;
        g_autofree char *value =
            g_regex_replace_literal(indents, setting->text, -1, 0, "\n      ", 0, nullptr);
        platform_writer_add_property(text, property_table[i].name, value);
    }
}

/* Reads the default platform with the node topology at `hwloc_path`. */
static Platform *read_base_platform(const char *hwloc_path, GError **error)
{
    static const char error_prefix[] = "--set node/topology: ";
    g_autofree char *override =
        g_strconcat("node/topology=", strchr(hwloc_path, '/') ? "" : "./", hwloc_path, nullptr);
    g_autoptr(GError) read_error = nullptr;
    Platform *base =
        platform_read(&(RunConfig){ .overrides = (char *[]){ override, nullptr } }, &read_error);
    if (!base)
        diag_fail(error, "%s",
                  read_error->message + (g_str_has_prefix(read_error->message, error_prefix)
                                             ? strlen(error_prefix)
                                             : 0));
    return base;
}

char *import_platform(const char *hwloc_path, GError **error)
{
    g_autoptr(Platform) base = read_base_platform(hwloc_path, error);
    if (!base)
        return nullptr;

    const NodeType *node_type = base->node_types->pdata[0];
    g_autofree char *comment =
        g_strconcat("Nodes imported from hwloc, on the network of ", base->name, nullptr);
    g_autoptr(GString) text = platform_writer_begin(
        comment, node_type->values.params.core_count,
        setting_format_quantity(node_type->values.link_bytes_per_s, UNIT_BANDWIDTH),
        setting_format_quantity(node_type->values.link_latency_s, UNIT_TIME));
    platform_writer_add_comment(text, "From hwloc");
    if (!write_topology(text, node_type, error))
        return nullptr;
    write_settings(text, node_type, SOURCE_OPTION);
    platform_writer_add_comment(
        text, "Assumed, as are bw and lat; `epsim calibrate` fits these values to measurements");
    write_settings(text, node_type, SOURCE_FILE);
    platform_writer_end(text);
    return g_strdup(text->str);
}
