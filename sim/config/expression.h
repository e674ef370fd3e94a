/* Evaluates the arithmetic inside a placeholder: numbers, variables, + - * / % ^, parentheses and
 * a few functions. */
#pragma once

#include <glib.h>

/* Evaluates `text`. `variables` maps each name to its value as a string; a value may have a byte
 * unit, as in 64KiB. On failure, sets `error` and stores the byte offset of the cause in
 * `error_offset`. */
bool expression_evaluate(const char *text, GHashTable *variables, double *value,
                         size_t *error_offset, GError **error);

/* Parses the value of a variable, such as -3, 1e6 or 64KiB. Returns false if `text` is not a
 * number. */
bool expression_parse_number(const char *text, double *value);

/* Returns the length of the identifier at the start of `text`, or 0. */
size_t expression_get_name_length(const char *text);
