#include "sim/platform/smpi_config.h"

#include "sim/base/diag.h"
#include "sim/platform/xml/xml.h"

/* The size up to which the last linear section of an overhead is tabulated. */
static constexpr double MAX_TABLE_BYTES = 0x1p30;

/* Prefixes of SimGrid settings that tune its solver or tools and do not affect simulated times. */
static const char *const tool_prefixes[] = {
    "maxmin/precision",
    "surf/precision",
    "precision/",
    "cpu/optim",
    "network/optim",
    "cpu/maxmin-selective-update",
    "network/maxmin-selective-update",
    "contexts/",
    "debug/",
    "tracing",
    "model-check/",
    "path",
    "exception/",
    "smpi/privatization",
    "smpi/tmpdir",
    "smpi/keep-temps",
    "smpi/display-",
    nullptr,
};

static const char *const model_prefixes[] = {
    "smpi/", "network/", "cpu/", "host/", "disk/", "maxmin/", "bmf/", "plugin", nullptr,
};

/* One section of smpi/os or smpi/or, which applies to messages longer than `threshold_bytes`. */
typedef struct {
    double threshold_bytes, startup_s, s_per_byte;
} OverheadSection;

static bool has_any_prefix(const char *name, const char *const *prefixes)
{
    while (*prefixes && !g_str_has_prefix(name, *prefixes))
        prefixes++;
    return *prefixes != nullptr;
}

static const char *convert_size(const char *text, [[maybe_unused]] GError **error)
{
    return text;
}

static const char *convert_seconds(const char *text, GError **error)
{
    double time_s = 0;
    return units_parse(text, UNIT_TIME, &time_s, error) ? setting_format_quantity(time_s, UNIT_TIME)
                                                        : nullptr;
}

/* A poll must advance simulated time, but SMPI allows 0. */
static const char *convert_poll_seconds(const char *text, GError **error)
{
    double time_s = 0;
    return units_parse(text, UNIT_TIME, &time_s, error)
               ? setting_format_quantity(MAX(1e-9, time_s), UNIT_TIME)
               : nullptr;
}

static bool parse_section(const char *text, OverheadSection *section, GError **error)
{
    g_auto(GStrv) fields = g_strsplit(text, ":", -1);
    if (g_strv_length(fields) < 3)
        return diag_fail(error, "'%.60s' is not of the form SIZE:SECONDS:SECONDS_PER_BYTE", text);
    return units_parse(fields[0], UNIT_BYTES, &section->threshold_bytes, error) &&
           units_parse(fields[1], UNIT_TIME, &section->startup_s, error) &&
           units_parse(fields[2], UNIT_TIME, &section->s_per_byte, error);
}

static int compare_sections(const void *a, const void *b)
{
    const double difference = ((const OverheadSection *)a)->threshold_bytes -
                              ((const OverheadSection *)b)->threshold_bytes;
    return (difference > 0) - (difference < 0);
}

static void append_point(GString *table, const OverheadSection *section, double size_bytes)
{
    g_string_append_printf(
        table, "%.0f:%s ", size_bytes,
        setting_format_quantity(section->startup_s + section->s_per_byte * size_bytes, UNIT_TIME));
}

static const char *convert_overhead(const char *text, GError **error)
{
    g_auto(GStrv) items = g_strsplit(text, ";", -1);
    g_autofree OverheadSection *sections = g_new0(OverheadSection, g_strv_length(items) + 1);
    int section_count = 0;
    for (char **item = items; *item; item++)
        if (*g_strstrip(*item) && !parse_section(*item, &sections[section_count++], error))
            return nullptr;
    qsort(sections, section_count, sizeof *sections, compare_sections);

    g_autoptr(GString) table = g_string_new(nullptr);
    for (int i = 0; i < MAX(1, section_count); i++) {
        const double first_bytes = i ? sections[i].threshold_bytes + 1 : 0;
        const double last_bytes =
            i + 1 < section_count ? sections[i + 1].threshold_bytes : MAX_TABLE_BYTES;
        append_point(table, &sections[i], first_bytes);
        if (last_bytes > first_bytes)
            append_point(table, &sections[i], last_bytes);
    }
    return g_intern_string(table->str);
}

static const struct {
    const char *name, *property_name;
    const char *(*convert)(const char *text, GError **error);
} equivalents[] = {
    { "smpi/os", "mpi/send-overhead", convert_overhead },
    { "smpi/or", "mpi/recv-overhead", convert_overhead },
    { "smpi/send-is-detached-thresh", "mpi/eager-limit", convert_size },
    { "smpi/test", "mpi/poll-cost", convert_poll_seconds },
    { "smpi/init", "mpi/init-time", convert_seconds },
};

/* Records the setting `name` as ignored, unless it does not affect simulated times. */
static bool ignore_setting(SmpiConfig *config, const char *name, const char *text, GError **error)
{
    static const char *const default_models[] = { "CM02", "Cas01", "compound", "default", nullptr };
    if (has_any_prefix(name, tool_prefixes) ||
        (g_str_has_suffix(name, "/model") && g_strv_contains(default_models, text)))
        return true;
    if (!has_any_prefix(name, model_prefixes))
        return diag_fail(error, "SimGrid has no such setting; remove it");
    g_autofree char *previous = config->ignored_names;
    config->ignored_names =
        previous ? g_strdup_printf("%.1000s, %.60s", previous, name) : g_strndup(name, 60);
    return true;
}

static bool read_setting(const xmlNode *prop, SmpiConfig *config, PropertySetting *settings,
                         GError **error)
{
    const char *name = xml_get_attribute(prop, "id", ""),
               *text = xml_get_attribute(prop, "value", "");
    for (size_t i = 0; i < G_N_ELEMENTS(equivalents); i++)
        if (g_str_equal(name, equivalents[i].name)) {
            PropertySetting *setting = settings_find(settings, equivalents[i].property_name);
            *setting =
                (PropertySetting){ equivalents[i].convert(text, error), SOURCE_FILE, prop, name };
            return setting->text != nullptr;
        }
    if (g_str_equal(name, "smpi/host-speed") || g_str_equal(name, "smpi/running-power"))
        return g_str_equal(text, "auto") ||
               units_parse(text, UNIT_SPEED, &config->host_flops, error);
    if (!g_str_equal(name, "smpi/simulate-computation"))
        return ignore_setting(config, name, text, error);
    bool simulates_computation = true;
    const bool is_valid = property_parse_flag(text, &simulates_computation, error);
    config->skips_computation = !simulates_computation;
    return is_valid;
}

bool smpi_config_read(const xmlNode *root, SmpiConfig *config, PropertySetting *settings,
                      GError **error)
{
    for (const xmlNode *element = xml_get_first_child(root); element;
         element = xml_get_next_sibling(element)) {
        if (!xml_has_name(element, "config"))
            continue;
        for (const xmlNode *prop = xml_get_first_child(element); prop;
             prop = xml_get_next_sibling(prop))
            if (!read_setting(prop, config, settings, error))
                return xml_prefix_error(error, prop, xml_get_attribute(prop, "id", ""));
    }
    return true;
}
