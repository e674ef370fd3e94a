#include "sim/platform/node/property.h"

#include <math.h>
#include <string.h>

#include "sim/base/diag.h"

static constexpr int MAX_CURVE_POINTS = 256;

static const char *suggest_property_name(const char *name)
{
    g_autofree const char **names = g_new0(const char *, property_count + 1);
    for (int i = 0; i < property_count; i++)
        names[i] = property_table[i].name;
    return diag_suggest_spelling(name, names);
}

const Property *property_find(const char *name, GError **error)
{
    for (int i = 0; i < property_count; i++)
        if (g_str_equal(name, property_table[i].name))
            return &property_table[i];

    const char *nearest = suggest_property_name(name);
    if (nearest)
        diag_fail(error, "unknown property '%.60s'; did you mean %s?", name, nearest);
    else
        diag_fail(error, "unknown property '%.60s'; see `epsim platform properties`", name);
    return nullptr;
}

bool property_is_epsim_name(const char *name)
{
    for (int i = 0; i < property_count; i++) {
        const char *known_name = property_table[i].name;
        if (strncmp(name, known_name, strcspn(known_name, "/") + 1) == 0)
            return true;
    }
    return suggest_property_name(name) != nullptr;
}

/* These limits keep sums of many values far from overflow. */
static double get_default_max(Unit unit)
{
    switch (unit) {
    case UNIT_TIME:
        return 3600;
    case UNIT_BYTES:
        return 0x1p50;
    case UNIT_NONE:
        return 1e9;
    default:
        return 1e24;
    }
}

static bool parse_number(const Property *property, const char *text, Unit unit, double *value,
                         GError **error)
{
    if (!units_parse(text, unit, value, error))
        return false;
    /* A time without a unit, such as an overhead of 150, is unlikely to mean seconds. */
    if (unit == UNIT_TIME && *value > 0 && units_parse(text, UNIT_NONE, &(double){ 0 }, nullptr))
        return diag_fail(error, "'%.60s' has no unit; write a time such as 150ns or 2us", text);

    const double max_value = property->max > 0 ? property->max : get_default_max(unit);
    if (*value < property->min)
        return diag_fail(error, "'%.60s' is too small; the minimum is %s", text,
                         units_serialize(property->min, unit, 6).text);
    if (*value > max_value)
        return diag_fail(error, "'%.60s' is too large; the limit is %s", text,
                         units_serialize(max_value, unit, 6).text);
    return true;
}

static Unit get_key_unit(const Property *property)
{
    return property->kind == PROPERTY_CORE_CURVE ? UNIT_NONE : UNIT_BYTES;
}

static bool parse_point(const Property *property, const char *item, CurvePoint *point,
                        GError **error)
{
    g_auto(GStrv) parts = g_strsplit(item, ":", 2);
    const bool by_cores = property->kind == PROPERTY_CORE_CURVE;
    if (!parts[1])
        return diag_fail(error, "'%.60s' is not a table entry of the form %s:VALUE", item,
                         by_cores ? "CORES" : "SIZE");
    if (!units_parse(parts[0], get_key_unit(property), &point->bytes, error))
        return false;
    if (by_cores && (point->bytes < 1 || point->bytes != floor(point->bytes)))
        return diag_fail(error, "the core count in '%.60s' is not a positive integer", item);
    return parse_number(property, parts[1], property->unit, &point->value, error);
}

static int compare_points(const void *a, const void *b)
{
    const double difference = ((const CurvePoint *)a)->bytes - ((const CurvePoint *)b)->bytes;
    return (difference > 0) - (difference < 0);
}

static bool parse_table(const Property *property, const char *text, Curve *curve, GError **error)
{
    const char *separators = strchr(text, ';') ? ";" : strchr(text, ',') ? "," : " \t\r\n";
    g_auto(GStrv) items = g_strsplit_set(text, separators, -1);
    curve->points = g_new(CurvePoint, g_strv_length(items));
    for (char **item = items; *item; item++)
        if (*g_strstrip(*item) &&
            !parse_point(property, *item, &curve->points[curve->point_count++], error))
            return false;
    if (curve->point_count > MAX_CURVE_POINTS)
        return diag_fail(error, "the table has %d entries; the limit is %d", curve->point_count,
                         MAX_CURVE_POINTS);

    qsort(curve->points, curve->point_count, sizeof(CurvePoint), compare_points);
    for (int i = 1; i < curve->point_count; i++)
        if (curve->points[i].bytes == curve->points[i - 1].bytes)
            return diag_fail(error, "the table has two entries for %s; remove one entry",
                             units_format(curve->points[i].bytes, get_key_unit(property)).text);
    return true;
}

static bool parse_curve(const Property *property, const char *text, Curve *curve, GError **error)
{
    if (property->kind == PROPERTY_CURVE && g_ascii_strcasecmp(text, "none") == 0)
        return true;
    if (strchr(text, ':'))
        return parse_table(property, text, curve, error);
    *curve = (Curve){ .point_count = 1, .points = g_new0(CurvePoint, 1) };
    return parse_number(property, text, property->unit, &curve->points->value, error);
}

static int find_keyword(const char *text, const char *const *keywords)
{
    for (int i = 0; keywords[i]; i++)
        if (g_ascii_strcasecmp(text, keywords[i]) == 0)
            return i;
    return -1;
}

bool property_parse_flag(const char *text, bool *flag, GError **error)
{
    static const char *const keywords[] = { "no", "yes", "false", "true", "off",
                                            "on", "0",   "1",     nullptr };
    const int index = find_keyword(text, keywords);
    *flag = index % 2 == 1;
    return index >= 0 || diag_fail(error, "'%.60s' is neither yes nor no", text);
}

static bool parse_choice(const Property *property, const char *text, int *choice, GError **error)
{
    *choice = find_keyword(text, property->choices) + 1;
    if (*choice > 0)
        return true;
    g_autofree char *choices = g_strjoinv(", ", (char **)property->choices);
    return diag_fail(error, "'%.60s' is not one of %s", text, choices);
}

static bool parse_scalar(const Property *property, const char *text, void *field, GError **error)
{
    const Unit unit = property->kind == PROPERTY_COUNT   ? UNIT_NONE
                      : property->kind == PROPERTY_BYTES ? UNIT_BYTES
                      : property->kind == PROPERTY_TIME  ? UNIT_TIME
                                                         : property->unit;
    double value = 0;
    if (!parse_number(property, text, unit, &value, error))
        return false;

    if (property->kind == PROPERTY_BYTES)
        *(uint64_t *)field = (uint64_t)llround(value);
    else if (property->kind == PROPERTY_TIME)
        *(Picoseconds *)field = seconds_to_ps(value);
    else if (property->kind == PROPERTY_NUMBER)
        *(double *)field = value;
    else if (value == floor(value))
        *(int *)field = (int)value;
    else
        return diag_fail(error, "'%.60s' is not an integer", text);
    return true;
}

static void *get_field(const Property *property, PropertyValues *values)
{
    return (char *)values + property->offset;
}

bool property_parse(const Property *property, const char *text, PropertyValues *values,
                    GError **error)
{
    g_autofree char *trimmed = g_strstrip(g_strdup(text));
    void *field = get_field(property, values);
    switch (property->kind) {
    case PROPERTY_FLAG:
        return property_parse_flag(trimmed, field, error);
    case PROPERTY_CURVE:
    case PROPERTY_CORE_CURVE:
        return parse_curve(property, trimmed, field, error);
    case PROPERTY_CHOICE:
        return parse_choice(property, trimmed, field, error);
    case PROPERTY_TEXT:
        *(char **)field = g_strdup(trimmed);
        return *trimmed || diag_fail(error, "the value is empty");
    default:
        return parse_scalar(property, trimmed, field, error);
    }
}

void property_values_clear(PropertyValues *values)
{
    for (const Property *row = property_table; row < property_table + property_count; row++)
        if (property_is_curve(row))
            g_free(((Curve *)get_field(row, values))->points);
        else if (row->kind == PROPERTY_TEXT)
            g_free(*(char **)get_field(row, values));
    *values = (PropertyValues){ 0 };
}
