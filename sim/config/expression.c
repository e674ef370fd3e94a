#include "sim/config/expression.h"

#include <math.h>
#include <string.h>

#include "sim/base/diag.h"
#include "sim/base/units.h"

static constexpr int MAX_DEPTH = 64;

/* Exactly one of `unary` and `binary` is set. */
typedef struct {
    const char *name;
    double (*unary)(double);
    double (*binary)(double, double);
} ExpressionFunction;

static const ExpressionFunction functions[] = {
    { "round", round, nullptr }, { "floor", floor, nullptr }, { "ceil", ceil, nullptr },
    { "sqrt", sqrt, nullptr },   { "cbrt", cbrt, nullptr },   { "log2", log2, nullptr },
    { "min", nullptr, fmin },    { "max", nullptr, fmax },
};

/* After the first error, parsing continues without effect and the value is meaningless. */
typedef struct {
    const char *cursor;
    GHashTable *variables;
    int depth;
    const char *error_position;
    char *error_message;
} ExpressionParser;

[[gnu::format(printf, 3, 4)]]
static double report_error(ExpressionParser *parser, const char *position, const char *format, ...)
{
    if (parser->error_message)
        return NAN;
    va_list arguments;
    va_start(arguments, format);
    parser->error_position = position;
    parser->error_message = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    return NAN;
}

/* Skips white space, and returns the next character, or 0 after an error. */
static char peek_character(ExpressionParser *parser)
{
    parser->cursor += strspn(parser->cursor, " \t");
    return parser->error_message ? 0 : *parser->cursor;
}

static void expect_character(ExpressionParser *parser, char expected)
{
    if (peek_character(parser) == expected)
        parser->cursor++;
    else
        report_error(parser, parser->cursor, "expected '%c'", expected);
}

/* Rounds values such as cbrt(27) and 0.1 * 30 to the exact integer, so that floor() and ceil() do
 * not amplify a rounding error. */
static double check_result(ExpressionParser *parser, const char *position, double value)
{
    if (!isfinite(value))
        return report_error(parser, position, "the result is not a finite number");
    return fabs(value - round(value)) <= 1e-15 * fabs(value) ? round(value) : value;
}

static double parse_sum(ExpressionParser *parser);

static double parse_call(ExpressionParser *parser, const char *name, const char *position)
{
    const ExpressionFunction *function = functions, *end = functions + G_N_ELEMENTS(functions);
    while (function < end && strcmp(function->name, name) != 0)
        function++;
    if (function == end)
        return report_error(parser, position,
                            "unknown function '%s'; the functions are round, floor, ceil, sqrt, "
                            "cbrt, log2, min and max",
                            name);
    expect_character(parser, '(');
    double value = parse_sum(parser);
    if (function->binary)
        expect_character(parser, ',');
    value = function->binary ? function->binary(value, parse_sum(parser)) : function->unary(value);
    expect_character(parser, ')');
    return check_result(parser, position, value);
}

static double report_unknown_name(ExpressionParser *parser, const char *name, const char *position)
{
    if (strcmp(name, "endpoints") == 0)
        return report_error(parser, position, "{endpoints} has no value; set its value with -e");
    guint name_count;
    g_autofree const char **names =
        (const char **)g_hash_table_get_keys_as_array(parser->variables, &name_count);
    const char *nearest = strlen(name) > 2 ? diag_suggest_spelling(name, names) : nullptr;
    if (nearest)
        return report_error(parser, position, "unknown name '%s'; did you mean '%s'?", name,
                            nearest);
    return report_error(parser, position,
                        "unknown name '%s'; define it with --param %s=VALUE, or write {{...}} for "
                        "literal braces",
                        name, name);
}

static double parse_name(ExpressionParser *parser)
{
    const char *position = parser->cursor;
    g_autofree char *name = g_strndup(position, expression_get_name_length(position));
    parser->cursor += strlen(name);
    if (peek_character(parser) == '(')
        return parse_call(parser, name, position);
    const char *text = g_hash_table_lookup(parser->variables, name);
    double value;
    if (!text)
        return report_unknown_name(parser, name, position);
    return expression_parse_number(text, &value)
               ? value
               : report_error(parser, position, "%s is '%s', which is not a number", name, text);
}

static double parse_operand(ExpressionParser *parser)
{
    const char first = peek_character(parser);
    const char *position = parser->cursor;
    if (first == '(') {
        parser->cursor++;
        const double value = parse_sum(parser);
        expect_character(parser, ')');
        return value;
    }
    if (g_ascii_isdigit(first) || (first == '.' && g_ascii_isdigit(position[1])))
        return check_result(parser, position, g_ascii_strtod(position, (char **)&parser->cursor));
    if (first && expression_get_name_length(position))
        return parse_name(parser);
    return report_error(parser, position, "expected a number, a name or '('");
}

/* ^ is right-associative and binds more tightly than a sign, so -2^2 is -4. */
static double parse_power(ExpressionParser *parser)
{
    double value;
    if (++parser->depth > MAX_DEPTH) {
        value = report_error(parser, parser->cursor, "more than %d levels of nesting", MAX_DEPTH);
    } else if (peek_character(parser) == '-') {
        parser->cursor++;
        value = -parse_power(parser);
    } else {
        value = parse_operand(parser);
        if (peek_character(parser) == '^') {
            const char *position = parser->cursor++;
            value = check_result(parser, position, pow(value, parse_power(parser)));
        }
    }
    parser->depth--;
    return value;
}

static double parse_product(ExpressionParser *parser)
{
    double value = parse_power(parser);
    for (char symbol; (symbol = peek_character(parser)) && strchr("*/%", symbol);) {
        const char *position = parser->cursor++;
        const double operand = parse_power(parser);
        if (symbol != '*' && operand == 0)
            return report_error(parser, position, "division by zero");
        value = check_result(parser, position,
                             symbol == '*'   ? value * operand
                             : symbol == '/' ? value / operand
                                             : fmod(value, operand));
    }
    return value;
}

static double parse_sum(ExpressionParser *parser)
{
    double value = parse_product(parser);
    for (char symbol; (symbol = peek_character(parser)) == '+' || symbol == '-';) {
        const char *position = parser->cursor++;
        const double operand = parse_product(parser);
        value = check_result(parser, position, symbol == '+' ? value + operand : value - operand);
    }
    return value;
}

bool expression_evaluate(const char *text, GHashTable *variables, double *value,
                         size_t *error_offset, GError **error)
{
    ExpressionParser parser = { .cursor = text, .variables = variables };
    *value = parse_sum(&parser);
    if (peek_character(&parser))
        report_error(&parser, parser.cursor, "expected one of + - * / %% ^, or '}'");
    g_autofree char *message = parser.error_message;
    if (!message)
        return true;
    *error_offset = parser.error_position - text;
    return diag_fail(error, "%s", message);
}

bool expression_parse_number(const char *text, double *value)
{
    char *end;
    *value = g_ascii_strtod(text, &end);
    return (end > text && !*end && isfinite(*value)) ||
           units_parse(text, UNIT_BYTES, value, nullptr);
}

size_t expression_get_name_length(const char *text)
{
    return g_ascii_isdigit(*text) ? 0 : strspn(text, G_CSET_A_2_Z G_CSET_a_2_z G_CSET_DIGITS "_");
}
