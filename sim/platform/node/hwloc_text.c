#include "sim/platform/node/hwloc_text.h"

#include <string.h>

#include "sim/base/diag.h"
#include "sim/platform/node/hwloc_nics.h"
#include "sim/platform/node/node_topology.h"
#include "sim/platform/xml/xml.h"

static constexpr int MAX_HARDWARE_THREADS = 2 * MAX_NODE_CORES;
static constexpr int MAX_LEVELS = 16;
static constexpr int MAX_CHILDREN = 1024;
static constexpr int MAX_OS_INDEX = 1 << 20;

/* Splits the synthetic string `description` into levels, omitting bracketed text. */
static char **split_levels(const char *description)
{
    g_autoptr(GString) stripped = g_string_new(nullptr);
    int depth = 0;
    for (const char *cursor = description; *cursor; cursor++) {
        depth += *cursor == '(' || *cursor == '[';
        if (depth == 0 &&
            (*cursor != ' ' || (stripped->len > 0 && stripped->str[stripped->len - 1] != ' ')))
            g_string_append_c(stripped, *cursor);
        depth -= *cursor == ')' || *cursor == ']';
    }
    return g_strsplit(g_strchomp(stripped->str), " ", -1);
}

static void remove_indexes(GString *text)
{
    for (const char *cursor; (cursor = strstr(text->str, "indexes="));) {
        const size_t length = strcspn(cursor, " )");
        g_string_erase(text, cursor - text->str, (gssize)(length + (cursor[length] == ' ')));
    }
}

/* hwloc's load time is quadratic in an object's child count. Each [numa] counts as a level. */
static bool is_within_limits(const char *text, char **levels)
{
    guint depth = g_strv_length(levels);
    for (const char *cursor = text; *cursor; cursor++)
        depth += *cursor == '[';

    double thread_count = 1;
    for (; *levels; levels++) {
        const char *colon = strrchr(*levels, ':');
        const guint64 child_count = g_ascii_strtoull(colon ? colon + 1 : *levels, nullptr, 0);
        if (child_count > MAX_CHILDREN)
            return false;
        thread_count *= (double)child_count;
    }
    return thread_count <= MAX_HARDWARE_THREADS && depth <= MAX_LEVELS;
}

char *hwloc_text_normalize_synthetic(const char *description, GError **error)
{
    g_autoptr(GString) text = g_string_new(description);
    g_strdelimit(text->str, "\t\r\n", ' ');
    remove_indexes(text);

    g_auto(GStrv) levels = split_levels(text->str);
    if (!is_within_limits(text->str, levels)) {
        diag_fail(error,
                  "'%.100s' is too large; the limits are %d levels, %d children per object and "
                  "%d hardware threads",
                  description, MAX_LEVELS, MAX_CHILDREN, MAX_HARDWARE_THREADS);
        return nullptr;
    }
    const char *last_level = levels[0] ? levels[g_strv_length(levels) - 1] : "";
    if (strchr(last_level, ':') && g_ascii_strncasecmp(last_level, "pu", 2) != 0)
        g_string_append(text, " pu:1");
    return g_strdup(text->str);
}

static bool write_objects(GString *text, const xmlNode *parent, const NicSelection *nics,
                          GError **error);

static bool write_object(GString *text, const xmlNode *object, const NicSelection *nics,
                         GError **error)
{
    static const char *const kept_attributes[] = {
        "type",          "os_index",   "cpuset",           "complete_cpuset", "allowed_cpuset",
        "online_cpuset", "nodeset",    "complete_nodeset", "allowed_nodeset", "local_memory",
        "depth",         "cache_size", "cache_type",       "bridge_type",     "bridge_pci",
        "pci_busid",     "pci_type",   "subtype",
    };
    const char *type = xml_get_attribute(object, "type", "");
    if ((g_str_equal(type, "PU") || g_str_equal(type, "NUMANode")) &&
        g_ascii_strtoull(xml_get_attribute(object, "os_index", "-1"), nullptr, 10) > MAX_OS_INDEX)
        return xml_fail(error, object,
                        "the %s needs an os_index from 0 to %d; export the file again with lstopo",
                        type, MAX_OS_INDEX);

    g_string_append(text, "<object");
    for (size_t i = 0; i < G_N_ELEMENTS(kept_attributes); i++) {
        g_autofree char *value =
            g_markup_escape_text(xml_get_attribute(object, kept_attributes[i], ""), -1);
        if (*value)
            g_string_append_printf(text, " %s=\"%s\"", kept_attributes[i], value);
    }
    if (g_str_equal(type, "OSDev"))
        g_string_append_printf(text, " osdev_type=\"%s\"",
                               hwloc_nics_convert_osdev_type(nics, object));
    g_string_append(text, ">\n");
    const bool written = write_objects(text, object, nics, error);
    g_string_append(text, "</object>\n");
    return written;
}

static bool write_objects(GString *text, const xmlNode *parent, const NicSelection *nics,
                          GError **error)
{
    for (const xmlNode *child = xml_get_first_child(parent); child;
         child = xml_get_next_sibling(child))
        if (xml_has_name(child, "object") && !write_object(text, child, nics, error))
            return false;
    return true;
}

char *hwloc_text_normalize_xml(const char *path, GError **error)
{
    g_autoptr(xmlDoc) document = xml_read_file(path, error);
    if (!document)
        return nullptr;
    const xmlNode *root = xmlDocGetRootElement(document);
    if (!xml_has_name(root, "topology")) {
        xml_fail(error, root,
                 "an hwloc file begins with <topology>, not <%.60s>; create the file with `lstopo "
                 "node.xml`",
                 xml_get_name(root));
        return nullptr;
    }
    const char *version = xml_get_attribute(root, "version", "1");
    const guint64 format = g_ascii_strtoull(version, nullptr, 10);
    if (format < 1 || format > 3) {
        xml_fail(
            error, root,
            "hwloc format '%.20s' is not supported; export with `lstopo --export-xml-flags v2`",
            version);
        return nullptr;
    }

    g_autoptr(GString) text =
        g_string_new(format == 1 ? "<topology>\n" : "<topology version=\"2.0\">\n");
    const NicSelection nics = hwloc_nics_select(root, format == 3);
    if (!write_objects(text, root, &nics, error))
        return nullptr;
    return g_strconcat(text->str, "</topology>\n", nullptr);
}
