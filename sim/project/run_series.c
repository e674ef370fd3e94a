#include "sim/project/run_series.h"

#include <gsl/gsl_statistics_double.h>
#include <math.h>
#include <string.h>

#include "sim/base/diag.h"
#include "sim/config/expression.h"
#include "sim/project/grid_values.h"

/* Errors in values below this fraction of the largest value count as absolute. */
static constexpr double MIN_SCALE_FRACTION = 1e-5;

/* In a noisier quantity, neither the steps of a process grid nor a small term that grows fast can
 * be told from the noise. */
static constexpr double MAX_EXACT_NOISE = 1e-3;

/* Logarithmic factors and noise raise a measured exponent by up to this much. */
static constexpr double EXPONENT_TOLERANCE = 0.2;

struct RunCatalog {
    GHashTable *runs_by_settings; /* arrays of runs */
    GHashTable *series_by_runs;
};

G_DEFINE_QUARK(run_series_error, run_series_error)

static void free_series(RunSeries *series)
{
    json_decref(series->runs);
    g_hash_table_unref(series->models);
    g_free(series);
}

char *run_series_format_settings(const json_t *config)
{
    g_autoptr(json_t) settings = json_copy((json_t *)config);
    json_object_del(settings, "nodes");
    json_object_del(settings, "procs");
    json_object_del(settings, "params");
    return json_dumps(settings, JSON_SORT_KEYS | JSON_COMPACT);
}

RunCatalog *run_catalog_new(json_t *runs)
{
    RunCatalog *catalog = g_new(RunCatalog, 1);
    *catalog = (RunCatalog){
        g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)json_decref),
        g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)free_series),
    };
    for (size_t i = 0; i < json_array_size(runs); i++) {
        json_t *run = json_array_get(runs, i);
        g_autofree char *key = run_series_format_settings(json_object_get(run, "config"));
        if (!g_hash_table_contains(catalog->runs_by_settings, key))
            g_hash_table_insert(catalog->runs_by_settings, g_strdup(key), json_array());
        json_array_append(g_hash_table_lookup(catalog->runs_by_settings, key), run);
    }
    return catalog;
}

void run_catalog_free(RunCatalog *catalog)
{
    g_hash_table_unref(catalog->series_by_runs);
    g_hash_table_unref(catalog->runs_by_settings);
    g_free(catalog);
}

SeriesTarget run_series_get_size(const json_t *run)
{
    return (SeriesTarget){ result_get_number(run, "config.procs") /
                               result_get_number(run, "config.ppn"),
                           .params = result_get_value(run, "config.params") };
}

/* A nullptr `name` selects the node count. Returns NAN unless the value is a positive number. */
static double get_variable(SeriesTarget size, const char *name)
{
    double value = size.node_count;
    if (name && !expression_parse_number(result_get_string(size.params, name), &value))
        return NAN;
    return value > 0 ? value : NAN;
}

static bool has_same_value(SeriesTarget a, SeriesTarget b, const char *name)
{
    return get_variable(a, name) == get_variable(b, name) ||
           (name && !strcmp(result_get_string(a.params, name), result_get_string(b.params, name)));
}

static SeriesTarget get_size_at(const json_t *runs, size_t index)
{
    return run_series_get_size(json_array_get(runs, index));
}

/* Counts the distinct positive numbers. */
static int count_values(const json_t *runs, const char *name)
{
    g_autoptr(GHashTable) values =
        g_hash_table_new_full(g_double_hash, g_double_equal, g_free, nullptr);
    for (size_t i = 0; i < json_array_size(runs); i++) {
        const double value = get_variable(get_size_at(runs, i), name);
        if (!isnan(value))
            g_hash_table_add(values, g_memdup2(&value, sizeof value));
    }
    return (int)g_hash_table_size(values);
}

/* Selects the runs whose parameter `name` equals that of `target` or, unless `is_exact`, is any
 * positive number. */
static json_t *filter_runs(const json_t *runs, SeriesTarget target, const char *name, bool is_exact)
{
    json_t *selected = json_array();
    for (size_t i = 0; i < json_array_size(runs); i++)
        if (is_exact ? has_same_value(get_size_at(runs, i), target, name)
                     : !isnan(get_variable(get_size_at(runs, i), name)))
            json_array_append(selected, json_array_get(runs, i));
    return selected;
}

/* Returns the runs to keep for the parameter `name`, or nullptr with `error` set. */
static json_t *select_for_param(const json_t *runs, SeriesTarget target, const char *name,
                                int min_value_count, GError **error)
{
    g_autoptr(json_t) slice = filter_runs(runs, target, name, true);
    const int value_count = isnan(get_variable(target, name)) ? 0 : count_values(runs, name);
    if (json_array_size(slice) > 0 && (value_count < min_value_count ||
                                       count_values(slice, nullptr) == count_values(runs, nullptr)))
        return g_steal_pointer(&slice);
    if (value_count >= min_value_count)
        return filter_runs(runs, target, name, false);
    g_set_error(error, run_series_error_quark(), 0,
                "no run has %s=%s, and a fit needs runs at %d positive values of %s", name,
                result_get_string(target.params, name), min_value_count, name);
    return nullptr;
}

/* Returns the ratio of `variable` in `b` to that in `a` if no other variable differs, otherwise 0.
 */
static double get_size_ratio(const RunSeries *series, const json_t *a, const json_t *b,
                             int variable)
{
    double ratio = 0;
    for (int i = 0; i < series->variable_count; i++) {
        const char *name = i ? series->variable_names[i] : nullptr;
        const double own_ratio =
            get_variable(run_series_get_size(b), name) / get_variable(run_series_get_size(a), name);
        if (i == variable)
            ratio = own_ratio;
        else if (own_ratio != 1)
            return 0;
    }
    return ratio;
}

/* Returns the median exponent of the growth of the number at `path` with `variable`, over the pairs
 * of runs that differ only in `variable`. Returns NAN if there is no pair with positive numbers. */
static double measure_exponent(const RunSeries *series, int variable, const char *path)
{
    g_autoptr(GArray) exponents = g_array_new(false, false, sizeof(double));
    const size_t run_count = json_array_size(series->runs);
    for (size_t i = 0; i < run_count * run_count; i++) {
        const json_t *a = json_array_get(series->runs, i / run_count);
        const json_t *b = json_array_get(series->runs, i % run_count);
        const double ratio = get_size_ratio(series, a, b, variable);
        const double exponent =
            ratio > 1 ? log(result_get_number(b, path) / result_get_number(a, path)) / log(ratio)
                      : NAN;
        if (isfinite(exponent))
            g_array_append_val(exponents, exponent);
    }
    return exponents->len ? gsl_stats_median((double *)exponents->data, 1, exponents->len) : NAN;
}

/* Returns the whole exponent, at least 1, that bounds the growth of both the counted work and the
 * time outside MPI. Returns 0 if the runs show neither. */
static double find_max_exponent(const RunSeries *series, int variable)
{
    const double exponent = fmax(measure_exponent(series, variable, "scaling.work.path"),
                                 measure_exponent(series, variable, "scaling.busy_s.mean"));
    return isnan(exponent) ? 0 : fmax(1, ceil(exponent - EXPONENT_TOLERANCE));
}

static RunSeries *create_series(json_t *runs, GError **error)
{
    RunSeries series = { .variable_count = 1, .variable_names = { "N" } };
    json_t *params = result_get_value(json_array_get(runs, 0), "config.params");
    for (void *param = json_object_iter(params); param;
         param = json_object_iter_next(params, param)) {
        if (count_values(runs, json_object_iter_key(param)) < 2)
            continue;
        if (series.variable_count == SCALING_MAX_VARIABLES) {
            diag_fail(error, "at most %d parameters can be projected at once",
                      SCALING_MAX_VARIABLES - 1);
            return nullptr;
        }
        series.variable_names[series.variable_count++] = json_object_iter_key(param);
    }
    series.runs = json_array();
    for (size_t i = 0; i < json_array_size(runs); i++)
        json_array_append_new(series.runs, json_copy(json_array_get(runs, i)));
    for (int i = 0; i < series.variable_count; i++)
        series.max_exponents[i] = find_max_exponent(&series, i);
    series.models =
        g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)scaling_model_free);
    return g_memdup2(&series, sizeof series);
}

RunSeries *run_catalog_select_series(RunCatalog *catalog, const json_t *config, SeriesTarget target,
                                     int min_value_count, GError **error)
{
    g_autofree char *settings = run_series_format_settings(config);
    g_autoptr(json_t) runs = json_incref(g_hash_table_lookup(catalog->runs_by_settings, settings));
    for (void *param = json_object_iter((json_t *)target.params); param && runs;
         param = json_object_iter_next((json_t *)target.params, param)) {
        g_autoptr(json_t) previous = runs;
        runs =
            select_for_param(previous, target, json_object_iter_key(param), min_value_count, error);
    }
    if (!runs)
        return nullptr;
    g_autoptr(GString) key = g_string_new(nullptr);
    for (size_t i = 0; i < json_array_size(runs); i++)
        g_string_append_printf(key, "%p ", (void *)json_array_get(runs, i));
    RunSeries *series = g_hash_table_lookup(catalog->series_by_runs, key->str);
    if (series)
        return series;
    series = create_series(runs, error);
    if (series)
        g_hash_table_insert(catalog->series_by_runs, g_strdup(key->str), series);
    return series;
}

static ScalingPoint get_point(const RunSeries *series, const SeriesQuantity *quantity,
                              SeriesTarget size)
{
    ScalingPoint point = { 0 };
    for (int i = 0; i < series->variable_count; i++)
        point.variables[i] = get_variable(size, i ? series->variable_names[i] : nullptr);
    const double ppn = result_get_number(json_array_get(series->runs, 0), "config.ppn");
    grid_values_compute(size.node_count * ppn, size.has_smooth_grid, quantity->has_boundary,
                        point.variables);
    return point;
}

const json_t *run_series_find_run(const RunSeries *series, SeriesTarget target)
{
    for (size_t i = 0; i < json_array_size(series->runs); i++) {
        bool is_match = true;
        for (int j = 0; j < series->variable_count; j++)
            is_match &= has_same_value(get_size_at(series->runs, i), target,
                                       j ? series->variable_names[j] : nullptr);
        if (is_match)
            return json_array_get(series->runs, i);
    }
    return nullptr;
}

const json_t *run_series_get_largest_run(const RunSeries *series)
{
    size_t largest = 0;
    for (size_t i = 1; i < json_array_size(series->runs); i++)
        if (get_size_at(series->runs, i).node_count >=
            get_size_at(series->runs, largest).node_count)
            largest = i;
    return json_array_get(series->runs, largest);
}

int run_series_count_node_counts(const RunSeries *series)
{
    return count_values(series->runs, nullptr);
}

double run_series_get_distance(const RunSeries *series, SeriesTarget target)
{
    double distance = 0;
    for (int variable = 0; variable < series->variable_count; variable++) {
        const char *name = variable ? series->variable_names[variable] : nullptr;
        const double value = get_variable(target, name);
        double above = INFINITY, below = INFINITY;
        for (size_t i = 0; i < json_array_size(series->runs); i++) {
            const double sampled = get_variable(get_size_at(series->runs, i), name);
            above = fmin(above, log2(value / sampled));
            below = fmin(below, log2(sampled / value));
        }
        distance += fmax(0, fmax(above, below));
    }
    return distance;
}

static ScalingSample create_sample(const RunSeries *series, const SeriesQuantity *quantity,
                                   const json_t *run)
{
    ScalingSample sample = { get_point(series, quantity, run_series_get_size(run)),
                             .value = result_get_number(run, quantity->path) };
    sample.scale = fabs(sample.value) +
                   (quantity->floor_path ? result_get_number(run, quantity->floor_path) : 0);
    for (int i = 0; i < SCALING_KNOWN_COUNT; i++)
        if (quantity->known_paths[i])
            sample.point.known[i] =
                quantity->known_factor * result_get_number(run, quantity->known_paths[i]);
    return sample;
}

/* Returns nullptr if no run has the quantity. */
static ScalingModel *fit_quantity(const RunSeries *series, const SeriesQuantity *quantity)
{
    g_autofree ScalingSample *samples = g_new(ScalingSample, json_array_size(series->runs));
    int sample_count = 0;
    double max_scale = 1e-20;
    for (size_t i = 0; i < json_array_size(series->runs); i++) {
        const json_t *run = json_array_get(series->runs, i);
        if (quantity->skips_missing && !result_get_value(run, quantity->path))
            continue;
        samples[sample_count] = create_sample(series, quantity, run);
        max_scale = fmax(max_scale, samples[sample_count++].scale);
    }
    const double max_node_count =
        run_series_get_size(run_series_get_largest_run(series)).node_count;
    for (ScalingSample *sample = samples; sample < samples + sample_count; sample++) {
        sample->scale += sample->scale > 0 ? MIN_SCALE_FRACTION * max_scale : max_scale;
        sample->scale *= pow(max_node_count / sample->point.variables[0], quantity->size_exponent);
    }
    const bool is_noisy = quantity->noise > MAX_EXACT_NOISE;
    ScalingData data = { samples,
                         sample_count,
                         quantity->noise,
                         quantity->max_term_count,
                         .term_cost = quantity->term_cost,
                         .growth_cost = quantity->growth_cost,
                         .has_grid = !is_noisy };
    for (int i = 0; is_noisy && i < series->variable_count; i++)
        data.max_exponents[i] = i == 0 && quantity->max_node_exponent ? quantity->max_node_exponent
                                                                      : series->max_exponents[i];
    return sample_count ? scaling_model_fit(&data) : nullptr;
}

ScalingPrediction run_series_predict(RunSeries *series, const SeriesQuantity *quantity,
                                     SeriesTarget target, const Estimate *known_costs)
{
    ScalingModel *model = g_hash_table_lookup(series->models, quantity->path);
    if (!model) {
        model = fit_quantity(series, quantity);
        if (!model)
            return (ScalingPrediction){ 0 };
        g_hash_table_insert(series->models, g_strdup(quantity->path), model);
    }
    ScalingPoint point = get_point(series, quantity, target);
    if (!known_costs)
        return scaling_model_predict(model, &point);
    ScalingPrediction predictions[3];
    for (int side = -1; side <= 1; side++) {
        for (int i = 0; i < SCALING_KNOWN_COUNT; i++)
            point.known[i] = quantity->known_factor * estimate_get_side(known_costs[i], side);
        predictions[side + 1] = scaling_model_predict(model, &point);
    }
    Estimate *estimate = &predictions[1].estimate;
    estimate->low = fmin(estimate->low, predictions[0].estimate.low);
    estimate->high = fmax(estimate->high, predictions[2].estimate.high);
    return predictions[1];
}
