#include "sim/base/int_list.h"

#include "sim/base/int_range.h"

GArray *int_list_parse(const char *text, int limit, GError **error)
{
    g_autoptr(GArray) ranges = int_range_parse_list(text, limit, error);
    if (!ranges)
        return nullptr;
    GArray *numbers = g_array_new(false, false, sizeof(int));
    for (guint i = 0; i < ranges->len; i++) {
        const IntRange range = g_array_index(ranges, IntRange, i);
        for (int number = range.first; int_range_contains(range, number); number++)
            g_array_append_val(numbers, number);
    }
    return numbers;
}
