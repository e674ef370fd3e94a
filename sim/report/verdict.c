#include "sim/report/verdict.h"

#include "sim/results/activity.h"
#include "sim/results/format.h"
#include "sim/results/profile/profile_verdict.h"
#include "sim/results/ranking.h"

static constexpr int MAX_LISTED_POINTS = 8;
static constexpr int MAX_EXPLAINED_POINTS = 5;

/* The state for the verdict of one comparison group. */
typedef struct {
    const json_t *document;
    RankingCriteria ranking;
    GPtrArray *ranked, *tied, *pareto; /* each sorted best first */
    const json_t *best;
    json_t *sentences;
    const char *prefix; /* of the first sentence: the group's key if there are several groups */
} VerdictBuilder;

static const char *get_label(const json_t *point)
{
    return result_get_string(point, "label");
}

static UnitsText format_score(const VerdictBuilder *verdict, const json_t *point)
{
    return result_is_ranked_by_time(verdict->document)
               ? format_result_time(point, "rank.score")
               : format_metric(result_get_number(point, "rank.score"));
}

G_GNUC_PRINTF(2, 3) static void add_sentence(const VerdictBuilder *verdict, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    json_array_append_new(verdict->sentences, json_vsprintf(format, arguments));
    va_end(arguments);
}

static char *format_point_list(const VerdictBuilder *verdict, const GPtrArray *points)
{
    GString *list = g_string_new(nullptr);
    for (guint i = 0; i < MIN(points->len, MAX_LISTED_POINTS); i++)
        g_string_append_printf(
            list, "%s%s (%s, %s)", i ? "; " : "", get_label(points->pdata[i]),
            format_score(verdict, points->pdata[i]).text,
            format_result_bytes(points->pdata[i], "memory.node_peak_bytes").text);
    if (points->len > MAX_LISTED_POINTS)
        g_string_append_printf(list, "; and %u more", points->len - MAX_LISTED_POINTS);
    return g_string_free(list, false);
}

static bool has_less_memory(const json_t *point, const json_t *other)
{
    const double difference_bytes = result_get_peak_bytes(point) - result_get_peak_bytes(other);
    return difference_bytes < 0 || (difference_bytes == 0 && result_get_number(point, "index") <
                                                                 result_get_number(other, "index"));
}

static void describe_best_points(const VerdictBuilder *verdict)
{
    const bool is_ranked_by_time = result_is_ranked_by_time(verdict->document);
    const char *title = !result_get_bool(verdict->best, "memory.fits")
                            ? "Nothing fits in memory. Best otherwise"
                        : is_ranked_by_time ? "Fastest that fits"
                                            : "Best that fits";
    g_autofree char *list = format_point_list(verdict, verdict->tied);
    if (verdict->tied->len == 1) {
        add_sentence(verdict, "%s%s: %s.", verdict->prefix, title, list);
        return;
    }
    const json_t *smallest = verdict->best;
    for (guint i = 0; i < verdict->tied->len; i++)
        if (has_less_memory(verdict->tied->pdata[i], smallest))
            smallest = verdict->tied->pdata[i];
    add_sentence(verdict, "%s%s: a tie%s between %s. %s uses the least memory.", verdict->prefix,
                 title, verdict->ranking.is_noisy ? ", within the noise," : "", list,
                 get_label(smallest));
}

static void describe_faster_oversized_point(const VerdictBuilder *verdict)
{
    for (guint i = 0; i < verdict->ranked->len && result_get_bool(verdict->best, "memory.fits");
         i++) {
        const json_t *point = verdict->ranked->pdata[i];
        if (result_get_bool(point, "memory.fits"))
            continue;
        const double ratio = ranking_compute_speedup(verdict->ranking, point, verdict->best);
        if (ratio > 1)
            add_sentence(verdict, "%s would be %s times as fast, but needs %s of a node's %s.",
                         get_label(point), format_ratio(ratio).text,
                         units_format(result_get_peak_bytes(point) -
                                          result_get_number(point, "memory.untouched_bytes"),
                                      UNIT_BYTES)
                             .text,
                         format_result_bytes(point, "memory.ram_bytes").text);
        return;
    }
}

static bool is_what_if(const json_t *point)
{
    return result_has_string(point, "endpoints_use", "what-if");
}

static void describe_required_porting(const VerdictBuilder *verdict)
{
    if (!is_what_if(verdict->best))
        return;
    guint i = 0;
    while (i < verdict->ranked->len && is_what_if(verdict->ranked->pdata[i]))
        i++;
    g_autofree char *alternative =
        i == verdict->ranked->len
            ? g_strdup("")
            : g_strdup_printf(" Without porting, run %s (%s).",
                              get_label(verdict->ranked->pdata[i]),
                              format_score(verdict, verdict->ranked->pdata[i]).text);
    add_sentence(verdict, "%s is a what-if: the program would have to be ported to endpoints.%s",
                 get_label(verdict->best), alternative);
}

static void describe_context_limit(const VerdictBuilder *verdict)
{
    for (guint i = 0; i < verdict->ranked->len; i++) {
        const json_t *point = verdict->ranked->pdata[i];
        if (result_get_bool(point, "library.exceeds_limit")) {
            add_sentence(verdict,
                         "%s has %.0f contexts in a process, but the real MPI library gives one at "
                         "most %.0f.",
                         get_label(point), result_get_number(point, "library.contexts_per_process"),
                         result_get_number(point, "library.context_limit"));
            return;
        }
    }
}

static void describe_unused_endpoints(const VerdictBuilder *verdict)
{
    for (guint i = 0; i < verdict->ranked->len; i++) {
        if (result_has_string(verdict->ranked->pdata[i], "endpoints_use", "not-applicable")) {
            add_sentence(verdict,
                         "Where e is unused, -e does not apply: " FORMAT_WHAT_IF_NOT_APPLICABLE
                         ".");
            return;
        }
    }
}

static void describe_thread_mismatch(const VerdictBuilder *verdict)
{
    if (result_has_thread_mismatch(verdict->best))
        add_sentence(
            verdict, "%s used %s, not the %s that it was allocated.", get_label(verdict->best),
            format_count_with_noun(result_get_number(verdict->best, "ranks.threads"), "thread")
                .text,
            format_count(result_get_allocated_thread_count(verdict->best)).text);
}

static void describe_bottleneck(const VerdictBuilder *verdict)
{
    const Activity *dominant = activities;
    for (int i = 1; i < ACTIVITY_COUNT; i++)
        if (activity_get_mean_s(verdict->best, &activities[i]) >
            activity_get_mean_s(verdict->best, dominant))
            dominant = &activities[i];
    if (activity_get_mean_s(verdict->best, dominant) > 0)
        add_sentence(verdict, "Bottleneck of %s: its threads spend %.0f%% of their time %s.",
                     get_label(verdict->best), activity_get_percent(verdict->best, dominant),
                     dominant->phrase);
}

/* Formats the two activities in which the average thread of `point` most exceeds that of `best`. */
static char *format_time_differences(const json_t *point, const json_t *best, bool includes_wireup)
{
    double extra_s[ACTIVITY_COUNT + 1];
    extra_s[ACTIVITY_COUNT] =
        includes_wireup ? result_get_number(point, "wireup_s") - result_get_number(best, "wireup_s")
                        : 0;
    double total_extra_s = MAX(0, extra_s[ACTIVITY_COUNT]);
    for (int i = 0; i < ACTIVITY_COUNT; i++) {
        extra_s[i] =
            activity_get_mean_s(point, &activities[i]) - activity_get_mean_s(best, &activities[i]);
        total_extra_s += MAX(0, extra_s[i]);
    }
    GString *text = g_string_new(nullptr);
    for (int listed_count = 0; listed_count < 2; listed_count++) {
        int max_index = 0;
        for (int i = 1; i <= ACTIVITY_COUNT; i++)
            max_index = extra_s[i] > extra_s[max_index] ? i : max_index;
        if (extra_s[max_index] <= 0.15 * total_extra_s)
            break;
        g_string_append_printf(text, "%s %s more %s", listed_count ? " and" : ": a thread spends",
                               units_format(extra_s[max_index], UNIT_TIME).text,
                               max_index == ACTIVITY_COUNT ? "setting up connections"
                                                           : activities[max_index].phrase);
        extra_s[max_index] = 0;
    }
    return g_string_free(text, false);
}

/* Returns the points that score worse than the best and do not tie with it, best first. */
static GPtrArray *select_worse_points(const VerdictBuilder *verdict)
{
    GPtrArray *worse_points = g_ptr_array_new();
    for (guint i = 0; i < verdict->ranked->len; i++)
        if (!result_get_bool(verdict->ranked->pdata[i], "rank.best") &&
            ranking_compute_speedup(verdict->ranking, verdict->best, verdict->ranked->pdata[i]) > 1)
            g_ptr_array_add(worse_points, verdict->ranked->pdata[i]);
    return worse_points;
}

static void describe_worse_point(const VerdictBuilder *verdict, const char *title,
                                 const json_t *point)
{
    g_autofree char *differences = format_time_differences(
        point, verdict->best,
        result_is_ranked_by_time(verdict->document) && !result_get_bool(point, "rank.of_region"));
    add_sentence(verdict, "%s%s %s %s times %s%s.", title, get_label(point),
                 result_is_ranked_by_time(verdict->document) ? "takes" : "scores",
                 format_ratio(ranking_compute_speedup(verdict->ranking, verdict->best, point)).text,
                 result_is_ranked_by_time(verdict->document) ? "as long" : "worse", differences);
}

/* With more than MAX_EXPLAINED_POINTS worse points, describes the first, the median and the last.
 */
static void describe_worse_points(const VerdictBuilder *verdict, const GPtrArray *worse_points)
{
    const guint explained_count = worse_points->len <= MAX_EXPLAINED_POINTS ? worse_points->len : 3;
    for (guint i = 0; i < explained_count; i++)
        describe_worse_point(
            verdict, "",
            worse_points->pdata[i ? i * (worse_points->len - 1) / (explained_count - 1) : 0]);
}

static void describe_memory_range(const VerdictBuilder *verdict)
{
    const json_t *smallest = verdict->best, *largest = verdict->best;
    for (guint i = 0; i < verdict->ranked->len; i++) {
        const json_t *point = verdict->ranked->pdata[i];
        smallest =
            result_get_peak_bytes(point) < result_get_peak_bytes(smallest) ? point : smallest;
        largest = result_get_peak_bytes(point) > result_get_peak_bytes(largest) ? point : largest;
    }
    if (result_get_peak_bytes(smallest) <= 0 ||
        result_get_peak_bytes(largest) < 1.05 * result_get_peak_bytes(smallest))
        return;
    MemoryCategory dominant_part = 0;
    for (MemoryCategory part = 1; part < MEMORY_CATEGORY_COUNT; part++)
        if (result_get_memory_part_bytes(largest, part) -
                result_get_memory_part_bytes(smallest, part) >
            result_get_memory_part_bytes(largest, dominant_part) -
                result_get_memory_part_bytes(smallest, dominant_part))
            dominant_part = part;
    add_sentence(
        verdict, "Memory: %s needs %s times as much as %s; the largest difference is in %s.",
        get_label(largest),
        format_ratio(result_get_peak_bytes(largest) / result_get_peak_bytes(smallest)).text,
        get_label(smallest), format_memory_part(dominant_part));
}

static void describe_profiles(const VerdictBuilder *verdict, const GPtrArray *worse_points)
{
    const json_t *runner_up = worse_points->len ? worse_points->pdata[0] : nullptr;
    char *const sentences[] = { profile_verdict_describe_lock_waits(verdict->best),
                                profile_verdict_describe_loss(runner_up, verdict->best),
                                profile_verdict_describe_lock_waits(runner_up) };
    for (size_t i = 0; i < G_N_ELEMENTS(sentences); i++) {
        if (sentences[i])
            add_sentence(verdict, "%s", sentences[i]);
        g_free(sentences[i]);
    }
}

static void describe_group(const VerdictBuilder *verdict, const GPtrArray *worse_points,
                           bool is_only_group)
{
    describe_best_points(verdict);
    describe_required_porting(verdict);
    describe_thread_mismatch(verdict);
    describe_context_limit(verdict);
    describe_unused_endpoints(verdict);
    describe_faster_oversized_point(verdict);
    describe_bottleneck(verdict);
    if (!is_only_group) {
        if (worse_points->len > 0)
            describe_worse_point(verdict, "Runner-up: ", worse_points->pdata[0]);
        describe_profiles(verdict, worse_points);
        return;
    }
    describe_worse_points(verdict, worse_points);
    describe_profiles(verdict, worse_points);
    describe_memory_range(verdict);
    g_autofree char *front = format_point_list(verdict, verdict->pareto);
    if (verdict->ranked->len > 1)
        add_sentence(verdict, "Pareto set (no other point is both better and smaller): %s.", front);
}

static GPtrArray *filter_points_by_flag(const GPtrArray *ranked, const char *flag_path)
{
    GPtrArray *points = g_ptr_array_new();
    for (guint i = 0; i < ranked->len; i++)
        if (result_get_bool(ranked->pdata[i], flag_path))
            g_ptr_array_add(points, ranked->pdata[i]);
    return points;
}

static json_t *collect_labels(const GPtrArray *points)
{
    json_t *labels = json_array();
    for (guint i = 0; i < points->len; i++)
        json_array_append_new(labels, json_string(get_label(points->pdata[i])));
    return labels;
}

/* Adds the group `ranked` to the "verdict" of `document`. */
static void add_group(json_t *document, GPtrArray *ranked, bool is_only_group)
{
    g_autoptr(GPtrArray) tied = filter_points_by_flag(ranked, "rank.best");
    g_autoptr(GPtrArray) pareto = filter_points_by_flag(ranked, "rank.pareto");
    g_autofree char *key = ranking_format_group_key(ranked->pdata[0]);
    g_autofree char *prefix = g_strconcat(key, ": ", nullptr);
    const VerdictBuilder verdict = {
        document,
        ranking_get_criteria(document),
        ranked,
        tied,
        pareto,
        ranked->pdata[0],
        result_get_value(document, "verdict.text"),
        is_only_group ? "" : prefix,
    };
    g_autoptr(GPtrArray) worse_points = select_worse_points(&verdict);
    g_autofree char *unequal_work = ranking_describe_unequal_work(verdict.ranking, ranked);
    if (unequal_work) {
        add_sentence(&verdict, "%s%s", verdict.prefix, unequal_work);
        g_ptr_array_set_size(worse_points, 0);
    } else {
        describe_group(&verdict, worse_points, is_only_group);
    }

    json_t *group =
        json_pack("{ss so ss? so}", "key", key, "best", collect_labels(tied), "runner_up",
                  worse_points->len ? get_label(worse_points->pdata[0]) : nullptr, "pareto",
                  collect_labels(pareto));
    json_array_extend(result_get_value(document, "verdict.best"), json_object_get(group, "best"));
    json_array_extend(result_get_value(document, "verdict.pareto"),
                      json_object_get(group, "pareto"));
    json_array_append_new(result_get_value(document, "verdict.groups"), group);
}

void verdict_add_to_document(json_t *document)
{
    const json_t *points = json_object_get(document, "points");
    const RankingCriteria ranking = ranking_get_criteria(document);
    ranking_annotate_points(ranking, points);
    json_object_set_new(document, "verdict",
                        json_pack("{s[] s[] s[] s[]}", "best", "pareto", "groups", "text"));
    if (!result_get_bool(document, "complete"))
        json_array_append_new(result_get_value(document, "verdict.text"),
                              json_string("This is only part of the sweep."));
    g_autoptr(GPtrArray) groups = ranking_group_points(ranking, points);
    for (guint i = 0; i < groups->len; i++)
        add_group(document, groups->pdata[i], groups->len == 1);
}
