#include "sim/calibrate/calibration.h"

#include <gsl/gsl_sort_double.h>
#include <gsl/gsl_statistics_double.h>
#include <math.h>

#include "sim/base/diag.h"
#include "sim/platform/platform_writer.h"

static constexpr int SIGNIFICANT_DIGITS = 4;
static constexpr int POINTS_PER_LINE = 4;

/* A point is omitted from a table if interpolation reproduces its value within these tolerances. */
static constexpr double RELATIVE_TOLERANCE = 0.002;
static constexpr double TIME_TOLERANCE_S = 0.5e-9;

Calibration *calibration_new(RunSet *input, GArray *series, int core_count)
{
    Calibration *calibration = g_new(Calibration, 1);
    *calibration = (Calibration){ .input = input,
                                  .series = series,
                                  .settings = settings_new(),
                                  .properties = g_string_new(nullptr),
                                  .fit_errors = g_string_new(nullptr),
                                  .assumptions = g_string_new(nullptr) };
    *settings_find(calibration->settings, "node/cores") =
        (PropertySetting){ .text = setting_format_quantity(core_count, UNIT_NONE),
                           .source = SOURCE_FILE };
    calibration_set_text(calibration, "cluster/grows", "yes");
    return calibration;
}

void calibration_free(Calibration *calibration)
{
    g_array_unref(calibration->series);
    g_free(calibration->settings);
    g_string_free(calibration->properties, true);
    g_string_free(calibration->fit_errors, true);
    g_string_free(calibration->assumptions, true);
    g_free(calibration);
}

SeriesRange calibration_get_series(const Calibration *calibration, BenchmarkKind first_kind,
                                   BenchmarkKind last_kind)
{
    SeriesRange range = { 0 };
    for (unsigned i = 0; i < calibration->series->len; i++) {
        const BenchmarkSeries *series = &g_array_index(calibration->series, BenchmarkSeries, i);
        if (series->benchmark.kind >= first_kind && series->benchmark.kind <= last_kind &&
            range.count++ == 0)
            range.first = series;
    }
    return range;
}

bool calibration_set_override(Calibration *calibration, const char *assignment, GError **error)
{
    g_auto(GStrv) parts = g_strsplit(assignment, "=", 2);
    if (g_strv_length(parts) < 2)
        return diag_fail(error, "--set '%.60s' has no value; write PROP=VALUE", assignment);
    const Property *property = property_find(g_strstrip(parts[0]), error);
    if (!property)
        return false;
    PropertySetting *setting = &calibration->settings[property - property_table];
    if (setting->source == SOURCE_OPTION || g_str_equal(property->name, "cluster/grows"))
        return diag_fail(error, "%s is set twice; remove one setting", property->name);
    /* The platform may be written to another directory than the working directory. */
    const bool is_path =
        g_str_equal(property->name, "node/topology") && g_file_test(parts[1], G_FILE_TEST_EXISTS);
    g_autofree char *text =
        is_path ? g_canonicalize_filename(parts[1], nullptr) : g_strdup(parts[1]);
    calibration_set_text(calibration, property->name, text);
    setting->source = SOURCE_OPTION;
    g_autoptr(NodeType) node_type = node_type_new(calibration->settings, error);
    return node_type != nullptr;
}

/* Fitted values get the precedence of the user's, as they have in the file. */
void calibration_set_text(Calibration *calibration, const char *name, const char *text)
{
    PropertySetting *setting = settings_find(calibration->settings, name);
    if (setting->source == SOURCE_OPTION)
        return;
    *setting = (PropertySetting){ .text = g_intern_string(text), .source = SOURCE_OPTION };
    platform_writer_add_property(calibration->properties, name, text);
}

void calibration_set_quantity(Calibration *calibration, const char *name, double value, Unit unit)
{
    calibration_set_text(calibration, name,
                         units_serialize(unit == UNIT_BYTES ? round(value) : value, unit,
                                         unit == UNIT_BYTES ? 15 : SIGNIFICANT_DIGITS)
                             .text);
}

static bool is_within_tolerance(double value, double expected, Unit unit)
{
    return fabs(value - expected) <=
           fmax(RELATIVE_TOLERANCE * expected, unit == UNIT_TIME ? TIME_TOLERANCE_S : 0);
}

static bool is_accurate_approximation(const GArray *kept_points, const Curve *original, Unit unit)
{
    const Curve simplified = { (int)kept_points->len, (CurvePoint *)kept_points->data };
    for (const CurvePoint *point = original->points;
         point < original->points + original->point_count; point++)
        if (!is_within_tolerance(curve_evaluate(&simplified, (size_t)point->bytes), point->value,
                                 unit))
            return false;
    return true;
}

static GArray *simplify_curve(const Curve *curve, Unit unit)
{
    GArray *kept_points = g_array_new(false, false, sizeof(CurvePoint));
    g_array_append_vals(kept_points, curve->points, curve->point_count);
    for (int i = curve->point_count - 1; i >= 0 && kept_points->len > 1; i--) {
        g_array_remove_index(kept_points, i);
        if (!is_accurate_approximation(kept_points, curve, unit))
            g_array_insert_val(kept_points, i, curve->points[i]);
    }
    return kept_points;
}

void calibration_set_curve(Calibration *calibration, const char *name, const Curve *curve,
                           Unit unit)
{
    if (curve->point_count == 0)
        return;
    g_autoptr(GArray) kept_points = simplify_curve(curve, unit);
    g_autoptr(GString) value = g_string_new(nullptr);
    for (unsigned i = 0; i < kept_points->len; i++) {
        const CurvePoint point = g_array_index(kept_points, CurvePoint, i);
        if (kept_points->len > POINTS_PER_LINE && i % POINTS_PER_LINE == 0)
            g_string_append(value, "\n      ");
        else if (i > 0)
            g_string_append_c(value, ' ');
        if (kept_points->len > 1)
            g_string_append_printf(
                value, "%s:",
                units_serialize(point.bytes, unit == UNIT_NONE ? UNIT_NONE : UNIT_BYTES, 15).text);
        const bool is_negligible = is_within_tolerance(0, point.value, unit);
        g_string_append(
            value, units_serialize(is_negligible ? 0 : point.value, unit, SIGNIFICANT_DIGITS).text);
    }
    calibration_set_text(calibration, name, value->str);
}

void calibration_add_comment(Calibration *calibration, const char *comment)
{
    platform_writer_add_comment(calibration->properties, comment);
}

NodeType *calibration_create_node_type(const Calibration *calibration)
{
    g_autoptr(GError) error = nullptr;
    NodeType *node_type = node_type_new(calibration->settings, &error);
    if (!node_type) {
        diag_print("the measurements imply an impossible platform: %s", error->message);
        exit(EXIT_BAD_INPUT);
    }
    return node_type;
}

void calibration_report_errors(Calibration *calibration, const Benchmark *benchmark,
                               double *relative_errors, int error_count)
{
    g_autofree char *name = run_format_name(benchmark);
    gsl_sort(relative_errors, 1, error_count);
    g_string_append_printf(
        calibration->fit_errors, "  %-34s %5d %6.1f%% %15.1f%%\n", name, error_count,
        100 * gsl_stats_median_from_sorted_data(relative_errors, 1, error_count),
        100 * gsl_stats_quantile_from_sorted_data(relative_errors, 1, error_count, 0.9));
}

void calibration_report_assumption(Calibration *calibration, bool is_measured,
                                   const char *description)
{
    if (!is_measured)
        g_string_append_printf(calibration->assumptions, "  %s\n", description);
}

void calibration_report_unused(Calibration *calibration, const BenchmarkSeries *series,
                               const char *reason)
{
    g_autofree char *name = run_format_name(&series->benchmark);
    run_set_report_unused(calibration->input, "%s: %s", name, reason);
}

char *calibration_format_report(const Calibration *calibration)
{
    return g_strdup_printf("%-36s %5s %7s %16s\n%s\nAssumed:\n%s", "Error of the fit:", "sizes",
                           "median", "90th percentile", calibration->fit_errors->str,
                           calibration->assumptions->str);
}

char *calibration_format_platform(const Calibration *calibration)
{
    g_autoptr(NodeType) node_type = calibration_create_node_type(calibration);
    g_autofree char *report = calibration_format_report(calibration);
    g_autofree char *comment =
        g_strdup_printf("Fitted to measurements by epsim calibrate\n\n%s ", report);
    GString *text = platform_writer_begin(
        comment, node_type->values.params.core_count,
        units_serialize(calibration->link_bytes_per_s, UNIT_BANDWIDTH, SIGNIFICANT_DIGITS).text,
        units_serialize(calibration->route_latency_s / 2, UNIT_TIME, SIGNIFICANT_DIGITS).text);
    g_string_append(text, calibration->properties->str);
    platform_writer_end(text);
    return g_string_free(text, false);
}
