#include "sim/project/sweep_advice.h"

#include <math.h>
#include <string.h>

#include "sim/config/expression.h"
#include "sim/config/options.h"

static constexpr int MIN_ADVISED_NODE_COUNT = 32;
static constexpr int ADVISED_GROWTH = 4;
static constexpr int ADVISED_DOUBLING_COUNT = 5;

/* Returns the largest value of config.`path` in `results`, or 0 if none is a number. */
static double find_max_value(const json_t *results, const char *path)
{
    double max_value = 0;
    for (size_t i = 0; i < json_array_size(results); i++) {
        const json_t *value =
            result_get_value(json_object_get(json_array_get(results, i), "config"), path);
        double number = json_number_value(value);
        if (!json_is_string(value) || expression_parse_number(json_string_value(value), &number))
            max_value = fmax(max_value, number);
    }
    return max_value;
}

static void add_node_counts(GStrvBuilder *arguments, const json_t *runs, bool lacks_node_counts)
{
    const double sampled = find_max_value(runs, "nodes");
    const double last = exp2(ceil(log2(lacks_node_counts ? fmax(sampled, MIN_ADVISED_NODE_COUNT)
                                                         : ADVISED_GROWTH * sampled)));
    g_autofree char *text =
        g_strdup_printf("%.0f-%.0f:x2", fmax(2, ldexp(last, -ADVISED_DOUBLING_COUNT)), last);
    g_strv_builder_add_many(arguments, "-N", text, nullptr);
}

/* A value that the runs have is kept. Otherwise four values lead from the runs towards it. */
static void add_param_values(GStrvBuilder *arguments, const char *name, const json_t *runs,
                             const json_t *targets)
{
    g_autofree char *path = g_strconcat("params.", name, nullptr);
    const double sampled = find_max_value(runs, path), target = find_max_value(targets, path);
    g_autoptr(GString) text = g_string_new(name);
    if (sampled <= 0 || target <= 0 || sampled == target) {
        g_string_append_printf(
            text, "=%s",
            result_get_string(json_object_get(json_array_get(targets, 0), "config"), path));
    } else {
        const double ratio = fmin(cbrt(target / sampled), G_SQRT2);
        for (int i = 0; i <= 3; i++) {
            const double value = sampled * pow(ratio, i);
            g_string_append_printf(text, "%c%.12g", i ? ',' : '=',
                                   sampled == round(sampled) ? round(value) : value);
        }
    }
    g_strv_builder_add_many(arguments, "--param", text->str, nullptr);
}

/* The runs of `epsim merge` have no common command. */
static void add_other_arguments(GStrvBuilder *arguments, const char *sweep_command,
                                const json_t *run)
{
    static const CommandUsage usage = { "sweep", COMMAND_SWEEP, "", "", "", "" };
    g_auto(GStrv) argv = nullptr;
    g_auto(CommandLine) line = { 0 };
    if (!g_str_has_prefix(sweep_command, "epsim sweep ") ||
        !g_shell_parse_argv(sweep_command, nullptr, &argv, nullptr) ||
        !options_parse(&usage, argv + 2, &line, nullptr)) {
        g_autofree char *split = g_strdup_printf("%.0fx%.0f", result_get_number(run, "config.ppn"),
                                                 result_get_number(run, "config.threads"));
        g_strv_builder_add_many(arguments, "--split", split, "PROGRAM", "ARG...", nullptr);
        return;
    }
    static const char *const size_options[] = { "nodes", "procs", "param", nullptr };
    for (guint i = line.occurrences->len; i-- > 0;)
        if (g_strv_contains(size_options,
                            g_array_index(line.occurrences, OptionOccurrence, i).option->name))
            g_array_remove_index(line.occurrences, i);
    options_append_arguments(line.occurrences, ROLE_SETTING | ROLE_AXIS | ROLE_PLAN, arguments);
    options_append_operands(&line, arguments);
}

char *sweep_advice_format(const char *sweep_command, const json_t *runs, const json_t *document)
{
    const json_t *skipped = json_object_get(document, "skipped");
    const json_t *targets =
        json_array_size(skipped) ? skipped : json_object_get(document, "points");
    g_autoptr(GStrvBuilder) arguments = g_strv_builder_new();
    g_strv_builder_add_many(arguments, "epsim", "sweep", "--json", "larger.json", nullptr);
    add_node_counts(arguments, runs, targets == skipped);
    json_t *params = result_get_value(json_array_get(targets, 0), "config.params");
    for (void *param = json_object_iter(params); param;
         param = json_object_iter_next(params, param))
        add_param_values(arguments, json_object_iter_key(param), runs, targets);
    add_other_arguments(arguments, sweep_command, json_array_get(runs, 0));
    return options_join_quoted(arguments);
}
