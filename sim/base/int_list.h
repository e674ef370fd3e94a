/* Parses range lists such as 0-3,8 into arrays of ints. */
#pragma once

#include <glib.h>

/* Returns the ints of `text` in input order. Returns nullptr with `error` set if a value is outside
 * [0, limit) or is duplicated. */
GArray *int_list_parse(const char *text, int limit, GError **error);
