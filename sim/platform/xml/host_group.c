#include "sim/platform/xml/host_group.h"

#include <string.h>

#include "sim/platform/xml/xml.h"

static IntRange *get_radical(const HostGroup *group, guint index)
{
    return &g_array_index(group->radicals, IntRange, index);
}

/* The speed attribute may list one value per power state; the pstate attribute selects the value.
 */
static bool read_speed(HostGroup *group, GError **error)
{
    const xmlNode *element = group->element;
    const char *text = xml_get_attribute(element, "speed", "");
    g_auto(GStrv) states = g_strsplit(text, ",", -1);
    const guint state_count = g_strv_length(states);
    double pstate = 0;
    if (!units_parse(xml_get_attribute(element, "pstate", "0"), UNIT_NONE, &pstate, error))
        return xml_prefix_error(error, element, "pstate");
    if (pstate >= state_count)
        return xml_fail(error, element, "pstate is too large; the last power state in speed is %u",
                        state_count - 1);

    for (guint i = 0; i < state_count; i++) {
        double flops = 0;
        if (!units_parse(states[i], UNIT_SPEED, &flops, error))
            return xml_prefix_error(error, element, "speed");
        if (i + 1 < state_count && units_parse(states[i], UNIT_NONE, &flops, nullptr) &&
            flops < 1000)
            return xml_fail(error, element,
                            "speed: '%.60s' has a comma in its number; write a decimal point",
                            text);
        if (i == (guint)pstate)
            group->flops = flops;
    }
    return group->flops >= 1 ||
           xml_fail(error, element, "speed: '%.60s' is too small; write a speed such as 1Gf", text);
}

static bool read_link_attributes(const xmlNode *element, const char *bandwidth_attribute,
                                 const char *latency_attribute, LinkAttributes *attributes,
                                 GError **error)
{
    *attributes = (LinkAttributes){ element, -1, -1 };
    return xml_read_quantity(element, bandwidth_attribute, UNIT_BANDWIDTH, &attributes->bytes_per_s,
                             error) &&
           xml_read_quantity(element, latency_attribute, UNIT_TIME, &attributes->latency_s, error);
}

static bool read_radicals(HostGroup *group, GError **error)
{
    group->radicals =
        int_range_parse_list(xml_get_attribute(group->element, "radical", ""), MAX_HOSTS, error);
    if (!group->radicals)
        return xml_prefix_error(error, group->element, "radical");
    for (guint i = 0; i < group->radicals->len; i++)
        group->host_count += get_radical(group, i)->count;
    return true;
}

static bool read_cluster(HostGroup *group, GError **error)
{
    const xmlNode *element = group->element;
    group->cluster = cluster_read(element, error);
    if (!group->cluster ||
        !read_link_attributes(element, "loopback_bw", "loopback_lat", &group->loopback, error))
        return false;

    const int expected_count = group->cluster->host_count;
    if (expected_count > 0 && expected_count != group->host_count)
        return xml_fail(
            error, element,
            "topo_parameters describe %d hosts but radical lists %d; write radical=\"0-%d\"",
            expected_count, group->host_count, expected_count - 1);
    return true;
}

HostGroup *host_group_read(const xmlNode *element, GError **error)
{
    g_autoptr(HostGroup) group = g_new0(HostGroup, 1);
    const bool is_single_host = xml_has_name(element, "host");
    group->element = element;
    group->prefix = xml_get_attribute(element, is_single_host ? "id" : "prefix", "");
    group->suffix = xml_get_attribute(element, "suffix", "");
    group->host_count = is_single_host;

    if (!read_speed(group, error))
        return nullptr;
    if (!is_single_host && !(read_radicals(group, error) &&
                             read_link_attributes(element, "bw", "lat", &group->link, error)))
        return nullptr;
    if (xml_has_name(element, "cluster") && !read_cluster(group, error))
        return nullptr;
    return g_steal_pointer(&group);
}

void host_group_free(HostGroup *group)
{
    if (group->radicals)
        g_array_unref(group->radicals);
    g_free(group->cluster);
    g_free(group);
}

void host_group_grow(HostGroup *group)
{
    int next_number = 0;
    for (guint i = 0; i < group->radicals->len; i++)
        next_number = MAX(next_number, get_radical(group, i)->first + get_radical(group, i)->count);
    const IntRange added_range = { next_number, MAX_HOSTS - next_number };
    g_array_append_val(group->radicals, added_range);
    group->host_count += added_range.count;
}

char *host_group_format_name(const HostGroup *group, int host_index)
{
    if (!group->radicals)
        return g_strdup(group->prefix);
    const IntRange *range = get_radical(group, 0);
    for (; host_index >= range->count; range++)
        host_index -= range->count;
    return g_strdup_printf("%s%d%s", group->prefix, range->first + host_index, group->suffix);
}

/* Returns -1 unless `name` consists of the prefix, a number without leading zeros, and the suffix.
 */
static int parse_host_number(const HostGroup *group, const char *name)
{
    const size_t affix_length = strlen(group->prefix) + strlen(group->suffix);
    if (!g_str_has_prefix(name, group->prefix) || !g_str_has_suffix(name, group->suffix) ||
        strlen(name) <= affix_length)
        return -1;
    g_autofree char *digits = g_strndup(name + strlen(group->prefix), strlen(name) - affix_length);
    guint64 number = 0;
    if ((digits[0] == '0' && digits[1]) ||
        !g_ascii_string_to_unsigned(digits, 10, 0, MAX_HOSTS, &number, nullptr))
        return -1;
    return (int)number;
}

int host_group_find_index(const HostGroup *group, const char *name)
{
    const int number = parse_host_number(group, name);
    int host_index = 0;
    for (guint i = 0; number >= 0 && i < group->radicals->len; i++) {
        const IntRange range = *get_radical(group, i);
        if (int_range_contains(range, number))
            return host_index + number - range.first;
        host_index += range.count;
    }
    return -1;
}
