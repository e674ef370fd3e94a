#include "sim/results/csv.h"

#include <string.h>

/* Each scalar member of the object at `path` becomes a column named `prefix` + key + `suffix`. A
 * nullptr `path` selects the result itself. */
static const struct {
    const char *path, *prefix, *suffix;
} column_sources[] = {
    { "config", "", "" },
    { "config.set", "set:", "" },
    { "config.params", "param:", "" },
    { "config.algorithms", "algorithm:", "" },
    { nullptr, "", "" },
    { "rank", "rank_", "" },
    { "replay", "replay_", "" },
    { "ranks", "ranks_", "" },
    { "messages", "message_", "" },
    { "compute", "compute_", "" },
    { "spent_s", "spent_", "_s" },
    { "region_spent_s", "region_spent_", "_s" },
    { "parts_s", "part_", "_s" },
    { "dominant", "dominant_", "" },
    { "memory", "", "" },
    { "memory.bytes", "", "_bytes" },
};

static bool is_column(const char *key, const json_t *value)
{
    return !json_is_object(value) && !json_is_array(value) && strcmp(key, "schema") != 0;
}

/* The interval NAME_interval_UNIT becomes the columns NAME_low_UNIT and NAME_high_UNIT. */
static void add_interval_columns(json_t *row, const char *name, const json_t *value)
{
    for (size_t i = 0; i < 2 && strstr(name, "_interval_"); i++) {
        g_autoptr(GString) column_name = g_string_new(name);
        g_string_replace(column_name, "_interval_", i ? "_high_" : "_low_", 1);
        json_object_set(row, column_name->str, json_array_get(value, i));
    }
}

static json_t *flatten_result(const json_t *result)
{
    json_t *row = json_pack("{sO*}", "label", json_object_get(result, "label"));
    for (size_t i = 0; i < G_N_ELEMENTS(column_sources); i++) {
        json_t *object = column_sources[i].path ? result_get_value(result, column_sources[i].path)
                                                : (json_t *)result;
        for (void *iterator = json_object_iter(object); iterator;
             iterator = json_object_iter_next(object, iterator)) {
            const char *key = json_object_iter_key(iterator);
            g_autofree char *column_name =
                g_strconcat(column_sources[i].prefix, key, column_sources[i].suffix, nullptr);
            if (is_column(key, json_object_iter_value(iterator)))
                json_object_set(row, column_name, json_object_iter_value(iterator));
            else
                add_interval_columns(row, column_name, json_object_iter_value(iterator));
        }
    }
    return row;
}

static void append_text(GString *csv, const char *text)
{
    g_autoptr(GString) cell = g_string_new(text);
    /* Spreadsheets would evaluate the cell as a formula, even if quoted. */
    if (text[0] && strchr("=+-@\t\r", text[0]))
        g_string_prepend_c(cell, '\'');
    if (strpbrk(text, ",;\t\"\r\n")) {
        g_string_replace(cell, "\"", "\"\"", 0);
        g_string_append_printf(csv, "\"%s\"", cell->str);
    } else {
        g_string_append(csv, cell->str);
    }
}

static void append_value(GString *csv, const json_t *value)
{
    if (json_is_string(value)) {
        append_text(csv, json_string_value(value));
    } else if (value && !json_is_null(value)) {
        g_autofree char *text = json_dumps(value, JSON_ENCODE_ANY | JSON_REAL_PRECISION(15));
        g_string_append(csv, text);
    }
}

/* Appends the header if `row` is nullptr. */
static void append_row(GString *csv, json_t *columns, const json_t *row)
{
    for (void *iterator = json_object_iter(columns); iterator;
         iterator = json_object_iter_next(columns, iterator)) {
        if (iterator != json_object_iter(columns))
            g_string_append_c(csv, ',');
        if (row)
            append_value(csv, json_object_get(row, json_object_iter_key(iterator)));
        else
            append_text(csv, json_object_iter_key(iterator));
    }
    g_string_append_c(csv, '\n');
}

char *csv_format(const json_t *points)
{
    g_autoptr(json_t) rows = json_array();
    g_autoptr(json_t) columns = json_object();
    for (size_t i = 0; i < json_array_size(points); i++) {
        json_t *row = flatten_result(json_array_get(points, i));
        json_array_append_new(rows, row);
        json_object_update_missing(columns, row);
    }
    GString *csv = g_string_new(nullptr);
    append_row(csv, columns, nullptr);
    for (size_t i = 0; i < json_array_size(rows); i++)
        append_row(csv, columns, json_array_get(rows, i));
    return g_string_free(csv, false);
}
