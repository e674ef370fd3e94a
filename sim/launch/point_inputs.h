/* The inputs of a program that depend on the point: its arguments, --env and --template. */
#pragma once

#include <glib.h>

#include "sim/config/config.h"

/* Returns true if `operands`, or an --env or --template of `config`, has a placeholder that
 * contains the variable `name`. */
bool point_inputs_use_variable(char *const *operands, const RunConfig *config, const char *name);

/* Returns the paths of the templates of `config`. The caller frees the vector. */
GStrv point_inputs_list_templates(const RunConfig *config);

/* Returns false and sets `error` if a placeholder cannot be expanded. Has no side effects. The
 * allocation in `config` must be resolved. */
bool point_inputs_check(const RunConfig *config, GError **error);

/* Expands the arguments of config->apps in place, sets the environment variables and writes the
 * outputs of the templates. Each output stays locked until this process exits, so concurrent runs
 * that write the same file wait for each other. The allocation in `config` must be resolved. */
bool point_inputs_apply(RunConfig *config, GError **error);
