#include "sim/config/placeholder.h"

#include <math.h>
#include <string.h>

#include "sim/base/diag.h"
#include "sim/config/expression.h"

/* These characters end a placeholder, and identify the braces of JSON, C and awk. */
static const char terminators[] = "{}\"':;=$\r\n";

static bool starts_with_variable(const char *text, GHashTable *variables)
{
    g_autofree char *name = g_strndup(text, expression_get_name_length(text));
    return g_hash_table_contains(variables, name);
}

static char *format_value(double value)
{
    char text[G_ASCII_DTOSTR_BUF_SIZE];
    const bool is_integer = value == round(value) && fabs(value) < 0x1p63;
    /* Adding 0 converts -0 to 0. */
    return g_strdup(g_ascii_formatd(text, sizeof text, is_integer ? "%.0f" : "%.15g", value + 0.0));
}

/* A variable alone keeps its text, which need not be a number. */
static char *evaluate_placeholder(const char *body, GHashTable *variables, size_t *error_offset,
                                  GError **error)
{
    g_autofree char *name = g_strstrip(g_strdup(body));
    const char *text = g_hash_table_lookup(variables, name);
    double value;
    if (text)
        return g_strdup(text);
    return expression_evaluate(body, variables, &value, error_offset, error) ? format_value(value)
                                                                             : nullptr;
}

/* Appends the expansion of the text at `brace` to `output`, and advances `*cursor` past that text
 * or, on failure, to the cause. */
static bool expand_braces(const char **cursor, GHashTable *variables, GString *output,
                          GError **error)
{
    const char *start = *cursor + 1;
    const char *escape_end = *start == '{' ? start + 1 + strcspn(start + 1, "{}") : nullptr;
    if (escape_end && g_str_has_prefix(escape_end, "}}")) {
        g_string_append_len(output, start, escape_end + 1 - start);
        *cursor = escape_end + 2;
        return true;
    }
    g_autofree char *body = g_strndup(start, strcspn(start, terminators));
    const char *end = start + strlen(body);
    if (*end != '}' && starts_with_variable(body, variables)) {
        *cursor = end;
        return diag_fail(error, "expected '}' after '{%s'", body);
    }
    if (*end != '}' || !strpbrk(body, G_CSET_A_2_Z G_CSET_a_2_z "_+*/%^")) {
        g_string_append_c(output, *(*cursor)++);
        return true;
    }
    size_t error_offset = 0;
    g_autofree char *value = evaluate_placeholder(body, variables, &error_offset, error);
    *cursor = value ? end + 1 : start + error_offset;
    return value && g_string_append(output, value);
}

static void prefix_position(GError **error, const char *text, const char *position)
{
    int line_number = 1, column = 1;
    for (const char *cursor = text; cursor < position; cursor++) {
        const bool is_continuation_byte = (*cursor & 0xc0) == 0x80;
        line_number += *cursor == '\n';
        column = *cursor == '\n' ? 1 : column + !is_continuation_byte;
    }
    g_prefix_error(error, "column %d: ", column);
    if (strchr(text, '\n'))
        g_prefix_error(error, "line %d, ", line_number);
}

char *placeholder_expand(const char *text, GHashTable *variables, GError **error)
{
    g_autoptr(GString) output = g_string_new(nullptr);
    for (const char *cursor = text; *cursor;) {
        const bool is_shell_variable = *cursor == '{' && cursor > text && cursor[-1] == '$' &&
                                       !starts_with_variable(cursor + 1, variables);
        if (*cursor != '{' || is_shell_variable) {
            g_string_append_c(output, *cursor++);
        } else if (!expand_braces(&cursor, variables, output, error)) {
            prefix_position(error, text, cursor);
            return nullptr;
        }
    }
    return g_string_free(g_steal_pointer(&output), false);
}

bool placeholder_uses_variable(const char *text, const char *name)
{
    g_autofree char *pattern = g_strdup_printf("(?<!\\{)\\{[^%s]*\\b%s\\b", terminators, name);
    return g_regex_match_simple(pattern, text, G_REGEX_RAW, 0);
}
