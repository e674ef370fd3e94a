#include "sim/sweep/workers/output_metric.h"

#include <math.h>
#include <string.h>

/* Matches digits with or without thousands separators. Also matches 3,5, so that 3,5 is rejected
 * instead of parsed as 3. */
#define INTEGER_PART_PATTERN "(?:\\d{1,3}(?:,\\d{3})+\\b|\\d+,\\d|\\d+|(?=\\.\\d))"
#define NUMBER_PATTERN "(-?" INTEGER_PART_PATTERN "(?:\\.\\d*)?(?:e[-+]?\\d+)?|\\b(?:nan|inf)\\b)"

static double parse_first_number(const char *text)
{
    g_auto(GStrv) parts =
        g_regex_split_simple(NUMBER_PATTERN, text, G_REGEX_RAW | G_REGEX_CASELESS, 0);
    if (g_strv_length(parts) < 2 || g_regex_match_simple(",(?!\\d{3})", parts[1], 0, 0))
        return NAN;
    g_autoptr(GString) number = g_string_new(parts[1]);
    g_string_replace(number, ",", "", 0);
    return g_ascii_strtod(number->str, nullptr);
}

static double parse_match_metric(const GMatchInfo *match, const char *text, size_t length_bytes)
{
    int start = -1, end = -1;
    if (!g_match_info_fetch_pos(match, 1, &start, &end) || start < 0) {
        g_match_info_fetch_pos(match, 0, nullptr, &start);
        const char *line_end = memchr(text + start, '\n', length_bytes - start);
        end = (int)(line_end ? line_end - text : (ptrdiff_t)length_bytes);
    }
    g_autofree char *candidate = g_strndup(text + start, end - start);
    return parse_first_number(candidate);
}

void output_metric_scan(const GRegex *pattern, const char *text, size_t length_bytes,
                        double *metric)
{
    if (!pattern)
        return;
    g_autoptr(GMatchInfo) match = nullptr;
    g_regex_match_full(pattern, text, (gssize)length_bytes, 0, 0, &match, nullptr);
    for (; g_match_info_matches(match); g_match_info_next(match, nullptr)) {
        const double value = parse_match_metric(match, text, length_bytes);
        if (isfinite(value))
            *metric = value;
    }
}
