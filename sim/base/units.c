#include "sim/base/units.h"

#include <math.h>
#include <string.h>

#include "sim/base/diag.h"

typedef struct {
    const char *text;
    double scale;
} UnitAffix;

/* Each prefix list is in ascending order and is terminated by a nullptr text. */
static const UnitAffix no_prefixes[] = { { "", 1 }, { 0 } };
static const UnitAffix fractional_prefixes[] = {
    { "p", 1e-12 }, { "n", 1e-9 }, { "u", 1e-6 }, { "m", 1e-3 }, { "", 1 }, { 0 },
};
static const UnitAffix decimal_prefixes[] = {
    { "", 1 },     { "k", 1e3 },  { "M", 1e6 },  { "G", 1e9 },  { "T", 1e12 },
    { "P", 1e15 }, { "E", 1e18 }, { "Z", 1e21 }, { "Y", 1e24 }, { 0 },
};
static const UnitAffix binary_prefixes[] = {
    { "", 1 },        { "Ki", 0x1p10 }, { "Mi", 0x1p20 }, { "Gi", 0x1p30 }, { "Ti", 0x1p40 },
    { "Pi", 0x1p50 }, { "Ei", 0x1p60 }, { "Zi", 0x1p70 }, { "Yi", 0x1p80 }, { 0 },
};
static const UnitAffix long_prefixes[] = {
    { "", 1 },        { "kilo", 1e3 }, { "mega", 1e6 },  { "giga", 1e9 },   { "tera", 1e12 },
    { "peta", 1e15 }, { "exa", 1e18 }, { "zeta", 1e21 }, { "yotta", 1e24 }, { 0 },
};

typedef struct {
    Unit unit;
    const UnitAffix *prefixes;
    UnitAffix symbol;
} UnitNotation;

/* The first row of each unit is the output notation. */
static const UnitNotation notations[] = {
    { UNIT_TIME, fractional_prefixes, { "s", 1 } },
    { UNIT_TIME, no_prefixes, { "\u00b5s", 1e-6 } },
    { UNIT_TIME, no_prefixes, { "\u03bcs", 1e-6 } },
    { UNIT_TIME, no_prefixes, { "m", 60 } },
    { UNIT_TIME, no_prefixes, { "h", 3600 } },
    { UNIT_TIME, no_prefixes, { "d", 86400 } },
    { UNIT_TIME, no_prefixes, { "w", 604800 } },
    { UNIT_BYTES, binary_prefixes, { "B", 1 } },
    { UNIT_BYTES, decimal_prefixes, { "B", 1 } },
    { UNIT_BYTES, binary_prefixes, { "b", 0.125 } },
    { UNIT_BYTES, decimal_prefixes, { "b", 0.125 } },
    { UNIT_BANDWIDTH, decimal_prefixes, { "Bps", 1 } },
    { UNIT_BANDWIDTH, binary_prefixes, { "Bps", 1 } },
    { UNIT_BANDWIDTH, decimal_prefixes, { "B/s", 1 } },
    { UNIT_BANDWIDTH, binary_prefixes, { "B/s", 1 } },
    { UNIT_BANDWIDTH, decimal_prefixes, { "bps", 0.125 } },
    { UNIT_BANDWIDTH, binary_prefixes, { "bps", 0.125 } },
    { UNIT_BANDWIDTH, decimal_prefixes, { "b/s", 0.125 } },
    { UNIT_BANDWIDTH, decimal_prefixes, { "bit/s", 0.125 } },
    { UNIT_SPEED, decimal_prefixes, { "f", 1 } },
    { UNIT_SPEED, long_prefixes, { "flops", 1 } },
    { UNIT_RATE, decimal_prefixes, { "/s", 1 } },
    { UNIT_RATE, decimal_prefixes, { "", 1 } },
    { UNIT_NONE, no_prefixes, { "", 1 } },
};

static const char *const format_hints[] = {
    [UNIT_TIME] = "a time such as 150ns, 2us or 1.5ms",
    [UNIT_BYTES] = "a size such as 512B, 64KiB or 2GB",
    [UNIT_BANDWIDTH] = "a bandwidth such as 12.5GBps or 100Gbps",
    [UNIT_SPEED] = "a speed such as 500Mf or 1Gf",
    [UNIT_RATE] = "a rate such as 500k/s or 7M/s",
    [UNIT_NONE] = "a plain number such as 0.5",
};

/* Returns 0 if `suffix` is not a notation of `unit`. */
static double find_suffix_scale(const char *suffix, Unit unit)
{
    if (!*suffix)
        return 1;
    for (const UnitNotation *row = notations; row < notations + G_N_ELEMENTS(notations); row++)
        for (const UnitAffix *prefix = row->prefixes; row->unit == unit && prefix->text; prefix++)
            if (g_str_has_prefix(suffix, prefix->text) &&
                g_str_equal(suffix + strlen(prefix->text), row->symbol.text))
                return prefix->scale * row->symbol.scale;
    return 0;
}

bool units_parse(const char *text, Unit unit, double *value, GError **error)
{
    g_autofree char *trimmed = g_strstrip(g_strdup(text));
    char *suffix = nullptr;
    const double number = g_ascii_strtod(trimmed, &suffix);
    if (suffix == trimmed || isnan(number))
        return diag_fail(error, "'%.60s' is not a number; write %s", text, format_hints[unit]);
    if (number < 0)
        return diag_fail(error, "'%.60s' is negative; write %s", text, format_hints[unit]);
    if (suffix[0] == ',' && g_ascii_isdigit(suffix[1]))
        return diag_fail(error, "'%.60s' has a comma in its number; write %s, with a decimal point",
                         text, format_hints[unit]);

    const double scale = find_suffix_scale(g_strchug(suffix), unit);
    if (scale == 0)
        return diag_fail(error, "'%.60s' has an unknown unit; write %s", text, format_hints[unit]);
    if (!isfinite(number * scale))
        return diag_fail(error, "'%.60s' is too large; write %s", text, format_hints[unit]);
    *value = fabs(number) * scale;
    return true;
}

static const UnitNotation *get_output_notation(Unit unit)
{
    const UnitNotation *row = notations;
    while (row->unit != unit)
        row++;
    return row;
}

/* Returns the largest prefix for which the scaled `value` is at least `min_mantissa`. Zero has no
 * prefix. */
static const UnitAffix *select_prefix(double value, Unit unit, double min_mantissa)
{
    const UnitAffix *prefix = get_output_notation(unit)->prefixes;
    while (prefix[1].text && (value == 0 ? 1 : fabs(value)) >= prefix[1].scale * min_mantissa)
        prefix++;
    return prefix;
}

static UnitsText format_quantity(double number, int digit_count, const char *separator,
                                 const char *prefix, const char *symbol)
{
    char format[16];
    char number_text[G_ASCII_DTOSTR_BUF_SIZE];
    /* Keeps all integer digits, to avoid exponent notation. */
    const int integer_digit_count =
        fabs(number) >= 1 && fabs(number) < 1e15 ? log10(fabs(number) + 0.5) + 1 : 1;
    g_snprintf(format, sizeof format, "%%.%dg", MAX(digit_count, integer_digit_count));
    g_ascii_formatd(number_text, sizeof number_text, format, number);

    UnitsText result;
    g_snprintf(result.text, sizeof result.text, "%s%s%s%s", number_text, *symbol ? separator : "",
               prefix, symbol);
    return result;
}

UnitsText units_format(double value, Unit unit)
{
    const UnitAffix *prefix = select_prefix(value, unit, 0.9995);
    const char *symbol = unit == UNIT_BANDWIDTH ? "B/s" : get_output_notation(unit)->symbol.text;
    return format_quantity(value / prefix->scale, 3, " ", prefix->text, symbol);
}

UnitsText units_serialize(double value, Unit unit, int digit_count)
{
    const UnitAffix *prefix = select_prefix(value, unit, 1 - 1e-12);
    /* Binary fractions have long decimal expansions, so a size uses a prefix that divides it
     * exactly. */
    while (unit == UNIT_BYTES && prefix > binary_prefixes && fmod(value, prefix->scale) != 0)
        prefix--;
    return format_quantity(value / prefix->scale, digit_count, "", prefix->text,
                           get_output_notation(unit)->symbol.text);
}
