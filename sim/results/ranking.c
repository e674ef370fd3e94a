#include "sim/results/ranking.h"
#include "sim/results/format.h"

#include <math.h>

/* The gap between two intervals up to which the points tie, as a fraction of the best score. */
static constexpr double MARGIN_DETERMINISTIC = 0.001;
static constexpr double MARGIN_ENOUGH_RUNS = 0.03;
static constexpr double MARGIN_FEW_RUNS = 0.25;

/* Points whose work differs by these factors solve different problems, unless the work per process
 * is that of a program that only communicates. */
static constexpr double MAX_WORK_RATIO = 3;
static constexpr double MAX_PADDED_WORK_RATIO = 1.5;
static constexpr double MIN_PROCESS_WORK = 1e5;

RankingCriteria ranking_get_criteria(const json_t *document)
{
    return (RankingCriteria){
        .higher_is_better = result_has_string(document, "ranking.better", "higher"),
        .is_noisy = result_get_bool(document, "ranking.noisy"),
        .requires_equal_work = result_get_bool(document, "ranking.equal_work"),
    };
}

static double get_score(const json_t *point)
{
    return result_get_number(point, "rank.score");
}

static int compare_doubles(double a, double b)
{
    return (a > b) - (a < b);
}

static int compare_scores(const void *a, const void *b)
{
    return compare_doubles(get_score(*(json_t *const *)a), get_score(*(json_t *const *)b));
}

/* Returns the number of runs to trim at each end for a distribution-free confidence interval of
 * about 95% for the median: the number of runs below the median is binomially distributed. */
static guint compute_trim_count(guint run_count)
{
    double term = pow(0.5, run_count), tail_probability = term;
    guint trim_count = 0;
    for (;; trim_count++) {
        term *= (double)(run_count - trim_count) / (trim_count + 1);
        tail_probability += term;
        if (tail_probability > 0.025)
            return trim_count;
    }
}

json_t *ranking_summarise_runs(const json_t *runs)
{
    g_autoptr(GPtrArray) sorted = g_ptr_array_new();
    for (size_t i = 0; i < json_array_size(runs); i++)
        g_ptr_array_add(sorted, json_array_get(runs, i));
    g_ptr_array_sort(sorted, compare_scores);

    const guint run_count = sorted->len, trim_count = compute_trim_count(run_count);
    json_t *median = json_copy(sorted->pdata[(run_count - 1) / 2]);
    json_object_set_new(median, "rank",
                        json_pack("{sf sf sf si}", "score", get_score(median), "low",
                                  get_score(sorted->pdata[trim_count]), "high",
                                  get_score(sorted->pdata[run_count - 1 - trim_count]), "runs",
                                  run_count));
    return median;
}

static int compare_performance(const RankingCriteria *ranking, const json_t *a, const json_t *b)
{
    return (ranking->higher_is_better ? -1 : 1) * compare_doubles(get_score(a), get_score(b));
}

static int compare_peak_memory(const json_t *a, const json_t *b)
{
    return compare_doubles(result_get_peak_bytes(a), result_get_peak_bytes(b));
}

static int compare_rank_order(const void *left, const void *right, void *ranking)
{
    const json_t *a = *(json_t *const *)left, *b = *(json_t *const *)right;
    int order = result_get_bool(b, "memory.fits") - result_get_bool(a, "memory.fits");
    if (order == 0)
        order = compare_performance(ranking, a, b);
    return order ? order : compare_peak_memory(a, b);
}

static int compare_pareto_order(const void *left, const void *right, void *ranking)
{
    const json_t *a = *(json_t *const *)left, *b = *(json_t *const *)right;
    const int order = compare_peak_memory(a, b);
    return order ? order : compare_performance(ranking, a, b);
}

static GPtrArray *select_scored_points(const json_t *points)
{
    GPtrArray *scored_points = g_ptr_array_new();
    for (size_t i = 0; i < json_array_size(points); i++)
        if (result_get_value(json_array_get(points, i), "rank.score"))
            g_ptr_array_add(scored_points, json_array_get(points, i));
    return scored_points;
}

GPtrArray *ranking_sort_points(RankingCriteria ranking, const json_t *points)
{
    GPtrArray *order = select_scored_points(points);
    g_ptr_array_sort_with_data(order, compare_rank_order, &ranking);
    return order;
}

char *ranking_format_group_key(const json_t *point)
{
    GString *key = g_string_new(nullptr);
    g_string_printf(key, "N=%.0f", result_get_number(point, "config.nodes"));
    json_t *params = result_get_value(point, "config.params");
    for (void *param = json_object_iter(params); param;
         param = json_object_iter_next(params, param))
        g_string_append_printf(key, " %s=%s", json_object_iter_key(param),
                               result_get_string(params, json_object_iter_key(param)));
    return g_string_free(key, false);
}

GPtrArray *ranking_group_points(RankingCriteria ranking, const json_t *points)
{
    g_autoptr(GPtrArray) scored_points = select_scored_points(points);
    g_autoptr(GHashTable) groups_by_key =
        g_hash_table_new_full(g_str_hash, g_str_equal, g_free, nullptr);
    GPtrArray *groups = g_ptr_array_new_with_free_func((GDestroyNotify)g_ptr_array_unref);
    for (guint i = 0; i < scored_points->len; i++) {
        g_autofree char *key = ranking_format_group_key(scored_points->pdata[i]);
        GPtrArray *group = g_hash_table_lookup(groups_by_key, key);
        if (!group) {
            group = g_ptr_array_new();
            g_ptr_array_add(groups, group);
            g_hash_table_insert(groups_by_key, g_strdup(key), group);
        }
        g_ptr_array_add(group, scored_points->pdata[i]);
    }
    for (guint i = 0; i < groups->len; i++)
        g_ptr_array_sort_with_data(groups->pdata[i], compare_rank_order, &ranking);
    return groups;
}

bool ranking_shares_noise(const json_t *a, const json_t *b)
{
    return result_get_number(a, "rank.runs") == 1 && result_get_number(b, "rank.runs") == 1 &&
           json_equal(result_get_value(a, "replay.recording"),
                      result_get_value(b, "replay.recording"));
}

bool ranking_is_tied(RankingCriteria ranking, const json_t *best, const json_t *other)
{
    const double run_count =
        MIN(result_get_number(best, "rank.runs"), result_get_number(other, "rank.runs"));
    const double margin = !ranking.is_noisy || ranking_shares_noise(best, other)
                              ? MARGIN_DETERMINISTIC
                          : run_count >= MIN_RUNS_FOR_NOISE_ESTIMATE ? MARGIN_ENOUGH_RUNS
                                                                     : MARGIN_FEW_RUNS;
    const double gap =
        ranking.higher_is_better
            ? result_get_number(best, "rank.low") - result_get_number(other, "rank.high")
            : result_get_number(other, "rank.low") - result_get_number(best, "rank.high");
    return result_get_bool(best, "memory.fits") == result_get_bool(other, "memory.fits") &&
           gap <= margin * fabs(get_score(best));
}

double ranking_compute_speedup(RankingCriteria ranking, const json_t *point, const json_t *baseline)
{
    if (get_score(point) <= 0 || get_score(baseline) <= 0)
        return 0;
    return ranking.higher_is_better ? get_score(point) / get_score(baseline)
                                    : get_score(baseline) / get_score(point);
}

static double get_work(const json_t *point)
{
    return result_get_number(point, "scaling.work.total");
}

/* Returns the work of `point` if every thread did as much as the busiest main thread. It is equal
 * for splits of one problem whose processes each repeat a serial part. */
static double get_padded_work(const json_t *point)
{
    return fmax(get_work(point), result_get_number(point, "scaling.work.max") *
                                     result_get_number(point, "ranks.threads"));
}

char *ranking_describe_unequal_work(RankingCriteria ranking, const GPtrArray *group)
{
    const json_t *least = group->pdata[0], *most = least;
    for (guint i = 1; i < group->len; i++) {
        const json_t *point = group->pdata[i];
        least = get_work(point) < get_work(least) ? point : least;
        most = get_work(point) > get_work(most) ? point : most;
    }
    if (!ranking.requires_equal_work || get_work(least) <= 0 ||
        get_work(most) < MAX_WORK_RATIO * get_work(least) ||
        get_padded_work(most) < MAX_PADDED_WORK_RATIO * get_padded_work(least) ||
        get_work(most) < MIN_PROCESS_WORK * result_get_number(most, "config.procs"))
        return nullptr;
    return g_strdup_printf("No winner: %s does %s times the work of %s. Make the arguments follow "
                           "the split, as in {total/procs}, or pass --allow-unequal-work.",
                           result_get_string(most, "label"),
                           format_ratio(get_work(most) / get_work(least)).text,
                           result_get_string(least, "label"));
}

static void set_rank_field(const json_t *point, const char *key, json_t *value)
{
    json_object_set_new(json_object_get(point, "rank"), key, value);
}

/* Reorders `group`, which must be sorted best first. */
static void annotate_group(RankingCriteria ranking, GPtrArray *group)
{
    g_autofree char *unequal_work = ranking_describe_unequal_work(ranking, group);
    for (guint i = 0; i < group->len; i++)
        set_rank_field(group->pdata[i], "best",
                       json_boolean(!unequal_work &&
                                    ranking_is_tied(ranking, group->pdata[0], group->pdata[i])));

    g_ptr_array_sort_with_data(group, compare_pareto_order, &ranking);
    const json_t *last_on_front = nullptr;
    for (guint i = 0; i < group->len; i++) {
        const json_t *point = group->pdata[i];
        const bool on_front = !last_on_front ||
                              compare_performance(&ranking, point, last_on_front) < 0 ||
                              compare_pareto_order(&point, &last_on_front, &ranking) == 0;
        set_rank_field(point, "pareto", json_boolean(on_front));
        if (on_front)
            last_on_front = point;
    }
}

void ranking_annotate_points(RankingCriteria ranking, const json_t *points)
{
    g_autoptr(GPtrArray) scored_points = select_scored_points(points);
    for (guint i = 0; i < scored_points->len; i++) {
        const json_t *point = scored_points->pdata[i];
        const double speedup = ranking_compute_speedup(ranking, point, scored_points->pdata[0]);
        set_rank_field(point, "speedup", speedup > 0 ? json_real(speedup) : json_null());
    }
    g_autoptr(GPtrArray) groups = ranking_group_points(ranking, points);
    for (guint i = 0; i < groups->len; i++)
        annotate_group(ranking, groups->pdata[i]);
}
