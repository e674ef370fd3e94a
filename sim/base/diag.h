/* Diagnostics and exit statuses. Messages go to standard error with the prefix "epsim: ". */
#pragma once

#include <glib.h>

static constexpr int EXIT_DEADLOCK = 123;
static constexpr int EXIT_TIME_LIMIT = 124;
static constexpr int EXIT_BAD_INPUT = 125;
static constexpr int EXIT_SIGNAL_BASE = 128;

/* Sets `error` to a one-line message about an invalid option, platform or file. Always returns
 * false, for the caller to propagate. */
[[gnu::format(printf, 2, 3)]]
bool diag_fail(GError **error, const char *format, ...);

[[gnu::format(printf, 1, 2)]]
void diag_print(const char *format, ...);

/* Prints a warning, unless a warning with the same `format` pointer was already printed. */
[[gnu::format(printf, 1, 2)]]
void diag_warn_once(const char *format, ...);

/* Returns the element of the null-terminated `candidates` with the smallest edit distance to
 * `word`, or nullptr if none is a likely correction. */
const char *diag_suggest_spelling(const char *word, const char *const *candidates);
