#include "sim/calibrate/collectives/inference.h"

#include <math.h>

#include "sim/calibrate/collectives/algorithm_choice.h"
#include "sim/calibrate/collectives/factor_functions.h"

/* The critical paths depend on the factors, so they are found again after each fit. */
static constexpr int REFINEMENT_COUNT = 3;

static constexpr double MIN_CORRECTION = 0.02;

/* The rows that have a pattern, and their models. */
typedef struct {
    const InferenceInput *input;
    MeasuredRow *rows;
    FactorSample *samples; /* by row */
    int row_count;
    FactorKnot *knots;
} FactorFit;

/* Removes the rows that are too large to record. */
static void record_patterns(const InferenceInput *input, GArray *rows)
{
    g_autofree bool *is_reported = g_new0(bool, input->range.count);
    for (unsigned i = rows->len; i-- > 0;) {
        MeasuredRow *row = &g_array_index(rows, MeasuredRow, i);
        row->pattern = measured_row_record_pattern(input, row, row->candidate, INFINITY);
        if (row->pattern)
            continue;
        if (!is_reported[row->series_index])
            calibration_report_unused(input->calibration, &input->range.first[row->series_index],
                                      "the sizes at which it has over a million messages");
        is_reported[row->series_index] = true;
        g_array_remove_index(rows, i);
    }
}

static void update_samples(const FactorFit *fit, const FactorFunctions *functions)
{
    for (int i = 0; i < fit->row_count; i++) {
        FactorSample *sample = &fit->samples[i];
        factor_functions_locate_row(functions, &fit->rows[i], sample);
        const CostFactors factors = factor_sample_get_factors(sample, fit->knots);
        *sample =
            measured_row_create_sample(fit->input, &fit->rows[i], fit->rows[i].pattern, &factors);
        factor_functions_locate_row(functions, &fit->rows[i], sample);
    }
}

static void report_errors(const FactorFit *fit, int series_index)
{
    g_autofree double *errors = g_new(double, fit->row_count);
    int error_count = 0;
    for (int i = 0; i < fit->row_count; i++) {
        const CostFactors factors = factor_sample_get_factors(&fit->samples[i], fit->knots);
        if (fit->rows[i].series_index == series_index)
            errors[error_count++] = fabs(
                cost_terms_evaluate(&fit->samples[i].terms, &factors) / fit->rows[i].time_s - 1);
    }
    if (error_count > 0)
        calibration_report_errors(fit->input->calibration,
                                  &fit->input->range.first[series_index].benchmark, errors,
                                  error_count);
}

/* Limits `rule` to the sizes that are nearer to that of row `index` than to another of its series
 * and octave. */
static void set_correction_sizes(const FactorFit *fit, int index, CollRule *rule)
{
    const MeasuredRow *row = &fit->rows[index];
    rule->low[RULE_BYTES] = row->octave > 0 ? exp2(row->octave - 0.5) : 0;
    rule->high[RULE_BYTES] = exp2(row->octave + 0.5);
    for (int offset = -1; offset <= 1; offset += 2) {
        const int other = index + offset;
        if (other >= 0 && other < fit->row_count && row[offset].octave == row->octave &&
            row[offset].series_index == row->series_index)
            (offset < 0 ? rule->low : rule->high)[RULE_BYTES] =
                (double)(row->call.size_bytes + row[offset].call.size_bytes) / 2;
    }
}

/* A row on one node always gets a correction, for any ranks per node, because its algorithm may
 * have no factors. */
static void append_correction(const FactorFit *fit, int index, GArray *corrections)
{
    const MeasuredRow *row = &fit->rows[index];
    const CostTerms *terms = &fit->samples[index].terms;
    CollRule rule = coll_rule_create_empty();
    rule.factor_mode = FACTORS_FINAL;
    rule.factors = factor_sample_get_factors(&fit->samples[index], fit->knots);
    const double scaled_s = cost_terms_evaluate(terms, &rule.factors) - terms->fixed_s;
    const double scale = (row->time_s - terms->fixed_s) / scaled_s;
    if (scaled_s <= 0 || (row->call.node_count > 1 && fabs(scale - 1) <= MIN_CORRECTION))
        return;
    for (CostFactorKind kind = 0; kind < COST_FACTOR_COUNT; kind++)
        rule.factors.values[kind] *= scale;
    rule.low[RULE_NODES] = row->call.node_count;
    rule.high[RULE_NODES] = row->call.node_count + 1;
    if (row->call.node_count > 1) {
        rule.low[RULE_PPN] = row->call.ppn;
        rule.high[RULE_PPN] = row->call.ppn + 1;
    }
    set_correction_sizes(fit, index, &rule);
    g_array_append_val(corrections, rule);
}

void inference_fit_collective(const InferenceInput *input, GArray *rules, GArray *corrections)
{
    g_autoptr(GArray) rows = measured_rows_collect(input);
    algorithm_choice_infer(input, (MeasuredRow *)rows->data, (int)rows->len, rules);
    record_patterns(input, rows);
    if (rows->len == 0)
        return;
    g_auto(FactorFunctions) functions;
    factor_functions_init(&functions, input, (MeasuredRow *)rows->data, (int)rows->len);
    g_autofree FactorSample *samples = g_new(FactorSample, rows->len);
    const FactorFit fit = { input, (MeasuredRow *)rows->data, samples, (int)rows->len,
                            (FactorKnot *)functions.knots->data };
    update_samples(&fit, &functions);
    for (int i = 0; i < REFINEMENT_COUNT; i++) {
        fit_factors(samples, fit.row_count, fit.knots, (int)functions.knots->len);
        update_samples(&fit, &functions);
    }
    factor_functions_append_rules(&functions, rules);
    for (int i = 0; i < input->range.count; i++)
        report_errors(&fit, i);
    for (int i = 0; i < fit.row_count; i++)
        append_correction(&fit, i, corrections);
}
