#include "sim/results/label.h"

#include <string.h>

/* Moves the members of nested objects (properties and algorithms) to the top level. */
static json_t *flatten_config(const json_t *config)
{
    json_t *flat = json_object();
    const char *key;
    json_t *value;
    json_object_foreach((json_t *)config, key, value)
    {
        if (json_is_object(value))
            json_object_update_missing(flat, value);
        else
            json_object_set(flat, key, value);
    }
    return flat;
}

json_t *label_find_axes(const json_t *configs)
{
    g_autoptr(json_t) first = flatten_config(json_array_get(configs, 0));
    g_autoptr(json_t) differing_keys = json_object();
    const char *key;
    json_t *value;
    for (size_t i = 1; i < json_array_size(configs); i++) {
        g_autoptr(json_t) other = flatten_config(json_array_get(configs, i));
        json_object_foreach(first, key, value)
        {
            if (!json_equal(value, json_object_get(other, key)))
                json_object_set(differing_keys, key, value);
        }
    }
    json_t *axes = json_array();
    json_object_foreach(first, key, value)
    {
        if (json_object_get(differing_keys, key))
            json_array_append_new(axes, json_string(key));
    }
    return axes;
}

bool label_has_axis(const json_t *axes, const char *name)
{
    for (size_t i = 0; i < json_array_size(axes); i++)
        if (strcmp(result_get_string_at(axes, i), name) == 0)
            return true;
    return false;
}

static void append_allocation(GString *label, const json_t *config, const json_t *axes,
                              const char *omitted_axis)
{
    const double node_count = result_get_number(config, "nodes"),
                 ppn = result_get_number(config, "ppn");
    const double process_count = result_get_number(config, "procs"),
                 thread_count = result_get_number(config, "threads");
    const double endpoint_count = result_get_number(config, "endpoints");
    const bool omit_nodes = g_strcmp0(omitted_axis, "nodes") == 0;
    if (node_count && (label_has_axis(axes, "nodes") || json_array_size(axes) == 0) && !omit_nodes)
        g_string_append_printf(label, " N=%.0f", node_count);
    if (process_count && process_count != node_count * ppn && !omit_nodes)
        g_string_append_printf(label, " n=%.0f", process_count);
    if (ppn && thread_count)
        g_string_append_printf(label, " %.0fx%.0f", ppn, thread_count);
    else if (ppn || thread_count)
        g_string_append_printf(label, " %s=%.0f", ppn ? "ppn" : "t", ppn + thread_count);
    if (endpoint_count && g_strcmp0(omitted_axis, "endpoints") != 0)
        g_string_append_printf(label, " e=%.0f", endpoint_count);
}

char *label_format(const json_t *config, const json_t *axes, const char *omitted_axis)
{
    static const char *const allocation_keys[] = { "nodes",   "ppn",       "procs",
                                                   "threads", "endpoints", nullptr };
    g_autoptr(json_t) flat = flatten_config(config);
    GString *label = g_string_new(nullptr);
    append_allocation(label, config, axes, omitted_axis);
    for (size_t i = 0; i < json_array_size(axes); i++) {
        const char *name = result_get_string_at(axes, i);
        const json_t *value = json_object_get(flat, name);
        if (!value || g_strv_contains(allocation_keys, name) || json_equal(value, json_null()))
            continue;
        if (!json_is_string(value))
            g_string_append_printf(label, " %s=%g", name, json_number_value(value));
        else if (strcmp(name, "platform") == 0 || strcmp(name, "wiring") == 0)
            g_string_append_printf(label, " %s", json_string_value(value));
        else
            g_string_append_printf(label, " %s=%s", name, json_string_value(value));
    }
    return g_strstrip(g_string_free(label, false));
}
