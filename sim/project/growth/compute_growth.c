#include "sim/project/growth/compute_growth.h"

#include <gsl/gsl_statistics_double.h>
#include <math.h>

#include "models/scaling/cache_pressure.h"
#include "sim/project/growth/memory_growth.h"

/* The least relative errors of counted work, and of a time that the host measured. */
static constexpr double WORK_NOISE = 1e-4;
static constexpr double TIME_NOISE = 0.03;

/* The counted work explains most growth of the time. */
static constexpr double UNCOUNTED_TERM_COST = 2;

/* Errors in a part below this fraction of the whole count as absolute. */
static constexpr double FLOOR_FRACTION = 0.05;

/* The host's interrupts and cold caches add about TIME_NOISE of this to a thread's time. */
static constexpr double MIN_TIME_FLOOR_S = 200e-6;

/* The mean over all threads averages most of that out. */
static constexpr double MEAN_FLOOR_RATIO = 0.05;

typedef struct {
    RunSeries *series;
    SeriesTarget target;
    const json_t *largest_run;
} ComputeTarget;

static double count_threads(const json_t *run)
{
    return result_get_number(run, "config.procs") * result_get_number(run, "config.threads");
}

static bool is_measured(const json_t *run)
{
    return !result_has_string(run, "config.compute", "none");
}

/* `amounts` has the "mean", "max", "path" and "root" of the main threads. No part exceeds `limit`.
 * Sleeps are exact, so the floors follow only the computation. */
static json_t *split_amount(double thread_mean, const json_t *amounts, double limit, double divisor,
                            double min_floor)
{
    const double compute = fmin(thread_mean, limit);
    const double mean = CLAMP(result_get_number(amounts, "mean"), compute, limit);
    const double path = fmax(result_get_number(amounts, "max"), result_get_number(amounts, "path"));
    const double floor = FLOOR_FRACTION * compute / divisor;
    return json_pack("{sf sf sf sf sf sf}", "compute", compute / divisor, "threads",
                     (mean - compute) / divisor, "imbalance",
                     (CLAMP(path, mean, limit) - mean) / divisor, "root",
                     result_get_number(amounts, "root") / divisor, "floor", floor + min_floor,
                     "mean_floor", floor + MEAN_FLOOR_RATIO * min_floor);
}

static json_t *split_time(const json_t *run, double divisor)
{
    return split_amount(result_get_number(run, "spent_s.compute") / count_threads(run),
                        result_get_value(run, "scaling.busy_s"), result_get_post_startup_s(run),
                        divisor, is_measured(run) ? MIN_TIME_FLOOR_S : 0);
}

static CacheSample get_cache_sample(const json_t *run)
{
    const double core_s = result_get_number(run, "scaling.core_s");
    return (CacheSample){
        .working_set_bytes = result_get_number(run, "process_bytes.resident") /
                             result_get_number(run, "config.threads"),
        .slowdown = core_s > 0 ? fmax(1, result_get_number(run, "spent_s.compute") / core_s) : 1,
        .miss_bytes_per_s = core_s > 0 ? result_get_number(run, "scaling.miss_bytes") / core_s : 0,
    };
}

/* Code that is timed instead of counted, such as a prebuilt library, is left to the fit. */
static double find_median_rate_s(const json_t *runs)
{
    g_autofree double *rates_s = g_new(double, json_array_size(runs));
    for (size_t i = 0; i < json_array_size(runs); i++) {
        const json_t *scaling = json_object_get(json_array_get(runs, i), "scaling");
        rates_s[i] =
            fmax(0, result_get_number(scaling, "core_s") - result_get_number(scaling, "timed_s")) /
            fmax(1, result_get_number(scaling, "work.total"));
    }
    return gsl_stats_median(rates_s, 1, json_array_size(runs));
}

/* "work", "busy_s" and "core_s" are the parts of the work, the time, and the time without stalls.
 */
void compute_growth_prepare_series(RunSeries *series)
{
    const double rate_s = find_median_rate_s(series->runs);
    for (size_t i = 0; i < json_array_size(series->runs); i++) {
        json_t *run = json_array_get(series->runs, i);
        const json_t *work = result_get_value(run, "scaling.work");
        json_object_update_new(
            run, json_pack("{so so so sf}", "work",
                           split_amount(result_get_number(work, "total") / count_threads(run), work,
                                        INFINITY, 1, 0),
                           "core_s", split_time(run, get_cache_sample(run).slowdown), "busy_s",
                           split_time(run, 1), "rate_s", rate_s));
    }
}

static ScalingPrediction predict_work(const ComputeTarget *target, const char *part)
{
    g_autofree char *path = g_strconcat("work.", part, nullptr);
    const SeriesQuantity quantity = { path, .floor_path = "work.floor", .noise = WORK_NOISE,
                                      .growth_cost = SERIES_GROWTH_COST,
                                      .max_term_count = LEAST_SQUARES_MAX_COLUMNS };
    return run_series_predict(target->series, &quantity, target->target, nullptr);
}

static ScalingPrediction predict_core_time(const ComputeTarget *target, const char *part)
{
    g_autofree char *path = g_strconcat("core_s.", part, nullptr);
    g_autofree char *work_path = g_strconcat("work.", part, nullptr);
    const double rate_s = result_get_number(target->largest_run, "rate_s");
    const SeriesQuantity quantity = {
        path,
        { [SCALING_KNOWN_ROUGH] = work_path },
        rate_s,
        g_str_equal(part, "compute") ? "core_s.mean_floor" : "core_s.floor",
        .noise = is_measured(target->largest_run) ? TIME_NOISE : WORK_NOISE,
        .max_term_count = LEAST_SQUARES_MAX_COLUMNS - 1,
        .term_cost = UNCOUNTED_TERM_COST,
        .growth_cost = SERIES_GROWTH_COST,
    };
    const ScalingPrediction work =
        rate_s > 0 ? predict_work(target, part) : (ScalingPrediction){ 0 };
    ScalingPrediction time = run_series_predict(
        target->series, &quantity, target->target,
        (Estimate[SCALING_KNOWN_COUNT]){ [SCALING_KNOWN_ROUGH] = work.estimate });
    time.dominant_term = time.dominant_term ? time.dominant_term : work.dominant_term;
    return time;
}

/* Starts from the run with the most similar working set, and of those the one with most nodes. */
static Estimate predict_slowdown(const ComputeTarget *target, const TargetMachine *machine)
{
    const double working_set_bytes =
        memory_growth_predict_resident_bytes(target->series, target->target) /
        machine->config.run.thread_count;
    const json_t *nearest = target->largest_run;
    double min_distance = INFINITY;
    for (size_t i = 0; i < json_array_size(target->series->runs); i++) {
        const json_t *run = json_array_get(target->series->runs, i);
        const double distance =
            fabs(log((get_cache_sample(run).working_set_bytes + 1) / (working_set_bytes + 1))) -
            0.02 * log(run_series_get_size(run).node_count);
        nearest = distance < min_distance ? run : nearest;
        min_distance = fmin(min_distance, distance);
    }
    const CacheSample sample = get_cache_sample(nearest);
    if (result_get_number(nearest, "scaling.core_s") <= 0)
        return (Estimate){ 1, 1, 1 };
    return cache_pressure_predict_slowdown(&machine->cache_sharing, &sample, working_set_bytes);
}

static ScalingPrediction get_exact_time(const json_t *run, const char *path)
{
    return (ScalingPrediction){ .estimate = estimate_make_exact(result_get_number(run, path)) };
}

/* Rank 0 often has serial work that grows, but that the other ranks' work hides in small runs. */
static void apply_root_bound(const ComputeTarget *target, ComputeParts *parts)
{
    const double mean_s = parts->compute.estimate.value + parts->threads.estimate.value;
    ScalingPrediction root = predict_core_time(target, "root");
    root.estimate = estimate_add(root.estimate, estimate_make_exact(-mean_s));
    if (root.estimate.low > parts->imbalance.estimate.high)
        parts->imbalance = root;
}

ComputeParts compute_growth_predict(RunSeries *series, const json_t *run, SeriesTarget size,
                                    const TargetMachine *machine)
{
    if (run)
        return (ComputeParts){ get_exact_time(run, "busy_s.compute"),
                               get_exact_time(run, "busy_s.threads"),
                               get_exact_time(run, "busy_s.imbalance"),
                               result_get_number(run, "scaling.work.total"),
                               result_get_number(run, "scaling.work.max") };
    const ComputeTarget target = { series, size, run_series_get_largest_run(series) };
    const RunConfig *config = &machine->config.run;
    const double thread_work = predict_work(&target, "compute").estimate.value;
    ComputeParts parts = {
        predict_core_time(&target, "compute"),
        predict_core_time(&target, "threads"),
        predict_core_time(&target, "imbalance"),
        thread_work * size.node_count * config->ppn * config->thread_count,
        thread_work + predict_work(&target, "threads").estimate.value +
            predict_work(&target, "imbalance").estimate.value,
    };
    apply_root_bound(&target, &parts);
    const Estimate slowdown = predict_slowdown(&target, machine);
    parts.compute.estimate = estimate_multiply(parts.compute.estimate, slowdown);
    parts.threads.estimate = estimate_multiply(parts.threads.estimate, slowdown);
    parts.imbalance.estimate = estimate_multiply(parts.imbalance.estimate, slowdown);
    return parts;
}

double compute_growth_get_busy_s(const json_t *run)
{
    return result_get_number(run, "busy_s.compute") + result_get_number(run, "busy_s.threads") +
           result_get_number(run, "busy_s.imbalance");
}
