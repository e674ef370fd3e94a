#include "sim/project/size_levels.h"

#include <math.h>
#include <string.h>

#include "models/scaling/terms.h"
#include "sim/base/diag.h"
#include "sim/config/expression.h"
#include "sim/config/option_value.h"

static constexpr double MIN_TARGET_SIZE = 8;
static constexpr double MIN_LEVEL_SIZE = 4;
static constexpr double MAX_SIZE = 0x1p53;

typedef struct {
    const char *text; /* NAME=VALUES */
    double target;
} SizeParam;

/* Returns 0 unless the --param `text` is a size. */
static double find_target_size(const char *text)
{
    g_auto(GStrv) pairs = option_expand_axis(option_find("param"), text, nullptr);
    double target = 0, value;
    for (char **pair = pairs; pair && *pair; pair++) {
        const char *equals = strchr(*pair, '=');
        if (!equals || !expression_parse_number(equals + 1, &value) || value != round(value) ||
            value < MIN_TARGET_SIZE || value > MAX_SIZE)
            return 0;
        target = fmax(target, value);
    }
    return target;
}

/* Returns false if a size would be too small at `scale`. */
static bool prepend_level(SizeLevels *levels, const GArray *sizes, double scale)
{
    g_autoptr(GStrvBuilder) pairs = g_strv_builder_new();
    for (guint i = 0; i < sizes->len; i++) {
        const SizeParam *size = &g_array_index(sizes, SizeParam, i);
        if (scale * size->target < MIN_LEVEL_SIZE)
            return false;
        g_autofree char *pair = g_strdup_printf("%.*s=%.0f", (int)strcspn(size->text, "="),
                                                size->text, round(scale * size->target));
        g_strv_builder_add(pairs, pair);
    }
    g_array_prepend_val(levels->scales, scale);
    g_ptr_array_insert(levels->levels, 0, g_strv_builder_end(pairs));
    return true;
}

/* A program that is given a power of two may require one. */
static void add_levels(SizeLevels *levels, const GArray *sizes)
{
    bool has_power_of_two = false;
    for (guint i = 0; i < sizes->len; i++)
        has_power_of_two |= frexp(g_array_index(sizes, SizeParam, i).target, &(int){ 0 }) == 0.5;
    for (int halving_count = 0;
         prepend_level(levels, sizes, ldexp(1, -halving_count)) && sizes->len; halving_count++)
        if (!has_power_of_two)
            prepend_level(levels, sizes, ldexp(0.75, -halving_count));
}

bool size_levels_init(SizeLevels *levels, const CommandLine *command_line, GError **error)
{
    *levels = (SizeLevels){ g_array_new(false, false, sizeof(double)),
                            g_ptr_array_new_with_free_func((GDestroyNotify)g_strfreev),
                            g_ptr_array_new() };
    g_autoptr(GArray) sizes = g_array_new(false, false, sizeof(SizeParam));
    for (guint i = 0; i < command_line->occurrences->len; i++) {
        const OptionOccurrence *use =
            &g_array_index(command_line->occurrences, OptionOccurrence, i);
        if (use->option != option_find("param"))
            continue;
        const SizeParam size = { use->text, find_target_size(use->text) };
        if (size.target > 0)
            g_array_append_val(sizes, size);
        else
            g_ptr_array_add(levels->constants, (char *)use->text);
    }
    if (sizes->len >= SCALING_MAX_VARIABLES)
        return diag_fail(error,
                         "at most %d --param can be sizes; write the other values in the program's "
                         "arguments",
                         SCALING_MAX_VARIABLES - 1);
    add_levels(levels, sizes);
    return true;
}

void size_levels_clear(SizeLevels *levels)
{
    g_clear_pointer(&levels->scales, g_array_unref);
    g_clear_pointer(&levels->levels, g_ptr_array_unref);
    g_clear_pointer(&levels->constants, g_ptr_array_unref);
}
