/* Integer lists such as 0-3,8, stored as ranges so that the cost is independent of the value count.
 */
#pragma once

#include <glib.h>

typedef struct {
    int first, count;
} IntRange;

static inline bool int_range_contains(IntRange range, int number)
{
    return number >= range.first && number - range.first < range.count;
}

/* Returns the IntRanges of `text` in input order. Returns nullptr with `error` set if a value is
 * outside [0, limit) or is duplicated. */
GArray *int_range_parse_list(const char *text, int limit, GError **error);

/* Returns the lowest value contained in two of `ranges`, or -1. */
int int_range_find_overlap(GArray *ranges);
