#include "sim/base/diag.h"

#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "sim/base/system/status_line.h"

bool diag_fail(GError **error, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);

    /* Messages quote user input, which may contain control characters or invalid UTF-8. */
    g_autofree char *line = g_utf8_make_valid(text, -1);
    for (char *c = line; *c; c++)
        *c = g_ascii_iscntrl(*c) ? ' ' : *c;
    g_set_error_literal(error, g_quark_from_static_string("epsim"), 0, line);
    return false;
}

[[gnu::format(printf, 2, 0)]]
static void print_line(const char *prefix, const char *format, va_list arguments)
{
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    status_line_erase();
    /* Bypasses `stderr`, which belongs to the current simulated process during a run. */
    dprintf(STDERR_FILENO, "epsim: %s%s\n", prefix, text);
}

void diag_print(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    print_line("", format, arguments);
    va_end(arguments);
}

void diag_warn_once(const char *format, ...)
{
    static GHashTable *printed_formats;
    if (!printed_formats)
        printed_formats = g_hash_table_new(nullptr, nullptr);
    if (!g_hash_table_add(printed_formats, (gpointer)format))
        return;

    va_list arguments;
    va_start(arguments, format);
    print_line("warning: ", format, arguments);
    va_end(arguments);
}

static size_t compute_edit_distance(const char *a, const char *b)
{
    const size_t b_length = strlen(b);
    g_autofree size_t *row = g_new(size_t, b_length + 1);
    for (size_t j = 0; j <= b_length; j++)
        row[j] = j;
    for (; *a; a++) {
        size_t diagonal = row[0]++;
        for (size_t j = 1; j <= b_length; j++) {
            const size_t substitution_cost =
                diagonal + (g_ascii_tolower(*a) != g_ascii_tolower(b[j - 1]));
            diagonal = row[j];
            row[j] = MIN(substitution_cost, MIN(row[j], row[j - 1]) + 1);
        }
    }
    return row[b_length];
}

const char *diag_suggest_spelling(const char *word, const char *const *candidates)
{
    const char *nearest = nullptr;
    size_t min_distance = MAX(2, strlen(word) / 3) + 1;
    for (; *candidates; candidates++) {
        const size_t distance = compute_edit_distance(word, *candidates);
        if (distance < min_distance) {
            min_distance = distance;
            nearest = *candidates;
        }
    }
    return nearest;
}
