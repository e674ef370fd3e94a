#include "sim/base/int_range.h"

#include "sim/base/diag.h"

static bool parse_range(const char *item, int limit, IntRange *range, GError **error)
{
    g_auto(GStrv) bounds = g_strsplit(item, "-", 2);
    guint64 first = 0, last = 0;
    if (!bounds[0] ||
        !g_ascii_string_to_unsigned(g_strstrip(bounds[0]), 10, 0, G_MAXINT64, &first, nullptr) ||
        !g_ascii_string_to_unsigned(g_strstrip(bounds[bounds[1] != nullptr]), 10, 0, G_MAXINT64,
                                    &last, nullptr))
        return diag_fail(error, "'%.60s' is not a number or a range such as 0-3", item);
    if (first > last)
        return diag_fail(error, "the range '%.60s' is descending; write %s-%s", item, bounds[1],
                         bounds[0]);
    if (last >= (guint64)limit)
        return diag_fail(error, "%" G_GUINT64_FORMAT " is too large; the maximum is %d", last,
                         limit - 1);
    *range = (IntRange){ (int)first, (int)(last - first + 1) };
    return true;
}

GArray *int_range_parse_list(const char *text, int limit, GError **error)
{
    g_auto(GStrv) items = g_strsplit(text, ",", -1);
    if (!items[0]) {
        diag_fail(error, "the list is empty; write a list such as 0-3,8");
        return nullptr;
    }

    g_autoptr(GArray) ranges = g_array_new(false, false, sizeof(IntRange));
    for (char **item = items; *item; item++) {
        IntRange range;
        if (!parse_range(*item, limit, &range, error))
            return nullptr;
        g_array_append_val(ranges, range);
    }

    const int duplicate = int_range_find_overlap(ranges);
    if (duplicate >= 0) {
        diag_fail(error, "%d is listed twice", duplicate);
        return nullptr;
    }
    return g_steal_pointer(&ranges);
}

static int compare_range_starts(const void *a, const void *b)
{
    return ((const IntRange *)a)->first - ((const IntRange *)b)->first;
}

int int_range_find_overlap(GArray *ranges)
{
    g_autoptr(GArray) sorted = g_array_copy(ranges);
    g_array_sort(sorted, compare_range_starts);
    const IntRange *sorted_ranges = (const IntRange *)sorted->data;
    for (guint i = 1; i < sorted->len; i++)
        if (int_range_contains(sorted_ranges[i - 1], sorted_ranges[i].first))
            return sorted_ranges[i].first;
    return -1;
}
