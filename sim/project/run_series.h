/* A series is the runs that differ only in their size: the node count and the numeric parameters.
 * It fits a scaling model to any number in their results. */
#pragma once

#include "models/scaling/model.h"
#include "sim/results/result.h"

/* A size at which a series is evaluated. */
typedef struct {
    double node_count;
    const json_t *params; /* as in the "config" of a result; may be nullptr */
    bool has_smooth_grid; /* the process grid is square or cubic, whatever the process count */
} SeriesTarget;

typedef struct {
    json_t *runs; /* shallow copies, to which the fits add what they derive */
    int variable_count;
    const char *variable_names[SCALING_MAX_VARIABLES]; /* "N", then the parameters that vary */
    double max_exponents[SCALING_MAX_VARIABLES];       /* of the terms of a noisy quantity, or 0 */
    GHashTable *models;                                /* by the path of the quantity */
} RunSeries;

/* The domain of the errors that more runs would resolve. */
GQuark run_series_error_quark(void);

/* The runs of a result file, and the series that have been selected from them. */
typedef struct RunCatalog RunCatalog;

RunCatalog *run_catalog_new(json_t *runs);
void run_catalog_free(RunCatalog *catalog);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(RunCatalog, run_catalog_free)

/* Returns a string that is equal for the configurations of one series. The caller frees it. */
char *run_series_format_settings(const json_t *config);

/* Returns the series, owned by `catalog`, from which to project the settings of `config` to
 * `target`. Runs with other values of a parameter are left out if they add no information. Returns
 * nullptr and sets `error` if a parameter of `target` was not sampled at `min_value_count` values.
 */
RunSeries *run_catalog_select_series(RunCatalog *catalog, const json_t *config, SeriesTarget target,
                                     int min_value_count, GError **error);

/* Returns the run of `series` at `target`, or nullptr. */
const json_t *run_series_find_run(const RunSeries *series, SeriesTarget target);

SeriesTarget run_series_get_size(const json_t *run);

/* Returns the run with the most nodes. */
const json_t *run_series_get_largest_run(const RunSeries *series);

int run_series_count_node_counts(const RunSeries *series);

/* Returns the number of doublings, summed over the variables, by which `target` lies outside the
 * sampled ranges. */
double run_series_get_distance(const RunSeries *series, SeriesTarget target);

/* The `size_exponent` of communication, in which small jobs are least like large ones. */
static constexpr double SERIES_SIZE_EXPONENT = 0.5;

/* The `growth_cost` of irregular amounts, which tend to saturate beyond small jobs. */
static constexpr double SERIES_GROWTH_COST = 3;

typedef struct {
    const char *path;                             /* of the number in a run */
    const char *known_paths[SCALING_KNOWN_COUNT]; /* of the run's known costs, or nullptr */
    double known_factor;    /* converts the known costs to the unit of the number */
    const char *floor_path; /* of a number below which errors count as absolute, or nullptr */
    bool skips_missing;     /* ignore a run without the number, instead of reading 0 */
    double noise;           /* the minimum relative error */
    int max_term_count;
    /* The error of a run with 1/k of the largest node count is expected to be k to this power times
     * as large. */
    double size_exponent;
    double max_node_exponent;      /* replaces that of the series, unless it is 0 */
    double term_cost, growth_cost; /* as in ScalingData */
    bool has_boundary; /* the quantity may follow the neighbours in a grid that is not periodic */
} SeriesQuantity;

/* Evaluates the model of `quantity`, which is fitted on first use. `known_costs` are those at
 * `target`, or nullptr. */
ScalingPrediction run_series_predict(RunSeries *series, const SeriesQuantity *quantity,
                                     SeriesTarget target, const Estimate *known_costs);
