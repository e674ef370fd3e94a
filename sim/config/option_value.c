#include "sim/config/option_value.h"

#include <string.h>

#include "sim/base/diag.h"
#include "sim/base/units.h"

static char *intern_string(const char *text)
{
    return (char *)g_intern_string(text);
}

static bool parse_count(const Option *option, const char *text, int *count, GError **error)
{
    g_autofree char *digits = g_strstrip(g_strdup(text));
    gint64 value = 0;
    if (!g_ascii_string_to_signed(digits, 10, option->min, option->max, &value, nullptr))
        return diag_fail(error, "'%s' is not an integer from %.0f to %.0f", text, option->min,
                         option->max);
    *count = (int)value;
    return true;
}

static bool parse_choice(const Option *option, const char *text, int *choice, GError **error)
{
    for (int i = 0; option->choices[i]; i++) {
        if (g_ascii_strcasecmp(option->choices[i], text) == 0) {
            *choice = i;
            return true;
        }
    }
    g_autofree char *choices = option_format_placeholder(option);
    return diag_fail(error, "'%s' is not one of %s", text, choices);
}

static bool parse_quantity(const Option *option, const char *text, void *field, GError **error)
{
    const Unit unit = option->kind == OPTION_BYTES    ? UNIT_BYTES
                      : option->kind == OPTION_NUMBER ? UNIT_NONE
                                                      : UNIT_TIME;
    double value = 0;
    if (!units_parse(text, unit, &value, error))
        return false;
    if (value < option->min || value > option->max)
        return diag_fail(error, "'%s' is outside the range %s to %s", text,
                         units_format(option->min, unit).text,
                         units_format(option->max, unit).text);
    if (option->kind == OPTION_BYTES)
        *(size_t *)field = (size_t)value;
    else if (option->kind == OPTION_TIME)
        *(Picoseconds *)field = seconds_to_ps(value);
    else
        *(double *)field = value;
    return true;
}

static void append_item(char ***list, const char *item)
{
    const guint count = *list ? g_strv_length(*list) : 0;
    *list = g_renew(char *, *list, count + 2);
    (*list)[count] = intern_string(item);
    (*list)[count + 1] = nullptr;
}

static bool append_pair(const Option *option, const char *text, char ***pairs, GError **error)
{
    const char *equals = strchr(text, '=');
    if (!equals || equals == text || !equals[1])
        return diag_fail(error, "'%s' is not of the form %s", text, option->placeholder);
    for (char **pair = *pairs; pair && *pair && option->role == ROLE_AXIS; pair++) {
        if (strncmp(*pair, text, equals - text + 1) == 0) {
            *pair = intern_string(text);
            return true;
        }
    }
    append_item(pairs, text);
    return true;
}

static bool store_value(const Option *option, const char *text, void *field, GError **error)
{
    if (option->kind != OPTION_FLAG && !text[0])
        return diag_fail(error, "the value is empty");
    switch (option->kind) {
    case OPTION_FLAG:
        *(bool *)field = true;
        return true;
    case OPTION_COUNT:
        return parse_count(option, text, field, error);
    case OPTION_CHOICE:
        return parse_choice(option, text, field, error);
    case OPTION_TEXT:
    case OPTION_INPUT:
    case OPTION_OUTPUT:
        *(char **)field = intern_string(text);
        return true;
    case OPTION_PAIRS:
        return append_pair(option, text, field, error);
    case OPTION_LIST: {
        g_auto(GStrv) items = g_strsplit(text, ",", -1);
        for (char **item = items; *item; item++)
            append_item(field, g_strstrip(*item));
        return true;
    }
    default:
        return parse_quantity(option, text, field, error);
    }
}

bool option_apply_value(const Option *option, const char *text, Config *config, GError **error)
{
    if (store_value(option, text, (char *)config + option->offset, error))
        return true;
    g_prefix_error(error, "--%s: ", option->name);
    return false;
}

/* Returns nullptr unless `option` is of kind OPTION_PAIRS or OPTION_LIST. */
static char ***get_list_field(const Option *option, Config *config)
{
    const bool is_list = option->kind == OPTION_PAIRS || option->kind == OPTION_LIST;
    return is_list ? (char ***)((char *)config + option->offset) : nullptr;
}

Config option_copy_config(Config config)
{
    for (const Option *option = option_table; option->name; option++) {
        char ***list = get_list_field(option, &config);
        if (list && *list)
            *list = g_memdup2(*list, (g_strv_length(*list) + 1) * sizeof **list);
    }
    return config;
}

void option_clear_config(Config *config)
{
    for (const Option *option = option_table; option->name; option++)
        if (get_list_field(option, config))
            g_clear_pointer(get_list_field(option, config), g_free);
}

typedef struct {
    guint64 first, last, step;
    bool is_geometric;
    const char *unit;
} AxisRange;

static bool parse_range(const char *item, AxisRange *range)
{
    g_auto(GStrv) parts = g_regex_split_simple(
        "^(\\d{1,15})([A-Za-z/]*)(?:-|\\.\\.)(\\d{1,15})\\2(?::(x?)(\\d{1,4}|(?<!x)\\d{1,15}))?$",
        item, G_REGEX_RAW, 0);
    if (g_strv_length(parts) < 4)
        return false;
    const bool has_step = g_strv_length(parts) > 5;
    *range = (AxisRange){
        .first = g_ascii_strtoull(parts[1], nullptr, 10),
        .unit = intern_string(parts[2]),
        .last = g_ascii_strtoull(parts[3], nullptr, 10),
        .is_geometric = has_step && parts[4][0],
        .step = has_step ? g_ascii_strtoull(parts[5], nullptr, 10) : 1,
    };
    return true;
}

static bool expand_item(const char *prefix, const char *item, GPtrArray *values, GError **error)
{
    AxisRange range;
    if (!parse_range(item, &range)) {
        g_ptr_array_add(values, g_strconcat(prefix, item, nullptr));
        return true;
    }
    if (range.first > range.last)
        return diag_fail(error, "the range '%s' is descending; put the lower bound first", item);
    if (range.is_geometric ? range.step < 2 || range.first == 0 : range.step == 0)
        return diag_fail(error, "the range '%s' never reaches its upper bound", item);
    for (guint64 value = range.first; value <= range.last;
         value = range.is_geometric ? value * range.step : value + range.step) {
        if (values->len == MAX_SWEEP_POINTS)
            return diag_fail(error, "'%s' has more than %d values; specify a step, as in 1-1024:x2",
                             item, MAX_SWEEP_POINTS);
        g_ptr_array_add(values,
                        g_strdup_printf("%s%" G_GUINT64_FORMAT "%s", prefix, value, range.unit));
    }
    return true;
}

GStrv option_expand_axis(const Option *option, const char *text, GError **error)
{
    const char *equals = option->kind == OPTION_PAIRS ? strchr(text, '=') : nullptr;
    const char *list = equals ? equals + 1 : text;
    g_autofree char *prefix = g_strndup(text, list - text);
    const bool is_file_path =
        (equals || option->kind == OPTION_INPUT) && g_file_test(list, G_FILE_TEST_IS_REGULAR);
    if (is_file_path || !list[0])
        return g_strdupv((char *[]){ (char *)text, nullptr });

    g_autoptr(GPtrArray) values = g_ptr_array_new_null_terminated(1, g_free, true);
    g_auto(GStrv) items = g_strsplit(list, ",", -1);
    for (char **item = items; *item; item++) {
        if (!expand_item(prefix, g_strstrip(*item), values, error)) {
            g_prefix_error(error, "--%s: ", option->name);
            return nullptr;
        }
    }
    return (GStrv)g_ptr_array_free(g_steal_pointer(&values), false);
}

json_t *json_create_string(const char *text)
{
    g_autofree char *valid = g_utf8_make_valid(text, -1);
    return json_string(valid);
}

static json_t *convert_pairs_to_json(char *const *pairs)
{
    json_t *object = json_object();
    for (; pairs && *pairs; pairs++) {
        g_autofree char *valid = g_utf8_make_valid(*pairs, -1);
        g_auto(GStrv) name_and_value = g_strsplit(valid, "=", 2);
        json_object_set_new(object, name_and_value[0], json_string(name_and_value[1]));
    }
    return object;
}

json_t *option_to_json(const Option *option, const Config *config)
{
    const void *field = (const char *)config + option->offset;
    switch (option->kind) {
    case OPTION_FLAG:
        return json_boolean(*(const bool *)field);
    case OPTION_COUNT:
        return json_integer(*(const int *)field);
    case OPTION_CHOICE:
        return json_string(option->choices[*(const int *)field]);
    case OPTION_NUMBER:
        return *(const double *)field < 0 ? json_null() : json_real(*(const double *)field);
    case OPTION_PAIRS:
        return convert_pairs_to_json(*(char *const *const *)field);
    default:
        g_assert(option->kind == OPTION_INPUT);
        return *(char *const *)field ? json_create_string(*(char *const *)field) : json_null();
    }
}

/* A flag does not affect the machine, and 0 is the value of an option that was not given. */
static bool apply_json_value(const Option *option, json_t *value, Config *config, GError **error)
{
    for (void *pair = json_object_iter(value); pair; pair = json_object_iter_next(value, pair)) {
        g_autofree char *text =
            g_strconcat(json_object_iter_key(pair), "=",
                        json_string_value(json_object_iter_value(pair)), nullptr);
        if (!option_apply_value(option, text, config, error))
            return false;
    }
    g_autofree char *text = json_number_value(value) != 0 ? json_dumps(value, JSON_ENCODE_ANY)
                                                          : g_strdup(json_string_value(value));
    return !text || option_apply_value(option, text, config, error);
}

bool option_apply_json(const json_t *object, Config *config, GError **error)
{
    for (const Option *option = option_table; option->name; option++)
        if (option->json_key &&
            !apply_json_value(option, json_object_get(object, option->json_key), config, error))
            return false;
    return true;
}
