/* Ranks the points of a sweep and detects ties within the measurement noise. */
#pragma once

#include "sim/results/result.h"

/* With at least this many runs, the spread of a point's scores is used as the estimate of its
 * noise. */
static constexpr int MIN_RUNS_FOR_NOISE_ESTIMATE = 5;

typedef struct {
    bool higher_is_better;
    bool is_noisy;            /* whether the scores of one point vary between runs */
    bool requires_equal_work; /* points that do very unequal work have no best */
} RankingCriteria;

/* Returns the criteria recorded in the sweep `document`. */
RankingCriteria ranking_get_criteria(const json_t *document);

/* `runs` is a non-empty array of one point's results, each with a "rank.score". Returns a copy of
 * the median result with the run count and the confidence interval of the median. */
json_t *ranking_summarise_runs(const json_t *runs);

/* Returns a new array of the elements of `points` that have a score, best first. Points that fit in
 * memory precede all other points. */
GPtrArray *ranking_sort_points(RankingCriteria ranking, const json_t *points);

/* Returns the name of the comparison group of `point`, such as "N=4 size=40". Points are compared
 * only within a group, since the work of a program may depend on the node count and each --param.
 * The caller frees the string. */
char *ranking_format_group_key(const json_t *point);

/* Partitions the scored elements of `points` by ranking_format_group_key(). Returns a new array of
 * the groups in order of first appearance, each a GPtrArray sorted as by ranking_sort_points(). */
GPtrArray *ranking_group_points(RankingCriteria ranking, const json_t *points);

/* Returns a sentence if the points of `group` do such unequal work that none is the best.
 * Otherwise returns nullptr. The caller frees the string. */
char *ranking_describe_unequal_work(RankingCriteria ranking, const GPtrArray *group);

/* Returns true if the scores of both points come from the measurements of one recorded run. */
bool ranking_shares_noise(const json_t *a, const json_t *b);

/* Returns true if `other` is not significantly worse than `best`. */
bool ranking_is_tied(RankingCriteria ranking, const json_t *best, const json_t *other);

/* Returns the factor by which `point` scores better than `baseline`, or 0 if either score is not
 * positive. */
double ranking_compute_speedup(RankingCriteria ranking, const json_t *point,
                               const json_t *baseline);

/* Adds to the "rank" of each scored point "speedup", relative to the first scored point, and "best"
 * and "pareto", relative to the point's group. */
void ranking_annotate_points(RankingCriteria ranking, const json_t *points);
