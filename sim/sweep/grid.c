#include "sim/sweep/grid.h"

#include <string.h>

#include "sim/base/diag.h"
#include "sim/config/option_value.h"
#include "sim/launch/launch.h"
#include "sim/launch/point_inputs.h"
#include "sim/results/label.h"
#include "sim/results/record.h"
#include "sim/sweep/split.h"

typedef struct {
    const Option *option;
    GStrv values;
} GridAxis;

typedef struct {
    const CommandLine *command_line;
    GridResolveFunc resolve_config;
    GArray *axes;
    char **splits;
    GHashTable *seen_configs;
    SweepGrid *grid;
} GridBuilder;

static void clear_axis(void *axis)
{
    g_strfreev(((GridAxis *)axis)->values);
}

static void free_point(GridPoint *point)
{
    g_array_unref(point->option_uses);
    option_clear_config(&point->config);
    json_decref(point->resolved_config);
    g_free(point->label);
    g_free(point->skip_reason);
    g_free(point);
}

G_DEFINE_AUTOPTR_CLEANUP_FUNC(GridPoint, free_point)

static bool is_same_axis(const GridAxis *axis, const OptionOccurrence *use)
{
    return axis->option == use->option &&
           (use->option->kind != OPTION_PAIRS ||
            strncmp(axis->values[0], use->text, strcspn(use->text, "=") + 1) == 0);
}

static bool add_axis(GArray *axes, const OptionOccurrence *use, GError **error)
{
    const GridAxis axis = { use->option, option_expand_axis(use->option, use->text, error) };
    if (!axis.values)
        return false;
    for (guint i = axes->len; i-- > 0;)
        if (is_same_axis(&g_array_index(axes, GridAxis, i), use))
            g_array_remove_index(axes, i);
    g_array_append_val(axes, axis);

    g_auto(Config) scratch = { 0 };
    for (char **value = axis.values; *value; value++)
        if (!option_apply_value(use->option, *value, &scratch, error))
            return false;
    return true;
}

static bool report_too_many_points(GError **error)
{
    return diag_fail(error, "the axes produce more than %d points; shorten a list",
                     MAX_SWEEP_POINTS);
}

/* Returns the number of combinations of the axes' values, or 0 with `error` set. */
static int parse_axes(const CommandLine *command_line, GArray *axes, GError **error)
{
    for (guint i = 0; i < command_line->occurrences->len; i++) {
        const OptionOccurrence *use =
            &g_array_index(command_line->occurrences, OptionOccurrence, i);
        if (use->option->role == ROLE_AXIS && !add_axis(axes, use, error))
            return 0;
    }
    double combination_count = 1;
    for (guint i = 0; i < axes->len; i++)
        combination_count *= g_strv_length(g_array_index(axes, GridAxis, i).values);
    return combination_count <= MAX_SWEEP_POINTS ? (int)combination_count
                                                 : report_too_many_points(error);
}

/* Returns true for a sweep in which only -N and --param have several values and no option sets the
 * processes, threads or endpoints per node. */
static bool is_split_all_implied(const CommandLine *command_line, const GArray *axes)
{
    for (guint i = 0; i < axes->len; i++) {
        const GridAxis *axis = &g_array_index(axes, GridAxis, i);
        if (axis->values[1] && axis->option != option_find("nodes") &&
            axis->option != option_find("param"))
            return false;
    }
    const char *const allocation_options[] = { "ppn", "procs", "threads", "endpoints", "hostfile" };
    for (size_t i = 0; i < G_N_ELEMENTS(allocation_options); i++)
        if (options_is_given(command_line, allocation_options[i]))
            return false;
    return command_line->usage->id == COMMAND_SWEEP;
}

static void set_point_option(GridPoint *point, const Option *option, const char *text)
{
    const OptionOccurrence use = { option, g_intern_string(text) };
    option_apply_value(option, text, &point->config, nullptr);
    for (guint i = point->option_uses->len; i-- > 0 && option->kind != OPTION_PAIRS;)
        if (g_array_index(point->option_uses, OptionOccurrence, i).option == option)
            g_array_remove_index(point->option_uses, i);
    g_array_append_val(point->option_uses, use);
}

static void set_point_count_option(GridPoint *point, const char *name, int count)
{
    g_autofree char *text = g_strdup_printf("%d", count);
    set_point_option(point, option_find(name), text);
}

static const Platform *get_or_load_platform(SweepGrid *grid, const RunConfig *config,
                                            GError **error)
{
    g_autofree char *overrides = config->overrides ? g_strjoinv("\n", config->overrides) : nullptr;
    g_autofree char *key =
        g_strdup_printf("%d\n%s\n%s", config->wiring, config->platform, overrides ? overrides : "");
    Platform *platform = g_hash_table_lookup(grid->platforms, key);
    if (!platform && (platform = platform_read(config, error)))
        g_hash_table_insert(grid->platforms, g_steal_pointer(&key), platform);
    return platform;
}

/* Returns the point for `combination_index`, which is below `combination_count`, or nullptr with
 * `error` set. */
static GridPoint *create_combination(const GridBuilder *builder, int combination_index,
                                     int combination_count, GError **error)
{
    g_autoptr(GridPoint) point = g_new0(GridPoint, 1);
    point->option_uses = g_array_new(false, false, sizeof(OptionOccurrence));
    point->config = option_copy_config(builder->command_line->config);
    for (guint i = 0; i < builder->axes->len; i++) {
        const GridAxis *axis = &g_array_index(builder->axes, GridAxis, i);
        combination_count /= (int)g_strv_length(axis->values);
        set_point_option(point, axis->option, axis->values[combination_index / combination_count]);
        combination_index %= combination_count;
    }
    if (launch_check_algorithms(&point->config.run, error))
        point->platform = get_or_load_platform(builder->grid, &point->config.run, error);
    return point->platform ? g_steal_pointer(&point) : nullptr;
}

/* Takes ownership of `point`. */
static void add_point(GridBuilder *builder, GridPoint *point)
{
    g_autoptr(GError) reason = nullptr;
    if (!point->skip_reason &&
        !(point->resolved_config = builder->resolve_config(builder->command_line, point, &reason)))
        point->skip_reason = g_strdup(reason->message);
    if (point->skip_reason)
        point->resolved_config = record_config(&point->config, builder->command_line->usage->id);

    if (!g_hash_table_add(builder->seen_configs, result_format_json(point->resolved_config))) {
        free_point(point);
        return;
    }
    point->index = (int)builder->grid->points->len;
    g_ptr_array_add(builder->grid->points, point);
}

static GridPoint *create_split_point(const GridBuilder *builder, const GridPoint *base,
                                     const NodeSplit *split)
{
    GridPoint *point = g_memdup2(base, sizeof *base);
    point->option_uses = g_array_copy(base->option_uses);
    point->config = option_copy_config(base->config);
    set_point_count_option(point, "ppn", split->ppn);
    set_point_count_option(point, "threads", split->thread_count);
    if (split->endpoint_count)
        set_point_count_option(point, "endpoints", split->endpoint_count);
    else if (base->config.run.endpoint_count > split->thread_count)
        point->skip_reason = g_strdup("more endpoints than threads");
    else if (!base->config.run.endpoint_count &&
             point_inputs_use_variable(builder->command_line->operands, &base->config.run,
                                       "endpoints"))
        set_point_count_option(point, "endpoints", 1);
    return point;
}

static bool add_splits(GridBuilder *builder, const GridPoint *base, GError **error)
{
    g_autoptr(GArray) splits = g_array_new(false, false, sizeof(NodeSplit));
    for (char **text = builder->splits; *text; text++)
        if (!split_parse(*text, grid_get_first_node_params(base)->core_count,
                         base->config.run.endpoint_count, splits, error))
            return false;
    if (builder->grid->points->len + splits->len > MAX_SWEEP_POINTS)
        return report_too_many_points(error);
    for (guint i = 0; i < splits->len; i++)
        add_point(builder, create_split_point(builder, base, &g_array_index(splits, NodeSplit, i)));
    return true;
}

static bool add_points(GridBuilder *builder, GError **error)
{
    static char *split_all[] = { "all", nullptr };
    const CommandLine *command_line = builder->command_line;
    const int combination_count = parse_axes(command_line, builder->axes, error);
    builder->splits = command_line->config.sweep.splits;
    if (combination_count == 0)
        return false;
    if (builder->splits &&
        (options_is_given(command_line, "ppn") || options_is_given(command_line, "threads")))
        return diag_fail(error, "--split sets the process and thread counts; remove --ppn and -t");
    if (!builder->splits && is_split_all_implied(command_line, builder->axes))
        builder->splits = split_all;

    for (int combination_index = 0; combination_index < combination_count; combination_index++) {
        g_autoptr(GridPoint) base =
            create_combination(builder, combination_index, combination_count, error);
        if (!base || (builder->splits && !add_splits(builder, base, error)))
            return false;
        if (!builder->splits)
            add_point(builder, g_steal_pointer(&base));
    }
    return true;
}

static bool label_points(SweepGrid *grid, GError **error)
{
    g_autoptr(json_t) feasible_configs = json_array();
    g_autoptr(json_t) all_configs = json_array();
    for (guint i = 0; i < grid->points->len; i++) {
        const GridPoint *point = grid->points->pdata[i];
        json_array_append(all_configs, point->resolved_config);
        if (!point->skip_reason)
            json_array_append(feasible_configs, point->resolved_config);
    }
    if (json_array_size(feasible_configs) == 0)
        return diag_fail(error, "%s", ((GridPoint *)grid->points->pdata[0])->skip_reason);

    grid->axes = label_find_axes(feasible_configs);
    g_autoptr(json_t) all_axes = label_find_axes(all_configs);
    for (guint i = 0; i < grid->points->len; i++) {
        GridPoint *point = grid->points->pdata[i];
        point->label = label_format(point->resolved_config,
                                    point->skip_reason ? all_axes : grid->axes, nullptr);
    }
    return true;
}

SweepGrid *grid_build(const CommandLine *command_line, GridResolveFunc resolve_config,
                      GError **error)
{
    SweepGrid *grid = g_new0(SweepGrid, 1);
    grid->points = g_ptr_array_new_with_free_func((GDestroyNotify)free_point);
    grid->platforms =
        g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)platform_free);
    g_autoptr(GHashTable) seen_configs =
        g_hash_table_new_full(g_str_hash, g_str_equal, g_free, nullptr);
    g_autoptr(GArray) axes = g_array_new(false, false, sizeof(GridAxis));
    g_array_set_clear_func(axes, clear_axis);

    GridBuilder builder = { .command_line = command_line,
                            .resolve_config = resolve_config,
                            .axes = axes,
                            .seen_configs = seen_configs,
                            .grid = grid };
    if (add_points(&builder, error) && label_points(grid, error))
        return grid;
    grid_free(grid);
    return nullptr;
}

void grid_free(SweepGrid *grid)
{
    g_ptr_array_unref(grid->points);
    json_decref(grid->axes);
    g_hash_table_unref(grid->platforms);
    g_free(grid);
}

const NodeParams *grid_get_first_node_params(const GridPoint *point)
{
    const HostGroup *first = point->platform->graph->groups->pdata[0];
    return &first->node_type->values.params;
}

void grid_add_point_identity(const GridPoint *point, json_t *result)
{
    json_object_set_new(result, "index", json_integer(point->index));
    json_object_set_new(result, "label", json_create_string(point->label));
}

json_t *grid_create_skipped_entry(const GridPoint *point, const char *reason)
{
    json_t *entry = json_pack("{sO so}", "config", point->resolved_config, "reason",
                              json_create_string(reason));
    grid_add_point_identity(point, entry);
    return entry;
}
