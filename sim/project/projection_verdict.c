#include "sim/project/projection_verdict.h"

#include <math.h>

#include "sim/config/option_value.h"
#include "sim/results/format.h"
#include "sim/results/interval.h"
#include "sim/results/label.h"
#include "sim/results/ranking.h"

/* A split replaces the winner of a smaller size only if it is faster by this factor. */
static constexpr double MIN_WINNER_GAIN = 1.03;

G_GNUC_PRINTF(2, 3) static void add_sentence(json_t *sentences, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    json_array_append_new(sentences, json_create_string(text));
}

static char *format_split(const json_t *document, const json_t *point)
{
    return label_format(json_object_get(point, "config"), json_object_get(document, "axes"),
                        "nodes");
}

static void describe_best_point(json_t *sentences, const json_t *document, const json_t *best)
{
    g_autofree char *key = ranking_format_group_key(best);
    g_autofree char *split = format_split(document, best);
    const char *term = result_get_string(best, "dominant.term");
    add_sentence(sentences,
                 "%s: %s %s: %s (%s) and %s per node. Its largest part is %s%s%s%s, %.0f%%.", key,
                 result_get_bool(best, "memory.fits") ? "use" : "nothing fits. The fastest is",
                 split, units_format(result_get_post_startup_s(best), UNIT_TIME).text,
                 interval_format(best, "post_startup_interval_s", UNIT_TIME).text,
                 format_result_bytes(best, "memory.node_peak_bytes").text,
                 result_get_string(best, "dominant.part"), *term ? " (" : "", term,
                 *term ? ")" : "", 100 * result_get_number(best, "dominant.share"));
    if (result_get_bool(best, "memory.fits") &&
        result_get_peak_bytes(best) > result_get_number(best, "memory.ram_bytes"))
        add_sentence(sentences, "It fits in %s only because it never touches %s of that memory.",
                     format_result_bytes(best, "memory.ram_bytes").text,
                     format_result_bytes(best, "memory.untouched_bytes").text);
    if (result_get_bool(best, "memory.fit_is_uncertain"))
        add_sentence(sentences, "The interval of its memory, %s, contains the node's %s.",
                     interval_format(best, "memory.node_peak_interval_bytes", UNIT_BYTES).text,
                     format_result_bytes(best, "memory.ram_bytes").text);
    if (result_has_string(best, "endpoints_use", "what-if"))
        add_sentence(sentences,
                     "%s is a what-if: the program would have to be ported to endpoints.", split);
}

/* Returns true if the score of `point` exceeds its printed time by over 10% for connection set-up.
 */
static bool has_significant_wireup(const json_t *point)
{
    const double wireup_s = result_get_number(point, "wireup_s");
    const double time_s = result_get_post_startup_s(point);
    return wireup_s > 0.1 * time_s && result_get_number(point, "rank.score") > 1.1 * time_s;
}

/* `group` is sorted best first. */
static void describe_group(json_t *sentences, const json_t *document, const GPtrArray *group)
{
    g_autofree char *unequal_work =
        ranking_describe_unequal_work(ranking_get_criteria(document), group);
    if (unequal_work) {
        g_autofree char *key = ranking_format_group_key(group->pdata[0]);
        add_sentence(sentences, "%s: %s", key, unequal_work);
        return;
    }
    const json_t *best = group->pdata[0], *next = group->len > 1 ? group->pdata[1] : nullptr;
    describe_best_point(sentences, document, best);
    if (!result_get_bool(next, "memory.fits") || result_get_number(best, "rank.score") <= 0)
        return;
    g_autofree char *split = format_split(document, next);
    add_sentence(
        sentences, "Runner-up: %s takes %s times as long%s.", split,
        format_ratio(result_get_number(next, "rank.score") / result_get_number(best, "rank.score"))
            .text,
        interval_read(next, "post_startup_interval_s").low <=
                interval_read(best, "post_startup_interval_s").high
            ? ", but the intervals overlap"
            : "");
    if (has_significant_wireup(best) || has_significant_wireup(next))
        add_sentence(
            sentences, "That includes connection set-up: %s, against %s for the best split.",
            format_result_time(next, "wireup_s").text, format_result_time(best, "wireup_s").text);
}

/* Returns infinity unless `curve` fits at its projection to `node_count`. */
static double get_curve_score(const json_t *curve, double node_count)
{
    const json_t *projections = json_object_get(curve, "projections");
    for (size_t i = 0; i < json_array_size(projections); i++) {
        const json_t *projection = json_array_get(projections, i);
        if (result_get_number(projection, "nodes") == node_count &&
            result_get_bool(projection, "fits"))
            return result_get_number(projection, "score");
    }
    return INFINITY;
}

static bool has_same_params(const json_t *a, const json_t *b)
{
    return json_equal(result_get_value(a, "config.params"), result_get_value(b, "config.params"));
}

/* Returns the fastest curve that fits and has the parameters of `reference`, or nullptr. */
static const json_t *find_winner(const json_t *curves, const json_t *reference, double node_count)
{
    const json_t *winner = nullptr;
    for (size_t i = 0; i < json_array_size(curves); i++) {
        const json_t *curve = json_array_get(curves, i);
        if (has_same_params(curve, reference) &&
            get_curve_score(curve, node_count) < get_curve_score(winner, node_count))
            winner = curve;
    }
    return winner;
}

static void describe_winner_changes(json_t *sentences, const json_t *curves,
                                    const json_t *reference)
{
    const json_t *projections = json_object_get(reference, "projections"), *winner = nullptr;
    for (size_t i = 0; i < json_array_size(projections); i++) {
        const double node_count = result_get_number(json_array_get(projections, i), "nodes");
        const json_t *fastest = find_winner(curves, reference, node_count);
        const double gain = i + 1 < json_array_size(projections) ? MIN_WINNER_GAIN : 1;
        if (!fastest ||
            gain * get_curve_score(fastest, node_count) >= get_curve_score(winner, node_count))
            continue;
        if (winner)
            add_sentence(
                sentences, "The winner changes from %s to %s between %s and %s nodes.",
                result_get_string(winner, "label"), result_get_string(fastest, "label"),
                format_count(result_get_number(json_array_get(projections, i - 1), "nodes")).text,
                format_count(node_count).text);
        winner = fastest;
    }
}

static void append_fitting_range(GString *text, const json_t *curve)
{
    const double least = result_get_number(curve, "least_nodes"),
                 most = result_get_number(curve, "most_nodes");
    g_string_append_printf(text, "%s%s ", text->len ? "; " : "", result_get_string(curve, "label"));
    if (most == 0 || (least == 1 && most >= MEMORY_MAX_NODE_COUNT)) {
        g_string_append(text, most == 0 ? "at no size" : "at any size");
        return;
    }
    if (least > 1)
        g_string_append_printf(text, "from %s ", format_count(least).text);
    if (most < MEMORY_MAX_NODE_COUNT)
        g_string_append_printf(text, "up to %s ", format_count(most).text);
    g_string_append(text, "nodes");
}

static void describe_curves(json_t *sentences, const json_t *curves, bool has_winners)
{
    g_autoptr(GString) ranges = g_string_new(nullptr);
    for (size_t i = 0; i < json_array_size(curves); i++) {
        const json_t *curve = json_array_get(curves, i);
        if (has_winners && (i == 0 || !has_same_params(curve, json_array_get(curves, i - 1))))
            describe_winner_changes(sentences, curves, curve);
        append_fitting_range(ranges, curve);
    }
    add_sentence(sentences, "Fits in memory: %s.", ranges->str);
}

static void describe_missing_support(json_t *document, const char *advice)
{
    const json_t *points = json_object_get(document, "points");
    g_autoptr(GString) labels = g_string_new(nullptr);
    for (size_t i = 0; i < json_array_size(points); i++)
        if (!result_get_bool(json_array_get(points, i), "supported"))
            g_string_append_printf(labels, "%s%s", labels->len ? "; " : "",
                                   result_get_string(json_array_get(points, i), "label"));
    json_t *sentences = result_get_value(document, "verdict.text");
    if (labels->len)
        add_sentence(sentences,
                     "The runs do not support a projection within a factor of two for %s.",
                     labels->str);
    const json_t *skipped = json_object_get(document, "skipped");
    bool lacks_runs = labels->len > 0;
    for (size_t i = 0; i < json_array_size(skipped); i++)
        lacks_runs |= result_get_bool(json_array_get(skipped, i), "lacks_runs");
    if (!lacks_runs)
        return;
    add_sentence(sentences, "For more support, project from: %s", advice);
    json_object_set_new(document, "suggested_sweep", json_create_string(advice));
}

static json_t *list_notes(const json_t *runs)
{
    double max_node_count = 0;
    for (size_t i = 0; i < json_array_size(runs); i++)
        max_node_count =
            MAX(max_node_count, result_get_number(json_array_get(runs, i), "config.nodes"));
    json_t *notes = json_array();
    add_sentence(notes, "Projected from %s on at most %s. Times exclude start-up.%s",
                 format_count_with_noun((double)json_array_size(runs), "run").text,
                 format_count_with_noun(max_node_count, "node").text,
                 result_has_string(json_array_get(runs, 0), "config.compute", "none")
                     ? " Computation is not counted."
                     : "");
    add_sentence(notes, "Assumed: the program does not change its algorithm beyond the runs.");
    if (!json_object_get(json_array_get(runs, 0), "scaling"))
        add_sentence(notes, "The runs lack counts of their communication, so its cost is fitted "
                            "instead of modelled; repeat the sweep with this version.");
    return notes;
}

void projection_verdict_add(json_t *document, const json_t *runs, const char *advice)
{
    const json_t *points = json_object_get(document, "points");
    ranking_annotate_points(ranking_get_criteria(document), points);
    json_t *sentences = json_array(), *best_labels = json_array();
    json_object_update_new(document, json_pack("{so s{so so}}", "notes", list_notes(runs),
                                               "verdict", "best", best_labels, "text", sentences));
    for (size_t i = 0; i < json_array_size(points); i++) {
        json_t *point = json_array_get(points, i);
        if (result_get_bool(point, "rank.best"))
            json_array_append(best_labels, json_object_get(point, "label"));
        for (const char *const *key = (const char *[]){ "low", "high", "speedup", nullptr }; *key;
             key++)
            json_object_del(json_object_get(point, "rank"), *key);
    }
    g_autoptr(GPtrArray) groups = ranking_group_points(ranking_get_criteria(document), points);
    for (guint i = 0; i < groups->len; i++)
        describe_group(sentences, document, groups->pdata[i]);
    describe_curves(sentences, json_object_get(document, "curves"),
                    json_array_size(best_labels) > 0);
    describe_missing_support(document, advice);
}
