#include "sim/results/format.h"

#include <math.h>

UnitsText format_metric(double metric)
{
    UnitsText formatted;
    g_ascii_formatd(formatted.text, sizeof formatted.text, "%.6g", metric);
    return formatted;
}

const char *format_memory_part(MemoryCategory part)
{
    static const char *const names[MEMORY_CATEGORY_COUNT] = {
        [MEMORY_APPLICATION] = "application", [MEMORY_PROCESSES] = "MPI library",
        [MEMORY_CONTEXTS] = "contexts",       [MEMORY_CONNECTIONS] = "connections",
        [MEMORY_ADDRESSES] = "addresses",     [MEMORY_SHARED] = "shared memory",
        [MEMORY_MPI_OBJECTS] = "MPI objects", [MEMORY_UNEXPECTED] = "unexpected messages",
    };
    return names[part];
}

UnitsText format_result_time(const json_t *result, const char *path)
{
    return units_format(result_get_number(result, path), UNIT_TIME);
}

UnitsText format_result_bytes(const json_t *result, const char *path)
{
    return units_format(result_get_number(result, path), UNIT_BYTES);
}

UnitsText format_ratio(double ratio)
{
    UnitsText formatted;
    g_ascii_formatd(formatted.text, sizeof formatted.text,
                    ratio < 0.1                             ? "%.2g"
                    : ratio != 1 && fabs(ratio - 1) < 0.005 ? "%.3f"
                    : ratio < 10                            ? "%.2f"
                    : ratio < 100                           ? "%.1f"
                                                            : "%.0f",
                    ratio);
    return formatted;
}

UnitsText format_count(double count)
{
    UnitsText formatted;
    const bool use_exponent = count >= 1e15;
    g_ascii_formatd(formatted.text, sizeof formatted.text, use_exponent ? "%.3g" : "%.0f", count);
    g_autoptr(GString) text = g_string_new(formatted.text);
    for (gssize offset = (gssize)text->len - 3; offset > 0 && count > 0 && !use_exponent;
         offset -= 3)
        g_string_insert_c(text, offset, ',');
    g_strlcpy(formatted.text, text->str, sizeof formatted.text);
    return formatted;
}

UnitsText format_count_with_noun(double count, const char *noun)
{
    const char *plural_suffix = g_str_has_suffix(noun, "s") ? "es" : "s";
    UnitsText formatted;
    g_snprintf(formatted.text, sizeof formatted.text, "%s %s%s", format_count(count).text, noun,
               count == 1 ? "" : plural_suffix);
    return formatted;
}
