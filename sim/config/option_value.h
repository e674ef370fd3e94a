/* Option values: parsing into a Config, serialization to JSON, and expansion of value lists. */
#pragma once

#include <glib.h>
#include <jansson.h>

#include "sim/config/option_table.h"

static constexpr int MAX_SWEEP_POINTS = 20000;

/* Parses `text` into the field of `option` in `config`. For an axis, NAME=VALUE replaces an earlier
 * value of the same NAME. */
bool option_apply_value(const Option *option, const char *text, Config *config, GError **error);

/* A Config owns its lists; its strings are interned. */
Config option_copy_config(Config config);
void option_clear_config(Config *config);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Config, option_clear_config)

/* Expands `text` into the values of an axis. `text` is a comma-separated list whose items may be
 * ranges, as in 1-4, 0-100:20 and 64KiB-512KiB:x2. For NAME=LIST, each value keeps the prefix
 * NAME=. */
GStrv option_expand_axis(const Option *option, const char *text, GError **error);

/* Returns the value of `option` in `config`. An unset string becomes JSON null. */
json_t *option_to_json(const Option *option, const Config *config);

/* The inverse of option_to_json() for each option that has a value in `object`, the "config" of a
 * result. */
bool option_apply_json(const json_t *object, Config *config, GError **error);

/* Returns `text` as a JSON string, with invalid UTF-8 bytes replaced. */
json_t *json_create_string(const char *text);
