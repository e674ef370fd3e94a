/* A beam search that adds one column per level. The cost approximates the negative logarithm of the
 * posterior probability: each sample is evidence, by how much more precisely the hypothesis
 * predicts it than a guess would, and each coefficient has a cost. */
#include "models/scaling/hypothesis.h"

#include <math.h>
#include <string.h>

static constexpr int CORRECTABLE_MASK = (1 << SCALING_KNOWN_EXACT) - 1;
static constexpr double GUESS_ERROR = 0.3;
/* A prediction that is many times too low still has a relative error below 1. */
static constexpr double LARGE_ERROR_COST = 3;
static constexpr double COEFFICIENT_COST = 1;
static constexpr double MAX_EXACT_ERROR = 1e-3;
static constexpr double REGIME_PRIOR_COST = 0.7;
static constexpr double CORRECTION_PRIOR_COST = 1;
static constexpr double ROUGH_CORRECTION_PRIOR_COST = -1.5; /* likelier than no correction */
static constexpr double EXCESS_PRIOR_COST = 10;             /* per unit of the factor's logarithm */
static constexpr double MIN_KNOWN_FACTOR = 0.02;
static constexpr int FITS_PER_LEVEL = 2500;
static constexpr int MIN_BEAM_WIDTH = 4;
static constexpr int MAX_KEPT_PER_LEVEL = 64;

typedef struct {
    const ScalingData *data;
    const GArray *terms;
    ScalingRegime regime;
    int row_count;
    double *values;  /* less the known costs, divided by the scale */
    double *columns; /* divided by the scale; column -CORRECTABLE_MASK is first */
} HypothesisSearch;

double hypothesis_evaluate_column(const GArray *terms, int column, const ScalingPoint *point)
{
    if (column >= 0)
        return scaling_evaluate_term(&g_array_index(terms, ScalingTerm, column), point->variables);
    double sum = 0;
    for (int i = 0; i < SCALING_KNOWN_COUNT; i++)
        sum += -column >> i & 1 ? point->known[i] : 0;
    return sum;
}

double hypothesis_sum_known_costs(const ScalingPoint *point)
{
    return hypothesis_evaluate_column(nullptr, -CORRECTABLE_MASK, point) +
           point->known[SCALING_KNOWN_EXACT];
}

static double *get_column(const HypothesisSearch *search, int column)
{
    return search->columns + (size_t)(column + CORRECTABLE_MASK) * search->data->sample_count;
}

static void tabulate_samples(HypothesisSearch *search)
{
    for (int i = 0; i < search->data->sample_count; i++) {
        const ScalingSample *sample = &search->data->samples[i];
        if (sample->point.variables[search->regime.variable] < search->regime.min_value)
            continue;
        const int row = search->row_count++;
        search->values[row] =
            (sample->value - hypothesis_sum_known_costs(&sample->point)) / sample->scale;
        for (int column = -CORRECTABLE_MASK; column < (int)search->terms->len; column++)
            get_column(search, column)[row] =
                hypothesis_evaluate_column(search->terms, column, &sample->point) / sample->scale;
    }
}

/* Returns the prior cost of multiplying the known costs in `mask` by `factor`. */
static double compute_correction_cost(int mask, double factor)
{
    const double log_factor = log(fmax(factor, MIN_KNOWN_FACTOR));
    if (factor < -MIN_KNOWN_FACTOR)
        return INFINITY;
    if (mask == 1 << SCALING_KNOWN_ROUGH)
        return ROUGH_CORRECTION_PRIOR_COST + fabs(log_factor);
    return CORRECTION_PRIOR_COST + fmax(-log_factor, EXCESS_PRIOR_COST * log_factor);
}

/* Returns infinity if `coefficient` is not admissible. */
static double compute_prior_cost(const GArray *terms, int column, double coefficient)
{
    if (column < 0)
        return compute_correction_cost(-column, 1 + coefficient);
    const ScalingTerm *term = &g_array_index(terms, ScalingTerm, column);
    return coefficient < 0 && !scaling_term_may_be_negative(term) ? INFINITY : term->prior_cost;
}

/* Returns the Occam factor of column `index`: a coefficient costs the logarithm of the precision to
 * which the samples determine it, so a small term that they clearly show is cheap. */
static double compute_coefficient_cost(const ScalingHypothesis *hypothesis, int index)
{
    const double magnitude =
        hypothesis->columns[index] < 0 ? GUESS_ERROR : fabs(hypothesis->fit.coefficients[index]);
    return COEFFICIENT_COST +
           log(hypot(magnitude * hypothesis->fit.pivots[index] / hypothesis->error, 1));
}

/* Returns the cost that the quantity adds to the prior of `column`. */
static double compute_term_cost(const HypothesisSearch *search, const ScalingHypothesis *hypothesis,
                                int column)
{
    if (column <= 0)
        return 0;
    const ScalingFactor *factor = g_array_index(search->terms, ScalingTerm, column).factors[0];
    const double exponent = factor ? (double)factor->numerator / factor->denominator : 0;
    const bool is_inexact = hypothesis->fit.validation_error > MAX_EXACT_ERROR;
    return search->data->term_cost +
           (is_inexact ? search->data->growth_cost * fmax(0, exponent) : 0);
}

/* Fits the columns of `hypothesis` and sets its error and cost. Returns false if it is
 * inadmissible. */
static bool fit_hypothesis(const HypothesisSearch *search, ScalingHypothesis *hypothesis)
{
    LeastSquaresFit *fit = &hypothesis->fit;
    const double *columns[LEAST_SQUARES_MAX_COLUMNS];
    for (int i = 0; i < fit->column_count; i++)
        columns[i] = get_column(search, hypothesis->columns[i]);
    if (!least_squares_fit(fit, columns, search->values, search->row_count))
        return false;
    hypothesis->error = hypot(fit->validation_error, search->data->noise);
    hypothesis->cost =
        search->row_count * log(hypothesis->error / GUESS_ERROR) +
        (search->row_count - fit->column_count) * LARGE_ERROR_COST * fmin(hypothesis->error, 1) +
        (search->row_count < search->data->sample_count ? REGIME_PRIOR_COST : 0);
    for (int i = 0; i < fit->column_count; i++)
        hypothesis->cost +=
            compute_prior_cost(search->terms, hypothesis->columns[i], fit->coefficients[i]) +
            compute_coefficient_cost(hypothesis, i) +
            compute_term_cost(search, hypothesis, hypothesis->columns[i]);
    return isfinite(hypothesis->cost);
}

/* Returns false if `hypothesis` already has `column` or corrects the same known cost. */
static bool insert_column(ScalingHypothesis *hypothesis, int column)
{
    int *columns = hypothesis->columns, index = hypothesis->fit.column_count++;
    for (int i = 0; i < index; i++)
        if (columns[i] == column || (columns[i] < 0 && column < 0 && (-columns[i] & -column)))
            return false;
    for (; index > 0 && columns[index - 1] > column; index--)
        columns[index] = columns[index - 1];
    columns[index] = column;
    return true;
}

static int compare_costs(const void *left, const void *right)
{
    const ScalingHypothesis *a = left, *b = right;
    return a->cost != b->cost ? (a->cost > b->cost) - (a->cost < b->cost)
                              : memcmp(a->columns, b->columns, sizeof a->columns);
}

/* Inserts `hypothesis` into `best`, which is sorted by cost, unless it is too costly or present. */
static void keep_if_best(GArray *best, const ScalingHypothesis *hypothesis)
{
    guint index = best->len;
    int order = 1;
    while (index > 0 && (order = compare_costs(&g_array_index(best, ScalingHypothesis, index - 1),
                                               hypothesis)) > 0)
        index--;
    if (order != 0 && index < MAX_KEPT_PER_LEVEL)
        g_array_insert_vals(best, index, hypothesis, 1);
    g_array_set_size(best, MIN(best->len, MAX_KEPT_PER_LEVEL));
}

static void add_extensions(const HypothesisSearch *search, const ScalingHypothesis *parent,
                           GArray *children)
{
    for (int column = -CORRECTABLE_MASK; column < (int)search->terms->len; column++) {
        ScalingHypothesis child = *parent;
        if (insert_column(&child, column) && fit_hypothesis(search, &child))
            keep_if_best(children, &child);
    }
}

/* A hypothesis that leaves no sample for validation is a last resort, for one or two samples. */
static int get_max_column_count(const HypothesisSearch *search)
{
    const int spare_row_count = search->data->sample_count > 2;
    return MIN(search->data->max_term_count, search->row_count - spare_row_count);
}

/* The constant is extended even if it fits poorly alone. */
static GArray *search_level(const HypothesisSearch *search, const GArray *parents, int column_count)
{
    GArray *children = g_array_new(false, false, sizeof(ScalingHypothesis));
    const guint beam_width = MAX(MIN_BEAM_WIDTH, FITS_PER_LEVEL / search->terms->len);
    for (guint i = 0; i < MIN(parents->len, beam_width); i++)
        add_extensions(search, &g_array_index(parents, ScalingHypothesis, i), children);
    if (column_count == 2)
        add_extensions(search,
                       &(ScalingHypothesis){ .fit.column_count = 1, .regime = search->regime },
                       children);
    return children;
}

void hypothesis_search(const ScalingData *data, const GArray *terms, ScalingRegime regime,
                       GArray *hypotheses)
{
    g_autofree double *values = g_new(double, data->sample_count);
    g_autofree double *columns =
        g_new(double, (size_t)(terms->len + CORRECTABLE_MASK) * data->sample_count);
    HypothesisSearch search = { data, terms, regime, .values = values, .columns = columns };
    tabulate_samples(&search);
    ScalingHypothesis known_only = { .regime = regime };
    fit_hypothesis(&search, &known_only);
    g_autoptr(GArray) level = g_array_new(false, false, sizeof(ScalingHypothesis));
    g_array_append_val(level, known_only);
    for (int column_count = 1; level->len > 0; column_count++) {
        g_array_append_vals(hypotheses, level->data, level->len);
        const bool is_exact =
            g_array_index(level, ScalingHypothesis, 0).fit.validation_error < data->noise / 100;
        if (column_count > get_max_column_count(&search) ||
            (is_exact && search.row_count >= column_count))
            break;
        g_autoptr(GArray) parents = level;
        level = search_level(&search, parents, column_count);
    }
}
