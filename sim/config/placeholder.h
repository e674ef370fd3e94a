/* Replaces {EXPRESSION} in program arguments, environment variables and templates. */
#pragma once

#include <glib.h>

/* Returns `text` with each placeholder replaced by its value, and {{TEXT}} by {TEXT}. Other braces,
 * as in JSON, ${HOME} and {1,2}, are copied. `variables` is as for expression_evaluate(). On
 * failure, returns nullptr with an `error` that starts with the line and column. */
char *placeholder_expand(const char *text, GHashTable *variables, GError **error);

/* Returns true if a placeholder in `text` contains the variable `name`. */
bool placeholder_uses_variable(const char *text, const char *name);
