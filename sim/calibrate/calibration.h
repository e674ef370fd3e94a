/* The state of one calibration: the measurements, and the platform and report being written. */
#pragma once

#include "sim/calibrate/readers/run_set.h"
#include "sim/platform/node/node_type.h"

/* Consecutive elements of a calibration's series. */
typedef struct {
    const BenchmarkSeries *first;
    int count;
} SeriesRange;

typedef struct {
    RunSet *input;
    GArray *series;                    /* of BenchmarkSeries, in benchmark_compare() order */
    PropertySetting *settings;         /* the defaults, the user's values and the fitted values */
    GString *properties;               /* the XML of the user's and the fitted values */
    GString *fit_errors, *assumptions; /* lines of the report */
    double link_bytes_per_s, route_latency_s;
} Calibration;

/* Takes ownership of `series`, and borrows `input`. */
Calibration *calibration_new(RunSet *input, GArray *series, int core_count);
void calibration_free(Calibration *calibration);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Calibration, calibration_free)

/* Returns the series whose kind is from `first_kind` to `last_kind`. */
SeriesRange calibration_get_series(const Calibration *calibration, BenchmarkKind first_kind,
                                   BenchmarkKind last_kind);

/* Applies the user's `assignment`, of the form PROP=VALUE. Fitted values do not replace it. */
bool calibration_set_override(Calibration *calibration, const char *assignment, GError **error);

/* These add a property to the platform, unless the user has set the property. A dimensionless
 * `curve` is indexed by a count, any other by message size. An empty curve is omitted. */
void calibration_set_text(Calibration *calibration, const char *name, const char *text);
void calibration_set_quantity(Calibration *calibration, const char *name, double value, Unit unit);
void calibration_set_curve(Calibration *calibration, const char *name, const Curve *curve,
                           Unit unit);

void calibration_add_comment(Calibration *calibration, const char *comment);

/* Returns the node type that the properties so far describe. The caller frees the result. */
NodeType *calibration_create_node_type(const Calibration *calibration);

/* Adds a line to the report's table of errors. Reorders `relative_errors`. */
void calibration_report_errors(Calibration *calibration, const Benchmark *benchmark,
                               double *relative_errors, int error_count);

/* Adds `description` to the report's list of assumed parameters, unless `is_measured`. */
void calibration_report_assumption(Calibration *calibration, bool is_measured,
                                   const char *description);

/* Reports that the whole of `series` is not used, because of `reason`. */
void calibration_report_unused(Calibration *calibration, const BenchmarkSeries *series,
                               const char *reason);

/* Return the report and the platform's XML. The caller frees the strings. */
char *calibration_format_report(const Calibration *calibration);
char *calibration_format_platform(const Calibration *calibration);
