#include "sim/cli/sweep_command.h"

#include <signal.h>
#include <string.h>
#include <sys/prctl.h>
#include <unistd.h>

#include "models/scaling/terms.h"
#include "sim/base/diag.h"
#include "sim/cli/usage.h"
#include "sim/config/option_value.h"
#include "sim/launch/launch.h"
#include "sim/launch/outputs.h"
#include "sim/launch/point_inputs.h"
#include "sim/launch/single_run.h"
#include "sim/placement/allocation.h"
#include "sim/replay/recording_options.h"
#include "sim/report/html_report.h"
#include "sim/report/terminal_report.h"
#include "sim/report/verdict.h"
#include "sim/results/format.h"
#include "sim/results/label.h"
#include "sim/results/record.h"
#include "sim/sweep/fingerprint.h"
#include "sim/sweep/replay_policy.h"
#include "sim/sweep/sweep_scheduler.h"
#include "sim/sweep/workers/shared_stdin.h"

typedef struct {
    const CommandLine *command_line;
    int shard_index, shard_count; /* a point belongs to the shard (point index % `shard_count`) */
    GRegex *pattern;
    GStrv programs;
    SweepGrid *grid;
    CommandOutputs outputs;
    SweepScheduler scheduler;
} SweepCommand;

static void clear_sweep(SweepCommand *sweep)
{
    g_clear_pointer(&sweep->scheduler.trials, g_ptr_array_unref);
    g_clear_pointer(&sweep->grid, grid_free);
    g_clear_pointer(&sweep->pattern, g_regex_unref);
    g_clear_pointer(&sweep->scheduler.runner.findings, g_hash_table_unref);
    g_strfreev(sweep->programs);
    g_strfreev(sweep->scheduler.input_files);
    outputs_clear(&sweep->outputs);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(SweepCommand, clear_sweep)

/* Job arrays are indexed from 0 or from 1, so shard N of N is shard 0. */
static bool parse_shard(SweepCommand *sweep, const char *text, GError **error)
{
    g_auto(GStrv) tokens = g_strsplit(text ? text : "1/1", "/", 2);
    guint64 shard_index = 0, shard_count = 0;
    if (!tokens[1] ||
        !g_ascii_string_to_unsigned(tokens[1], 10, 1, MAX_SWEEP_POINTS, &shard_count, nullptr) ||
        !g_ascii_string_to_unsigned(tokens[0], 10, 0, shard_count, &shard_index, nullptr))
        return diag_fail(error, "--shard: '%s' is not I/N with I from 1 to N, as in 2/8", text);
    sweep->shard_index = (int)(shard_index % shard_count);
    sweep->shard_count = (int)shard_count;
    return true;
}

static bool compile_metric_pattern(SweepCommand *sweep, const SweepConfig *config, GError **error)
{
    if (!!config->lowest_pattern + !!config->highest_pattern +
            options_is_given(sweep->command_line, "rank-by") >
        1)
        return diag_fail(error, "specify only one of --rank-by, --lowest and --highest");
    const char *text = config->lowest_pattern ? config->lowest_pattern : config->highest_pattern;
    if (text)
        sweep->pattern = g_regex_new(text, G_REGEX_RAW | G_REGEX_MULTILINE, 0, error);
    return !text || sweep->pattern;
}

static bool check_launcher(const char *launcher, GError **error)
{
    g_auto(GStrv) launcher_argv = nullptr;
    if (!launcher)
        return true;
    if (!g_shell_parse_argv(launcher, nullptr, &launcher_argv, nullptr))
        return diag_fail(error, "--launcher: '%s' is blank or has an unmatched quote", launcher);
    g_autofree char *executable_path = g_find_program_in_path(launcher_argv[0]);
    return executable_path ||
           diag_fail(error, "--launcher: command '%s' not found", launcher_argv[0]);
}

json_t *sweep_command_resolve_point(const CommandLine *command_line, const GridPoint *point,
                                    GError **reason)
{
    Config config = point->config;
    if (!launch_parse_programs(command_line->operands, &config.run, reason))
        return nullptr;
    g_autoptr(Allocation) allocation = allocation_resolve(point->platform, &config.run, reason);
    const bool is_feasible = allocation && point_inputs_check(&config.run, reason);
    launch_clear_programs(&config.run);
    if (!is_feasible)
        return nullptr;
    config.run.wiring = allocation->params->mpi.wiring;
    return record_config(&config, COMMAND_RUN);
}

static void exec_command(char **argv)
{
    execvp(argv[0], argv);
    perror(argv[0]);
    _exit(EXIT_FAILURE);
}

/* Does not exec, because loading SimGrid's libraries again would take longer than a small run. */
void sweep_command_run_child(char **argv)
{
    GError *error = nullptr;
    CommandLine command_line;
    const int exit_status =
        options_parse(usage_find_command("run"), argv + 2, &command_line, &error)
            ? epsim_execute_run(&command_line, &error)
            : EXIT_BAD_INPUT;
    if (error)
        diag_print("%s", error->message);
    fflush(nullptr);
    _exit(exit_status);
}

static bool is_projectable(const CommandLine *command_line, const SweepGrid *grid)
{
    g_autoptr(GHashTable) node_counts = g_hash_table_new(nullptr, nullptr);
    for (guint i = 0; i < grid->points->len; i++) {
        const GridPoint *point = grid->points->pdata[i];
        if (!point->skip_reason)
            g_hash_table_add(node_counts, GINT_TO_POINTER((int)result_get_number(
                                              point->resolved_config, "nodes")));
    }
    return options_is_given(command_line, "json") &&
           g_hash_table_size(node_counts) >= SCALING_MIN_VALUE_COUNT;
}

static bool prepare_sweep(SweepCommand *sweep, GError **error)
{
    const CommandLine *command_line = sweep->command_line;
    const SweepConfig *config = &command_line->config.sweep;
    if (!parse_shard(sweep, config->shard, error) ||
        !compile_metric_pattern(sweep, config, error) || !check_launcher(config->launcher, error) ||
        !(sweep->programs = launch_find_programs(command_line->operands, error)) ||
        !(sweep->grid = grid_build(command_line, sweep_command_resolve_point, error)) ||
        !outputs_open(command_line, &sweep->outputs, error))
        return false;

    sweep->scheduler = (SweepScheduler){
        .config = config,
        .ranking = { .higher_is_better = config->highest_pattern,
                     .is_noisy = command_line->config.run.compute == COMPUTE_MEASURED },
        .is_projectable = is_projectable(command_line, sweep->grid),
        .trials = g_ptr_array_new_with_free_func((GDestroyNotify)trial_free),
        .pool = { .child_main = config->launcher ? exec_command : sweep_command_run_child,
                  .pattern = sweep->pattern,
                  .progress_bar = progress_bar_new(command_line->config.run.quiet) },
    };
    for (guint i = sweep->shard_index; i < sweep->grid->points->len; i += sweep->shard_count)
        g_ptr_array_add(sweep->scheduler.trials,
                        trial_new(command_line, sweep->grid->points->pdata[i]));
    shared_stdin_init();
    return true;
}

static GStrv list_input_files(const SweepCommand *sweep)
{
    g_auto(GStrv) inputs =
        fingerprint_list_inputs(sweep->programs, sweep->command_line, sweep->grid);
    g_auto(GStrv) templates = point_inputs_list_templates(&sweep->command_line->config.run);
    g_autoptr(GStrvBuilder) paths = g_strv_builder_new();
    g_strv_builder_addv(paths, (const char **)inputs);
    g_strv_builder_addv(paths, (const char **)templates);
    return g_strv_builder_end(paths);
}

static void resume_from_journal(SweepCommand *sweep)
{
    const CommandLine *command_line = sweep->command_line;
    g_autofree char *command = options_format_command(command_line);
    g_autofree char *identity =
        g_strdup_printf("%s %d/%d", command, sweep->shard_index, sweep->shard_count);
    sweep->scheduler.input_files = list_input_files(sweep);
    g_auto(GStrv) argument_files = fingerprint_list_argument_files(command_line);
    sweep->scheduler.journal =
        journal_open(identity, argument_files, command_line->config.sweep.fresh);

    const json_t *previous_results = journal_get_previous_results(sweep->scheduler.journal);
    for (size_t i = 0; i < json_array_size(previous_results); i++) {
        json_t *run = json_array_get(previous_results, i);
        const guint trial_index = (guint)result_get_number(run, "index") / sweep->shard_count;
        if (trial_index < sweep->scheduler.trials->len)
            json_array_append(((SweepTrial *)sweep->scheduler.trials->pdata[trial_index])->runs,
                              run);
    }
    if (json_array_size(previous_results) > 0)
        diag_print("resuming after %zu finished runs; --fresh discards them",
                   json_array_size(previous_results));
}

static json_t *describe_ranking(const SweepCommand *sweep)
{
    static const char *const time_descriptions[] = {
        [RANK_BY_TIME] = "time less MPI initialization",
        [RANK_BY_TOTAL] = "time with start-up",
        [RANK_BY_REGION] = "time in the MPI_Pcontrol region",
    };
    g_autofree char *description =
        sweep->pattern
            ? g_strdup_printf("the figure printed at '%s'", g_regex_get_pattern(sweep->pattern))
            : g_strdup(time_descriptions[sweep->command_line->config.sweep.rank_by]);
    const RankingCriteria ranking = sweep->scheduler.ranking;
    return json_pack("{so ss ss sb sb}", "by", json_create_string(description), "unit",
                     sweep->pattern ? "" : "s", "better",
                     ranking.higher_is_better ? "higher" : "lower", "noisy", ranking.is_noisy,
                     "equal_work",
                     !sweep->pattern && !sweep->command_line->config.sweep.allows_unequal_work);
}

static json_t *build_notes(const SweepCommand *sweep, const json_t *document)
{
    json_t *notes = json_array();
    json_array_append_new(notes, json_sprintf("Ranked by %s. %s",
                                              result_get_string(document, "ranking.by"),
                                              sweep->scheduler.ranking.is_noisy
                                                  ? "Each score is the median of a point's runs."
                                                  : "Computation is not counted."));
    const json_t *first_point = json_array_get(json_object_get(document, "points"), 0);
    if (sweep->scheduler.ranking.is_noisy &&
        json_is_number(result_get_value(first_point, "config.memory_bound")) &&
        !label_has_axis(sweep->grid->axes, "memory_bound"))
        json_array_append_new(
            notes, json_sprintf("Computation is " FORMAT_MEMORY_BOUND ".",
                                100 * result_get_number(first_point, "config.memory_bound")));
    if (sweep->pattern || sweep->command_line->config.sweep.rank_by == RANK_BY_TOTAL)
        json_array_append_new(
            notes,
            json_string(
                "Time fractions and differences refer to the whole run, excluding start-up."));
    g_autofree char *replay_note = replay_policy_format_note(json_object_get(document, "points"));
    if (replay_note)
        json_array_append_new(notes, json_string(replay_note));
    if (sweep->scheduler.serial_reason)
        json_array_append_new(
            notes, json_sprintf("Concurrent runs %s, so the results are from serial runs.",
                                sweep->scheduler.serial_reason));
    return notes;
}

static json_t *build_document(const SweepCommand *sweep, bool is_finished)
{
    json_t *document = record_document(sweep->command_line, sweep->grid->axes);
    json_object_set_new(document, "points", sweep_scheduler_get_results(&sweep->scheduler));
    for (guint i = 0; i < sweep->scheduler.trials->len; i++) {
        const SweepTrial *trial = sweep->scheduler.trials->pdata[i];
        if (trial->start_error)
            json_array_append_new(json_object_get(document, "skipped"),
                                  grid_create_skipped_entry(trial->point, trial->start_error));
    }
    json_object_set_new(document, "program", json_create_string(sweep->command_line->operands[0]));
    g_autofree char *program_sha256 = fingerprint_compute_sha256(sweep->programs[0]);
    json_object_set_new(document, "program_sha256", json_string(program_sha256));
    if (sweep->shard_count > 1)
        json_object_set_new(document, "input_sha256",
                            fingerprint_hash_inputs(json_object_get(document, "points")));
    json_object_set_new(document, "planned", json_integer(sweep->grid->points->len));
    json_object_set_new(document, "complete", json_boolean(is_finished && sweep->shard_count == 1));
    json_object_set_new(document, "ranking", describe_ranking(sweep));
    json_object_set_new(document, "notes", build_notes(sweep, document));
    verdict_add_to_document(document);
    return document;
}

/* If no point could start, the program or an option is invalid: returns the first start error.
 * Otherwise returns nullptr. */
static const char *get_common_start_error(const SweepCommand *sweep)
{
    const char *start_error = nullptr;
    for (guint i = 0; i < sweep->scheduler.trials->len; i++) {
        const SweepTrial *trial = sweep->scheduler.trials->pdata[i];
        if (!trial->start_error)
            return nullptr;
        if (!start_error && !trial->point->skip_reason)
            start_error = trial->start_error;
    }
    return start_error;
}

static void prepare_tracing_run([[maybe_unused]] void *data)
{
    prctl(PR_SET_PDEATHSIG, SIGTERM);
    shared_stdin_attach();
}

/* Uses a separate run, because tracing would add host time to the measured runs. */
static bool trace_best_point(const SweepCommand *sweep, const json_t *document, GError **error)
{
    const RunConfig *config = &sweep->command_line->config.run;
    g_autoptr(GPtrArray) order =
        ranking_sort_points(sweep->scheduler.ranking, json_object_get(document, "points"));
    if ((!config->trace_path && !config->perfetto_path && !config->otf2_directory) ||
        order->len == 0)
        return true;

    const guint trial_index =
        (guint)result_get_number(order->pdata[0], "index") / sweep->shard_count;
    const SweepTrial *trial = sweep->scheduler.trials->pdata[trial_index];
    g_auto(GStrv) argv = trial_build_argv(trial, (TrialRunMode){ .is_traced = true });
    const bool to_stdout =
        !g_strcmp0(config->trace_path, "-") || !g_strcmp0(config->perfetto_path, "-");
    const GSpawnFlags flags = G_SPAWN_SEARCH_PATH | G_SPAWN_CHILD_INHERITS_STDIN |
                              (to_stdout ? 0 : G_SPAWN_STDOUT_TO_DEV_NULL);
    int wait_status = 0;
    if (!g_spawn_sync(nullptr, argv, nullptr, flags, prepare_tracing_run, nullptr, nullptr, nullptr,
                      &wait_status, error))
        return false;
    if (wait_status == 0 && !config->quiet)
        diag_print("the trace is of %s", trial->point->label);
    return wait_status == 0 ||
           diag_fail(error, "the run that traces %s failed", trial->point->label);
}

static int report_results(SweepCommand *sweep, bool is_finished, GError **error)
{
    const int signal_number = sweep->scheduler.pool.interrupt_signal;
    g_autoptr(json_t) document = build_document(sweep, is_finished);
    if (signal_number)
        diag_print("interrupted; the same command resumes the sweep");
    if (signal_number && json_array_size(json_object_get(document, "points")) == 0)
        return EXIT_SIGNAL_BASE + signal_number;

    const int exit_status = terminal_report_print_failures(document);
    if (!sweep->command_line->config.run.quiet) {
        terminal_report_print_warnings(document);
        terminal_report_print(document, outputs_get_table_stream(sweep->command_line));
    }
    if (!html_report_commit_outputs(&sweep->outputs, document, error) ||
        (is_finished && !trace_best_point(sweep, document, error)))
        return EXIT_BAD_INPUT;
    return signal_number ? EXIT_SIGNAL_BASE + signal_number : exit_status;
}

int sweep_command_execute(CommandLine *command_line, GError **error)
{
    g_auto(SweepCommand) sweep = { .command_line = command_line };
    if (!recording_adopt_options(command_line, error) || !prepare_sweep(&sweep, error))
        return EXIT_BAD_INPUT;
    resume_from_journal(&sweep);
    const bool is_finished = sweep_scheduler_run(&sweep.scheduler, error);
    if (is_finished && get_common_start_error(&sweep))
        diag_fail(error, "%s", get_common_start_error(&sweep));
    signal(SIGPIPE, SIG_IGN); /* write the output files even if a reader such as head has exited */
    const int exit_status = *error ? EXIT_BAD_INPUT : report_results(&sweep, is_finished, error);
    journal_close(sweep.scheduler.journal, is_finished && !*error);
    return exit_status;
}
