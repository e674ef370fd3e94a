#include "sim/project/baseline_runs.h"

#include <math.h>
#include <string.h>

#include "sim/base/diag.h"
#include "sim/config/option_value.h"
#include "sim/project/growth/memory_growth.h"

json_t *baseline_runs_extract(const json_t *document, const char *path, GError **error)
{
    const bool is_projection = result_has_string(document, "kind", "projection");
    if (is_projection && !json_object_get(document, "runs")) {
        diag_fail(error, "%s: the file contains projections, not runs; pass the sweep's results",
                  path);
        return nullptr;
    }
    g_autoptr(json_t) all_runs = is_projection ? json_incref(json_object_get(document, "runs"))
                                               : result_get_points(document);
    json_t *runs = memory_growth_prepare_runs(all_runs);
    if (json_array_size(runs) > 0)
        return runs;
    json_decref(runs);
    diag_fail(error, "%s: the file contains no successful run", path);
    return nullptr;
}

/* Returns the number of contexts that a process opened, which may differ from -e. */
static double get_contexts_per_process(const json_t *run)
{
    return MAX(1, round(result_get_number(run, "ranks.contexts") /
                        MAX(1, result_get_number(run, "ranks.processes"))));
}

/* `value_sets` maps a key to a set of values. `key` is an option name and a space, followed by
 * PROP= for a property. */
static void add_option_value(json_t *value_sets, const char *key, const char *value)
{
    if (!json_object_get(value_sets, key))
        json_object_set_new(value_sets, key, json_object());
    json_object_set(json_object_get(value_sets, key), value, json_null());
}

static void add_pair_values(json_t *value_sets, const char *option_name, json_t *pairs)
{
    for (void *pair = json_object_iter(pairs); pair; pair = json_object_iter_next(pairs, pair)) {
        g_autofree char *key = g_strdup_printf("%s %s=", option_name, json_object_iter_key(pair));
        if (json_is_string(json_object_iter_value(pair)))
            add_option_value(value_sets, key, json_string_value(json_object_iter_value(pair)));
    }
}

static void collect_run_options(json_t *value_sets, const json_t *run,
                                const CommandLine *command_line)
{
    g_autofree char *node_count_text =
        g_strdup_printf("%.0f", result_get_number(run, "config.nodes"));
    if (!options_is_given(command_line, "nodes") && !options_is_given(command_line, "procs"))
        add_option_value(value_sets, "nodes ", node_count_text);

    g_autoptr(GString) split = g_string_new(nullptr);
    g_string_printf(split, "%.0fx%.0f", result_get_number(run, "config.ppn"),
                    result_get_number(run, "config.threads"));
    if (!options_is_given(command_line, "endpoints"))
        g_string_append_printf(split, "x%.0f", get_contexts_per_process(run));
    if (!options_is_given(command_line, "split") && !options_is_given(command_line, "ppn") &&
        !options_is_given(command_line, "threads"))
        add_option_value(value_sets, "split ", split->str);

    add_pair_values(value_sets, "param", result_get_value(run, "config.params"));
    if (options_is_given(command_line, "platform"))
        return;
    add_option_value(value_sets, "platform ", result_get_string(run, "config.platform"));
    if (!options_is_given(command_line, "wiring") && !options_is_given(command_line, "set"))
        add_option_value(value_sets, "wiring ", result_get_string(run, "config.wiring"));
    add_pair_values(value_sets, "set", result_get_value(run, "config.set"));
}

void baseline_runs_apply_defaults(const json_t *runs, CommandLine *command_line)
{
    g_autoptr(json_t) value_sets = json_object();
    for (size_t i = 0; i < json_array_size(runs); i++)
        collect_run_options(value_sets, json_array_get(runs, i), command_line);

    for (void *iterator = json_object_iter(value_sets); iterator;
         iterator = json_object_iter_next(value_sets, iterator)) {
        g_auto(GStrv) key = g_strsplit(json_object_iter_key(iterator), " ", 2);
        g_autoptr(GString) text = g_string_new(key[1]);
        json_t *values = json_object_iter_value(iterator);
        for (void *value = json_object_iter(values); value;
             value = json_object_iter_next(values, value))
            g_string_append_printf(text, "%s,", json_object_iter_key(value));
        g_string_truncate(text, text->len - 1);

        const OptionOccurrence use = { option_find(key[0]), g_intern_string(text->str) };
        g_array_prepend_val(command_line->occurrences, use);
        if (use.option->role != ROLE_AXIS)
            option_apply_value(use.option, use.text, &command_line->config, nullptr);
    }
}

static double compute_split_distance(const json_t *run, const json_t *config)
{
    const double ratios[] = {
        result_get_number(run, "config.ppn") / result_get_number(config, "ppn"),
        result_get_number(run, "config.threads") / result_get_number(config, "threads"),
        get_contexts_per_process(run) / MAX(1, result_get_number(config, "endpoints")),
    };
    return fabs(log(ratios[0])) + fabs(log(ratios[1])) + fabs(log(ratios[2]));
}

const json_t *baseline_runs_find_nearest(const json_t *runs, const json_t *config)
{
    const json_t *nearest = json_array_get(runs, 0);
    for (size_t i = 1; i < json_array_size(runs); i++) {
        const json_t *run = json_array_get(runs, i);
        const double distance_reduction =
            compute_split_distance(nearest, config) - compute_split_distance(run, config);
        if (distance_reduction > 0 ||
            (distance_reduction == 0 &&
             result_get_number(run, "config.nodes") > result_get_number(nearest, "config.nodes")))
            nearest = run;
    }
    return nearest;
}
