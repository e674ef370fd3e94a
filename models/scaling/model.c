#include "models/scaling/model.h"

#include <gsl/gsl_sort_double.h>
#include <math.h>

/* The weight of the hypotheses below the interval, and of those above it. */
static constexpr double TAIL_WEIGHT = 0.1;
/* Multiplies the weight of a hypothesis that predicts a negative amount. */
static constexpr double NEGATIVE_WEIGHT = 1e-4;
static constexpr int MAX_REGIME_COUNT = 3;   /* per variable, besides the whole range */
static constexpr double MAX_EXCESS_COST = 8; /* over the best; costlier hypotheses have no effect */

struct ScalingModel {
    GArray *terms, *hypotheses;
};

/* Returns a new array of the distinct values of `variable`, ascending. */
static GArray *list_values(const ScalingData *data, int variable)
{
    g_autofree double *sorted = g_new(double, data->sample_count);
    for (int i = 0; i < data->sample_count; i++)
        sorted[i] = data->samples[i].point.variables[variable];
    gsl_sort(sorted, 1, data->sample_count);
    GArray *values = g_array_new(false, false, sizeof(double));
    for (int i = 0; i < data->sample_count; i++)
        if (i == 0 || sorted[i] != sorted[i - 1])
            g_array_append_val(values, sorted[i]);
    return values;
}

/* The last regime has at least three values of `variable`, or two if no other variable varies. Of
 * many possible boundaries, evenly spaced ones are tried. */
static void search_regimes(ScalingModel *model, const ScalingData *data, int variable)
{
    g_autoptr(GArray) values = list_values(data, variable);
    const int boundary_count = (int)values->len - ((int)values->len == data->sample_count ? 2 : 3);
    const int regime_count = MIN(boundary_count, MAX_REGIME_COUNT + 1);
    for (int i = 1; i <= regime_count; i++) {
        const double min_value = g_array_index(values, double, i *boundary_count / regime_count);
        hypothesis_search(data, model->terms, (ScalingRegime){ variable, min_value },
                          model->hypotheses);
    }
}

ScalingModel *scaling_model_fit(const ScalingData *data)
{
    unsigned variable_mask = 0;
    for (int variable = 0; variable < SCALING_MAX_VARIABLES; variable++) {
        g_autoptr(GArray) values = list_values(data, variable);
        variable_mask |= (values->len > 1) << variable;
    }
    ScalingModel *model = g_new(ScalingModel, 1);
    *model = (ScalingModel){ scaling_list_terms(variable_mask, data->has_grid, data->max_exponents),
                             g_array_new(false, false, sizeof(ScalingHypothesis)) };
    hypothesis_search(data, model->terms, (ScalingRegime){ 0 }, model->hypotheses);
    for (int variable = 0; variable < SCALING_MAX_VARIABLES; variable++)
        search_regimes(model, data, variable);
    return model;
}

void scaling_model_free(ScalingModel *model)
{
    g_array_unref(model->terms);
    g_array_unref(model->hypotheses);
    g_free(model);
}

static bool is_within_regime(const ScalingHypothesis *hypothesis, const ScalingPoint *point)
{
    return point->variables[hypothesis->regime.variable] >= hypothesis->regime.min_value;
}

static const ScalingHypothesis *find_best(const ScalingModel *model, const ScalingPoint *point)
{
    const ScalingHypothesis *best = &g_array_index(model->hypotheses, ScalingHypothesis, 0);
    for (guint i = 1; i < model->hypotheses->len; i++) {
        const ScalingHypothesis *other = &g_array_index(model->hypotheses, ScalingHypothesis, i);
        if (other->cost < best->cost && is_within_regime(other, point))
            best = other;
    }
    return best;
}

static const ScalingTerm *find_dominant_term(const ScalingModel *model,
                                             const ScalingHypothesis *hypothesis,
                                             const ScalingPoint *point)
{
    const ScalingTerm *dominant = nullptr;
    double max_value = hypothesis_sum_known_costs(point);
    for (int i = 0; i < hypothesis->fit.column_count; i++) {
        const int column = hypothesis->columns[i];
        const double value = hypothesis->fit.coefficients[i] *
                             hypothesis_evaluate_column(model->terms, column, point);
        if (column < 0) {
            max_value += value;
        } else if (value > max_value) {
            max_value = value;
            dominant = &g_array_index(model->terms, ScalingTerm, column);
        }
    }
    return dominant;
}

/* Represents the normal distribution of the hypothesis's prediction by the three nodes of the
 * Gauss-Hermite rule. */
static void append_outcomes(const ScalingModel *model, const ScalingHypothesis *hypothesis,
                            const ScalingPoint *point, double weight, GArray *values,
                            GArray *weights)
{
    double row[LEAST_SQUARES_MAX_COLUMNS], variance;
    for (int i = 0; i < hypothesis->fit.column_count; i++)
        row[i] = hypothesis_evaluate_column(model->terms, hypothesis->columns[i], point);
    const double mean =
        hypothesis_sum_known_costs(point) + least_squares_predict(&hypothesis->fit, row, &variance);
    if (mean < 0)
        weight *= NEGATIVE_WEIGHT;
    const double offset = hypothesis->error * sqrt(3 * fmax(variance, 0));
    g_array_append_vals(values, ((double[]){ mean - offset, mean, mean + offset }), 3);
    g_array_append_vals(weights, ((double[]){ weight / 6, weight * 4 / 6, weight / 6 }), 3);
}

/* `values` is sorted. */
static double find_quantile(const GArray *values, const GArray *weights, double fraction)
{
    double remaining_weight = 0;
    for (guint i = 0; i < weights->len; i++)
        remaining_weight += fraction * g_array_index(weights, double, i);
    guint index = 0;
    while (index + 1 < values->len &&
           (remaining_weight -= g_array_index(weights, double, index)) > 0)
        index++;
    return fmax(0, g_array_index(values, double, index));
}

ScalingPrediction scaling_model_predict(const ScalingModel *model, const ScalingPoint *point)
{
    const ScalingHypothesis *best = find_best(model, point);
    g_autoptr(GArray) values = g_array_new(false, false, sizeof(double));
    g_autoptr(GArray) weights = g_array_new(false, false, sizeof(double));
    for (guint i = 0; i < model->hypotheses->len; i++) {
        const ScalingHypothesis *other = &g_array_index(model->hypotheses, ScalingHypothesis, i);
        if (other->cost <= best->cost + MAX_EXCESS_COST && is_within_regime(other, point))
            append_outcomes(model, other, point, exp(best->cost - other->cost), values, weights);
    }
    gsl_sort2((double *)values->data, 1, (double *)weights->data, 1, values->len);
    return (ScalingPrediction){
        .estimate = { find_quantile(values, weights, 0.5),
                      find_quantile(values, weights, TAIL_WEIGHT),
                      find_quantile(values, weights, 1 - TAIL_WEIGHT) },
        .dominant_term = find_dominant_term(model, best, point),
    };
}
