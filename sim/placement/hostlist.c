#include "sim/placement/hostlist.h"

#include <string.h>

#include "sim/base/diag.h"

static constexpr int MAX_NAME_BYTES = 255;

typedef struct {
    GPtrArray *names;
    guint max_count;
    GError **error;
} HostlistExpander;

static bool expand_pattern(HostlistExpander *expander, const char *prefix, const char *pattern);

/* Expands `range`, such as "01-04" or "7", between `prefix` and the pattern `suffix`. */
static bool expand_range(HostlistExpander *expander, const char *prefix, const char *range,
                         const char *suffix)
{
    g_auto(GStrv) bounds = g_strsplit(range, "-", 2);
    guint64 first = 0, last = 0;
    if (!bounds[0] || !g_ascii_string_to_unsigned(bounds[0], 10, 0, G_MAXINT, &first, nullptr) ||
        !g_ascii_string_to_unsigned(bounds[bounds[1] != nullptr], 10, first, G_MAXINT, &last,
                                    nullptr))
        return diag_fail(expander->error, "'%.60s' is not an ascending range such as 01-04", range);
    for (guint64 number = first; number <= last; number++) {
        g_autofree char *name =
            g_strdup_printf("%s%0*d", prefix, (int)strlen(bounds[0]), (int)number);
        if (!expand_pattern(expander, name, suffix))
            return false;
    }
    return true;
}

static bool expand_pattern(HostlistExpander *expander, const char *prefix, const char *pattern)
{
    const char *open = strchr(pattern, '['), *close = open ? strchr(open, ']') : nullptr;
    if (strlen(prefix) + strcspn(pattern, "[") > MAX_NAME_BYTES)
        return diag_fail(expander->error, "a host name is longer than the limit of %d bytes",
                         MAX_NAME_BYTES);
    if (!open) {
        g_ptr_array_add(expander->names, g_strconcat(prefix, pattern, nullptr));
        return expander->names->len <= expander->max_count ||
               diag_fail(expander->error, "the list exceeds the limit of %u hosts",
                         HOSTLIST_MAX_HOSTS);
    }
    if (!close || close == open + 1)
        return diag_fail(expander->error,
                         "'%.60s' has an empty or unclosed range; write node[01-04]", pattern);

    g_autofree char *longer_prefix =
        g_strdup_printf("%s%.*s", prefix, (int)(open - pattern), pattern);
    g_autofree char *range_list = g_strndup(open + 1, close - open - 1);
    g_auto(GStrv) ranges = g_strsplit(range_list, ",", -1);
    for (char **range = ranges; *range; range++)
        if (!expand_range(expander, longer_prefix, *range, close + 1))
            return false;
    return true;
}

/* Returns the length of `text` up to its first comma outside brackets. */
static size_t get_pattern_length(const char *text)
{
    size_t length = 0;
    for (bool is_in_range = false; text[length] && (is_in_range || text[length] != ','); length++)
        is_in_range = text[length] == '[' || (is_in_range && text[length] != ']');
    return length;
}

GPtrArray *hostlist_expand(const char *expression, guint max_count, GError **error)
{
    g_autoptr(GPtrArray) names = g_ptr_array_new_with_free_func(g_free);
    HostlistExpander expander = { names, max_count, error };
    while (*(expression += strspn(expression, ","))) {
        g_autofree char *pattern = g_strndup(expression, get_pattern_length(expression));
        if (!expand_pattern(&expander, "", pattern))
            return nullptr;
        expression += strlen(pattern);
    }
    return g_steal_pointer(&names);
}
