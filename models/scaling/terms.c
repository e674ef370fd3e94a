#include "models/scaling/terms.h"

#include <math.h>

static constexpr double CONSTANT_PRIOR_COST = 0.5;
static constexpr double TERM_PRIOR_COST = 1.5;

/* The likeliest factors are those of trees, tables with an entry per rank and divided domains,
 * followed by the edges and faces of 2-D and 3-D decompositions. Both tables end with a zero row.
 */
static const ScalingFactor node_factors[] = {
    { 0, 1, 1, 0.5, 0 },
    { 1, 1, 0, 1, 0 },
    { -1, 1, 0, 0.5, 0 },
    { -1, 2, 0, 1.5, 0 },
    { -1, 3, 0, 1.5, 0 },
    { -2, 3, 0, 1.5, 0 },
    { 1, 2, 0, 2, 0 },
    { 1, 3, 0, 2, 0 },
    { 2, 3, 0, 3, 0 },
    { 0, 1, 2, 2.5, 0 },
    { 1, 1, 1, 3, 0 },
    { 2, 1, 0, 3, 0 },
    { -1, 1, 1, 3, 0 },
    { -2, 1, 0, 3, 0 },
    { 3, 2, 0, 5, 0 },
    { 1, 2, 1, 5, 0 },
    { 2, 1, 1, 6, 0 },
    { 3, 1, 0, 6, 0 },
    { 0, 1, 0, -1, SCALING_2D_FACE_COUNT },
    { 0, 1, 0, -1, SCALING_3D_FACE_COUNT },
    { 0, 1, 0, 0, SCALING_3D_NEIGHBOR_COUNT },
    { 0, 1, 0, 2.5, SCALING_2D_EXTENT_SUM },
    { -1, 1, 0, 2.5, SCALING_2D_EXTENT_SUM },
    { 0, 1, 0, 3, SCALING_3D_EXTENT_SUM },
    { -1, 1, 0, 2.5, SCALING_3D_EXTENT_SUM },
    { 0, 1, 0, 3, SCALING_ROWS },
    { 0, 1, 0, 3, SCALING_COLUMNS },
    { 0, 1, 0, 3.5, SCALING_3D_MAX_EXTENT },
    { -1, 1, 0, 3, SCALING_ROWS },
    { -1, 1, 0, 3, SCALING_COLUMNS },
    { -1, 1, 0, 3.5, SCALING_3D_MAX_EXTENT },
    { 0 },
};

static const ScalingFactor param_factors[] = {
    { 1, 1, 0, 0.5, 0 },  { 2, 1, 0, 1, 0 },   { 3, 1, 0, 1, 0 },
    { 1, 1, 1, 2.5, 0 },  { 2, 1, 1, 3, 0 },   { 3, 1, 1, 3.5, 0 },
    { 0, 1, 1, 2.5, 0 },  { 1, 2, 0, 2.5, 0 }, { 2, 3, 0, 2.5, 0 },
    { 1, 3, 0, 3, 0 },    { 3, 2, 0, 3.5, 0 }, { 4, 1, 0, 4.5, 0 },
    { -1, 1, 0, 2.5, 0 }, { -2, 1, 0, 4, 0 },  { 0 },
};

static bool exceeds_exponent(const ScalingFactor *factor, double max_exponent)
{
    const double exponent = (double)factor->numerator / factor->denominator;
    return max_exponent > 0 &&
           (factor->log_power ? exponent >= max_exponent : exponent > max_exponent);
}

GArray *scaling_list_terms(unsigned variable_mask, bool has_grid, const double *max_exponents)
{
    GArray *terms = g_array_new(false, false, sizeof(ScalingTerm));
    const ScalingTerm constant = { .prior_cost = TERM_PRIOR_COST };
    g_array_append_val(terms, constant);
    for (int variable = 0; variable < SCALING_MAX_VARIABLES; variable++) {
        const guint base_count = variable_mask >> variable & 1 ? terms->len : 0;
        for (const ScalingFactor *factor = variable ? param_factors : node_factors;
             factor->denominator; factor++) {
            if ((factor->grid_value && !has_grid) ||
                exceeds_exponent(factor, max_exponents[variable]))
                continue;
            for (guint i = 0; i < base_count; i++) {
                ScalingTerm term = g_array_index(terms, ScalingTerm, i);
                term.factors[variable] = factor;
                term.prior_cost += factor->prior_cost;
                g_array_append_val(terms, term);
            }
        }
    }
    g_array_index(terms, ScalingTerm, 0).prior_cost = CONSTANT_PRIOR_COST;
    return terms;
}

double scaling_evaluate_term(const ScalingTerm *term, const double *variables)
{
    double value = 1;
    for (int i = 0; i < SCALING_MAX_VARIABLES; i++) {
        const ScalingFactor *factor = term->factors[i];
        if (factor)
            value *= pow(variables[i], (double)factor->numerator / factor->denominator) *
                     pow(log2(variables[i]), factor->log_power) *
                     (factor->grid_value ? variables[factor->grid_value] : 1);
    }
    return value;
}

bool scaling_term_may_be_negative(const ScalingTerm *term)
{
    bool is_constant = true;
    for (int i = 0; i < SCALING_MAX_VARIABLES; i++) {
        if (term->factors[i] && term->factors[i]->numerator < 0)
            return true;
        is_constant &= !term->factors[i];
    }
    return is_constant;
}

static void append_factor(GString *text, const ScalingFactor *factor, const char *name)
{
    static const char *const grid_names[SCALING_VALUE_COUNT] = {
        [SCALING_ROWS] = "rows",
        [SCALING_COLUMNS] = "cols",
        [SCALING_2D_EXTENT_SUM] = "(rows+cols)",
        [SCALING_3D_MAX_EXTENT] = "px",
        [SCALING_3D_EXTENT_SUM] = "(px+py+pz)",
        [SCALING_2D_FACE_COUNT] = "faces",
        [SCALING_3D_FACE_COUNT] = "faces",
        [SCALING_3D_NEIGHBOR_COUNT] = "neighbours",
    };
    if (factor->grid_value)
        g_string_append_printf(text, " %s", grid_names[factor->grid_value]);
    if (factor->denominator > 1)
        g_string_append_printf(text, " %s^(%d/%d)", name, factor->numerator, factor->denominator);
    else if (factor->numerator == 1)
        g_string_append_printf(text, " %s", name);
    else if (factor->numerator != 0)
        g_string_append_printf(text, " %s^%d", name, factor->numerator);
    if (factor->log_power)
        g_string_append_printf(text, " log%s %s", factor->log_power > 1 ? "^2" : "", name);
}

char *scaling_format_term(const ScalingTerm *term, const char *const *variable_names)
{
    g_autoptr(GString) text = g_string_new(nullptr);
    for (int i = 0; i < SCALING_MAX_VARIABLES; i++)
        if (term->factors[i])
            append_factor(text, term->factors[i], variable_names[i]);
    return g_strdup(text->len ? text->str + 1 : "constant");
}
