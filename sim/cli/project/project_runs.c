#include "sim/cli/project/project_runs.h"

#include <math.h>
#include <sys/resource.h>

#include "models/scaling/run_plan.h"
#include "sim/base/diag.h"
#include "sim/base/host.h"
#include "sim/base/units.h"
#include "sim/cli/sweep_command.h"
#include "sim/cli/usage.h"
#include "sim/launch/launch.h"
#include "sim/project/projection.h"
#include "sim/project/size_levels.h"
#include "sim/report/terminal_report.h"
#include "sim/sweep/preconnected_run.h"
#include "sim/sweep/workers/shared_stdin.h"
#include "sim/sweep/workers/worker_pool.h"

static constexpr double DEFAULT_BUDGET_S = 300;
static constexpr double DEFAULT_MEMORY_FRACTION = 0.5;

/* The remainder of the budget is for fitting, and for a run that exceeds its predicted time. */
static constexpr double PLANNED_FRACTION = 0.85;
static constexpr double DEADLINE_FRACTION = 0.93;

typedef struct {
    const CommandLine *command_line;
    SizeLevels levels;
    RunPlan plan;
    GTimer *timer;
    double deadline_s;
    GStrv programs;
    bool is_connectionless; /* the runs have the wiring to which `auto` resolves at the targets */
    CommandLine sweep_line; /* of `cell` */
    PlanCell cell;
    json_t *entries;         /* [level, result] of each successful run */
    json_t *failures;        /* the failed results of the latest cell that had any */
    const char *start_error; /* the latest; interned */
} RunExecutor;

static void clear_executor(RunExecutor *executor)
{
    size_levels_clear(&executor->levels);
    g_clear_pointer(&executor->plan.cells, g_array_unref);
    g_timer_destroy(executor->timer);
    g_strfreev(executor->programs);
    options_clear(&executor->sweep_line);
    json_decref(executor->entries);
    json_decref(executor->failures);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(RunExecutor, clear_executor)

static GStrv build_sweep_arguments(const RunExecutor *executor)
{
    const CommandLine *line = executor->command_line;
    g_autoptr(GArray) shared = g_array_new(false, false, sizeof(OptionOccurrence));
    for (guint i = 0; i < line->occurrences->len; i++) {
        const OptionOccurrence *use = &g_array_index(line->occurrences, OptionOccurrence, i);
        if (use->option->command_mask & COMMAND_SWEEP && use->option != option_find("nodes") &&
            use->option != option_find("param"))
            g_array_append_vals(shared, use, 1);
    }
    g_autoptr(GStrvBuilder) arguments = g_strv_builder_new();
    g_autofree char *node_count = g_strdup_printf("%d", executor->cell.node_count);
    g_strv_builder_add_many(arguments, "-N", node_count, nullptr);
    options_append_arguments(shared, ROLE_SETTING | ROLE_AXIS | ROLE_PLAN, arguments);
    if (executor->is_connectionless)
        g_strv_builder_add_many(arguments, "--wiring", "connectionless", nullptr);
    for (guint i = 0; i < executor->levels.constants->len; i++)
        g_strv_builder_add_many(arguments, "--param", executor->levels.constants->pdata[i],
                                nullptr);
    for (char **pair = executor->levels.levels->pdata[executor->cell.level]; *pair; pair++)
        g_strv_builder_add_many(arguments, "--param", *pair, nullptr);
    options_append_operands(line, arguments);
    return g_strv_builder_end(arguments);
}

/* Each run is limited to the time until the deadline. */
static GStrv build_run_command(void *trial, void *data)
{
    RunExecutor *executor = data;
    GArray *occurrences = executor->sweep_line.occurrences;
    const double own_limit_s = executor->command_line->config.run.time_limit_s;
    const double remaining_s = executor->deadline_s - g_timer_elapsed(executor->timer, nullptr);
    g_autofree char *limit_text = g_strdup_printf(
        "%.3f", fmax(0.001, own_limit_s ? fmin(own_limit_s, remaining_s) : remaining_s));
    const OptionOccurrence limit = { option_find("time-limit"), g_intern_string(limit_text) };
    g_array_append_val(occurrences, limit);
    trial_begin_run(trial, executor->programs);
    GStrv argv = trial_build_argv(trial, (TrialRunMode){ 0 });
    g_array_set_size(occurrences, occurrences->len - 1);
    return argv;
}

static void handle_run_finished(void *trial, const ChildResult *child_result, bool ran_alone,
                                void *data)
{
    PlanCell *cell = &((RunExecutor *)data)->cell;
    cell->peak_bytes = fmax(cell->peak_bytes, child_result->peak_bytes);
    trial_record_run(trial, child_result, ran_alone);
}

/* Returns true if `trial` succeeded. */
static bool collect_trial(RunExecutor *executor, const SweepTrial *trial, json_t *failures)
{
    g_autoptr(json_t) result = trial_get_result(trial);
    if (trial->start_error)
        executor->start_error = g_intern_string(trial->start_error);
    if (!result_is_ok(result)) {
        json_array_append(failures, result);
        return false;
    }
    json_object_del(result, "output");
    json_array_append_new(executor->entries, json_pack("[iO]", executor->cell.level, result));
    return true;
}

/* A split that is infeasible or fails at every size does not stop the other splits. */
static void collect_trials(RunExecutor *executor, const GPtrArray *trials)
{
    g_autoptr(json_t) failures = json_array();
    bool has_succeeded = false, has_exceeded_budget = false;
    for (guint i = 0; i < trials->len; i++) {
        const SweepTrial *trial = trials->pdata[i];
        has_succeeded |= collect_trial(executor, trial, failures);
        has_exceeded_budget |= result_has_string(trial->failure, "status", "limit");
    }
    executor->cell.has_failed = !has_succeeded || has_exceeded_budget;
    if (json_array_size(failures) > 0)
        json_object_set(executor->failures, "points", failures);
}

/* `epsim run` ends a simulation that reaches RLIMIT_RSS. Linux itself ignores that limit. */
static bool run_within_memory(RunExecutor *executor, WorkerPool *pool, const GPtrArray *trials,
                              int job_count, GError **error)
{
    struct rlimit original, limit;
    getrlimit(RLIMIT_RSS, &original);
    limit = original;
    limit.rlim_cur = MIN(limit.rlim_cur, (rlim_t)(executor->plan.budget_bytes / job_count));
    setrlimit(RLIMIT_RSS, &limit);
    const double start_s = g_timer_elapsed(executor->timer, nullptr);
    executor->cell.peak_bytes = 0;
    const bool is_finished = worker_pool_run(pool, trials, job_count, error) &&
                             preconnected_run_execute(pool, trials, job_count, error);
    executor->cell.duration_s = job_count * (g_timer_elapsed(executor->timer, nullptr) - start_s);
    setrlimit(RLIMIT_RSS, &original);
    return is_finished;
}

static void print_progress(const RunExecutor *executor, guint run_count)
{
    g_autofree char *sizes = g_strjoinv(" ", executor->levels.levels->pdata[executor->cell.level]);
    if (!executor->command_line->config.run.quiet)
        diag_print("N=%d%s%s: %u run%s %s at %.1f s, with up to %s", executor->cell.node_count,
                   *sizes ? " " : "", sizes, run_count, run_count == 1 ? "" : "s",
                   executor->cell.has_failed ? "failed" : "finished",
                   g_timer_elapsed(executor->timer, nullptr),
                   units_format(executor->cell.peak_bytes, UNIT_BYTES).text);
}

static bool run_grid(RunExecutor *executor, const SweepGrid *grid, ProjectRuns *result,
                     GError **error)
{
    g_autoptr(GPtrArray) trials = g_ptr_array_new_with_free_func((GDestroyNotify)trial_free);
    for (guint i = 0; i < grid->points->len; i++)
        if (!((const GridPoint *)grid->points->pdata[i])->skip_reason)
            g_ptr_array_add(trials, trial_new(&executor->sweep_line, grid->points->pdata[i]));
    executor->plan.max_job_count = MIN(executor->plan.max_job_count, (int)trials->len);
    WorkerPool pool = { build_run_command, handle_run_finished, executor, sweep_command_run_child,
                        .progress_bar = progress_bar_new(true) };
    const int job_count = run_plan_get_job_count(&executor->plan, &executor->cell);
    const bool is_finished = run_within_memory(executor, &pool, trials, job_count, error);
    result->interrupt_signal = pool.interrupt_signal;
    if (is_finished) {
        collect_trials(executor, trials);
        print_progress(executor, trials->len);
    }
    return is_finished;
}

static bool parse_sweep_line(RunExecutor *executor, GError **error)
{
    g_auto(GStrv) arguments = build_sweep_arguments(executor);
    options_clear(&executor->sweep_line);
    return options_parse(usage_find_command("sweep"), arguments, &executor->sweep_line, error);
}

/* Returns true if `auto` makes every point of the current cell connectionless on `node_count`
 * nodes. The runs then take that wiring, which saves their preconnected runs. */
static bool resolves_to_connectionless(RunExecutor *executor, int node_count)
{
    g_autoptr(SweepGrid) grid =
        node_count > MAX_CONNECTED_CONTEXT_COUNT && parse_sweep_line(executor, nullptr)
            ? grid_build(&executor->sweep_line, sweep_command_resolve_point, nullptr)
            : nullptr;
    bool is_auto = grid;
    for (guint i = 0; grid && i < grid->points->len; i++) {
        const GridPoint *point = grid->points->pdata[i];
        is_auto &=
            point->skip_reason || result_has_string(point->resolved_config, "wiring", "auto");
    }
    return is_auto;
}

/* An invalid first cell is an error of the command line. A later one exceeds the platform. */
static bool run_cell(RunExecutor *executor, ProjectRuns *result, GError **error)
{
    if (!parse_sweep_line(executor, error))
        return false;
    g_free(result->sweep_command);
    result->sweep_command = options_format_command(&executor->sweep_line);
    const bool is_first = executor->plan.cells->len == 0;
    g_autoptr(SweepGrid) grid =
        grid_build(&executor->sweep_line, sweep_command_resolve_point, is_first ? error : nullptr);
    executor->cell.has_failed = !grid;
    if (grid ? !run_grid(executor, grid, result, error) : is_first)
        return false;
    g_array_append_val(executor->plan.cells, executor->cell);
    return true;
}

static bool prepare_plan(RunExecutor *executor, GError **error)
{
    const Config *config = &executor->command_line->config;
    g_autoptr(GArray) node_counts = projection_parse_node_counts(executor->command_line, error);
    executor->programs =
        node_counts ? launch_find_programs(executor->command_line->operands, error) : nullptr;
    if (!executor->programs || !size_levels_init(&executor->levels, executor->command_line, error))
        return false;
    const double budget_s =
        config->projection.budget_s ? config->projection.budget_s : DEFAULT_BUDGET_S;
    executor->deadline_s = DEADLINE_FRACTION * budget_s;
    executor->plan = (RunPlan){
        .level_scales = executor->levels.scales,
        .max_node_count = g_array_index(node_counts, int, node_counts->len - 1),
        .max_job_count =
            config->sweep.job_count ? config->sweep.job_count : worker_pool_get_core_count(),
        .budget_s = PLANNED_FRACTION * budget_s,
        .budget_bytes = config->projection.budget_bytes
                            ? (double)config->projection.budget_bytes
                            : DEFAULT_MEMORY_FRACTION * host_get_memory_limit().limit_bytes,
        .cells = g_array_new(false, false, sizeof(PlanCell)),
        .base_level = -1,
    };
    executor->cell.node_count = 1;
    executor->is_connectionless =
        resolves_to_connectionless(executor, g_array_index(node_counts, int, 0));
    shared_stdin_init();
    return true;
}

static json_t *select_fitted_runs(const RunExecutor *executor)
{
    json_t *runs = json_array();
    for (size_t i = 0; i < json_array_size(executor->entries); i++) {
        const json_t *entry = json_array_get(executor->entries, i);
        if (json_integer_value(json_array_get(entry, 0)) >=
            run_plan_get_first_fitted_level(&executor->plan))
            json_array_append(runs, json_array_get(entry, 1));
    }
    return runs;
}

bool project_runs_execute(const CommandLine *command_line, ProjectRuns *result, GError **error)
{
    g_auto(RunExecutor) executor = { .command_line = command_line,
                                     .timer = g_timer_new(),
                                     .entries = json_array(),
                                     .failures = json_object() };
    if (!prepare_plan(&executor, error))
        return false;
    while (run_plan_choose_cell(&executor.plan, g_timer_elapsed(executor.timer, nullptr),
                                &executor.cell))
        if (!run_cell(&executor, result, error))
            return false;
    result->runs = select_fitted_runs(&executor);
    terminal_report_print_failures(executor.failures);
    return json_array_size(result->runs) > 0 ||
           diag_fail(error, "no run succeeded%s%s", executor.start_error ? ": " : "",
                     executor.start_error ? executor.start_error : "");
}

void project_runs_clear(ProjectRuns *result)
{
    json_decref(result->runs);
    g_free(result->sweep_command);
}
