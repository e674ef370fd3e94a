#include "sim/project/projection.h"

#include "sim/base/diag.h"
#include "sim/project/projection_verdict.h"
#include "sim/project/subject.h"
#include "sim/project/sweep_advice.h"
#include "sim/results/label.h"
#include "sim/results/record.h"

typedef struct {
    const json_t *runs;
    RunCatalog *catalog;
    GArray *node_counts;
    json_t *points, *skipped, *curves;
} ProjectionBuilder;

static int compare_ints(const void *a, const void *b)
{
    return *(const int *)a - *(const int *)b;
}

static void sort_unique_ints(GArray *values)
{
    g_array_sort(values, compare_ints);
    for (guint i = values->len; i-- > 1;)
        if (g_array_index(values, int, i) == g_array_index(values, int, i - 1))
            g_array_remove_index(values, i);
}

GArray *projection_parse_node_counts(const CommandLine *command_line, GError **error)
{
    const Option *option = option_find("nodes");
    const char *text = nullptr;
    for (guint i = 0; i < command_line->occurrences->len; i++)
        if (g_array_index(command_line->occurrences, OptionOccurrence, i).option == option)
            text = g_array_index(command_line->occurrences, OptionOccurrence, i).text;
    if (!text) {
        diag_fail(error, "no target given; specify the node counts with -N, as in -N 1024,4096");
        return nullptr;
    }
    g_auto(GStrv) values = option_expand_axis(option, text, error);
    g_autoptr(GArray) node_counts = g_array_new(false, false, sizeof(int));
    Config parsed = { 0 };
    for (char **value = values; value && *value; value++) {
        if (!option_apply_value(option, *value, &parsed, error))
            return nullptr;
        g_array_append_val(node_counts, parsed.run.node_count);
    }
    sort_unique_ints(node_counts);
    return values ? g_steal_pointer(&node_counts) : nullptr;
}

/* `set` is an object whose keys are its serialized values. Takes the reference to `value`. */
static void add_to_set(json_t *set, json_t *value)
{
    g_autofree char *key = json_dumps(value, JSON_SORT_KEYS | JSON_COMPACT);
    json_object_set_new(set, key, value);
}

/* Returns each "params" object in `sets` with each value of the --param `text`. */
static json_t *override_param(json_t *sets, const char *text, GError **error)
{
    g_auto(GStrv) pairs = option_expand_axis(option_find("param"), text, error);
    g_autoptr(json_t) product = json_object();
    for (void *set = json_object_iter(sets); set && pairs; set = json_object_iter_next(sets, set)) {
        for (char **pair = pairs; *pair; pair++) {
            g_auto(Config) parsed = { 0 };
            if (!option_apply_value(option_find("param"), *pair, &parsed, error))
                return nullptr;
            json_t *params = json_copy(json_object_iter_value(set));
            json_object_update_new(params, option_to_json(option_find("param"), &parsed));
            const bool is_known =
                json_object_size(params) == json_object_size(json_object_iter_value(set));
            add_to_set(product, params);
            if (!is_known || json_object_size(product) > MAX_SWEEP_POINTS) {
                diag_fail(error, "--param %s: %s", text,
                          is_known ? "there are too many combinations"
                                   : "the runs have no such parameter; pass it to the sweep too");
                return nullptr;
            }
        }
    }
    return pairs ? g_steal_pointer(&product) : nullptr;
}

/* A parameter that the command line does not set keeps each value that it has in `runs`. */
static json_t *list_param_sets(const CommandLine *command_line, const json_t *runs, GError **error)
{
    json_t *sets = json_object();
    for (size_t i = 0; i < json_array_size(runs); i++) {
        json_t *params = result_get_value(json_array_get(runs, i), "config.params");
        add_to_set(sets, json_is_object(params) ? json_incref(params) : json_object());
    }
    for (guint i = 0; sets && i < command_line->occurrences->len; i++) {
        const OptionOccurrence *use =
            &g_array_index(command_line->occurrences, OptionOccurrence, i);
        g_autoptr(json_t) previous = sets;
        sets = use->option == option_find("param") ? override_param(previous, use->text, error)
                                                   : json_incref(previous);
    }
    return sets;
}

/* Returns the powers of two from the smallest run to the largest target, and that target. */
static GArray *list_curve_node_counts(const ProjectionBuilder *builder)
{
    const int last = g_array_index(builder->node_counts, int, builder->node_counts->len - 1);
    double first = last;
    for (size_t i = 0; i < json_array_size(builder->runs); i++)
        first = MIN(first, run_series_get_size(json_array_get(builder->runs, i)).node_count);
    GArray *node_counts = g_array_new(false, false, sizeof(int));
    for (int node_count = 1; node_count < last; node_count *= 2)
        if (node_count >= first)
            g_array_append_val(node_counts, node_count);
    return g_array_append_val(node_counts, last);
}

static void add_skipped_entry(const ProjectionBuilder *builder, json_t *config,
                              const GError *reason)
{
    json_array_append_new(builder->skipped,
                          json_pack("{so so sb}", "config", config, "reason",
                                    json_create_string(reason->message), "lacks_runs",
                                    reason->domain == run_series_error_quark()));
}

static void add_subject(const ProjectionBuilder *builder, const json_t *run, json_t *params)
{
    g_autoptr(GError) subject_error = nullptr;
    g_autoptr(ProjectionSubject) subject =
        subject_new(builder->catalog, run, params, &subject_error);
    for (guint i = 0; i < builder->node_counts->len; i++) {
        const int node_count = g_array_index(builder->node_counts, int, i);
        g_autoptr(GError) error = nullptr;
        json_t *point = subject ? subject_predict_point(subject, node_count, &error) : nullptr;
        if (point)
            json_array_append_new(builder->points, point);
        else
            add_skipped_entry(builder, subject_create_config(run, params, node_count),
                              subject ? error : subject_error);
    }
    g_autoptr(GArray) curve_node_counts = list_curve_node_counts(builder);
    if (subject)
        json_array_append_new(builder->curves, subject_predict_curve(subject, curve_node_counts));
}

static void add_subjects(const ProjectionBuilder *builder, json_t *params)
{
    g_autoptr(GHashTable) seen = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, nullptr);
    for (size_t i = 0; i < json_array_size(builder->runs); i++) {
        const json_t *run = json_array_get(builder->runs, i);
        if (g_hash_table_add(seen, run_series_format_settings(json_object_get(run, "config"))))
            add_subject(builder, run, params);
    }
}

/* Returns `points` by node count, and otherwise in their order. */
static json_t *order_points(const ProjectionBuilder *builder)
{
    json_t *ordered = json_array();
    for (guint i = 0; i < builder->node_counts->len; i++)
        for (size_t j = 0; j < json_array_size(builder->points); j++)
            if (result_get_number(json_array_get(builder->points, j), "config.nodes") ==
                g_array_index(builder->node_counts, int, i))
                json_array_append(ordered, json_array_get(builder->points, j));
    return ordered;
}

static void label_entries(const json_t *entries, const json_t *axes, const char *omitted_axis)
{
    for (size_t i = 0; i < json_array_size(entries); i++) {
        json_t *entry = json_array_get(entries, i);
        g_autofree char *label = label_format(json_object_get(entry, "config"), axes, omitted_axis);
        json_object_update_new(
            entry, json_pack("{si so}", "index", (int)i, "label", json_create_string(label)));
    }
}

/* Labels always have the node count, since it is the subject of a projection. */
static json_t *find_axes(const ProjectionBuilder *builder)
{
    g_autoptr(json_t) entries = json_copy(builder->points);
    g_autoptr(json_t) configs = json_array();
    json_array_extend(entries, builder->skipped);
    for (size_t i = 0; i < json_array_size(entries); i++)
        json_array_append(configs, json_object_get(json_array_get(entries, i), "config"));
    json_t *axes = label_find_axes(configs);
    if (!label_has_axis(axes, "nodes"))
        json_array_insert_new(axes, 0, json_string("nodes"));
    return axes;
}

static json_t *assemble_document(const CommandLine *command_line, const ProjectionBuilder *builder)
{
    g_autoptr(json_t) axes = find_axes(builder);
    json_t *document = record_document(command_line, axes);
    json_object_update_new(document, json_pack("{ss so sO sO}", "kind", "projection", "points",
                                               order_points(builder), "skipped", builder->skipped,
                                               "curves", builder->curves));
    json_object_set_new(
        document, "ranking",
        json_pack("{sb}", "equal_work", !command_line->config.sweep.allows_unequal_work));
    label_entries(json_object_get(document, "points"), axes, nullptr);
    label_entries(builder->skipped, axes, nullptr);
    label_entries(builder->curves, axes, "nodes");
    return document;
}

static json_t *build_from_targets(const CommandLine *command_line, const ProjectionBuilder *builder,
                                  json_t *param_sets, const char *sweep_command, GError **error)
{
    for (void *set = json_object_iter(param_sets); set;
         set = json_object_iter_next(param_sets, set))
        add_subjects(builder, json_object_iter_value(set));
    g_autoptr(json_t) document = assemble_document(command_line, builder);
    g_autofree char *advice = sweep_advice_format(sweep_command, builder->runs, document);
    if (json_array_size(builder->points) > 0) {
        projection_verdict_add(document, builder->runs, advice);
        return g_steal_pointer(&document);
    }
    const json_t *first = json_array_get(builder->skipped, 0);
    const bool lacks_runs = result_get_bool(first, "lacks_runs");
    diag_fail(error, "cannot project %s: %s%s%s", result_get_string(first, "label"),
              result_get_string(first, "reason"), lacks_runs ? "; project from: " : "",
              lacks_runs ? advice : "");
    return nullptr;
}

json_t *projection_build_document(const CommandLine *command_line, json_t *runs,
                                  const char *sweep_command, GError **error)
{
    g_autoptr(GArray) node_counts = projection_parse_node_counts(command_line, error);
    g_autoptr(json_t) param_sets =
        node_counts ? list_param_sets(command_line, runs, error) : nullptr;
    if (!param_sets)
        return nullptr;
    if ((double)node_counts->len * (double)json_object_size(param_sets) > PROJECTION_MAX_TARGETS) {
        diag_fail(error, "-N and --param give more than %d targets; shorten a list",
                  PROJECTION_MAX_TARGETS);
        return nullptr;
    }
    g_autoptr(RunCatalog) catalog = run_catalog_new(runs);
    g_autoptr(json_t) points = json_array();
    g_autoptr(json_t) skipped = json_array();
    g_autoptr(json_t) curves = json_array();
    const ProjectionBuilder builder = { runs, catalog, node_counts, points, skipped, curves };
    return build_from_targets(command_line, &builder, param_sets, sweep_command, error);
}
