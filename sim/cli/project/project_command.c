#include "sim/cli/project/project_command.h"

#include "sim/base/diag.h"
#include "sim/cli/project/project_runs.h"
#include "sim/config/option_value.h"
#include "sim/launch/outputs.h"
#include "sim/project/baseline_runs.h"
#include "sim/project/growth/memory_growth.h"
#include "sim/project/projection.h"
#include "sim/report/html_report.h"
#include "sim/report/terminal_report.h"

/* With --from, the runs are over, so only the targets and the outputs can be chosen. */
static bool check_options(const CommandLine *command_line, GError **error)
{
    static const char *const target_options[] = { "from", "nodes",  "param", "json",
                                                  "csv",  "report", "quiet", "allow-unequal-work",
                                                  nullptr };
    const bool has_file = command_line->config.projection.from_path;
    if (has_file == !!command_line->operands[0])
        return diag_fail(error, "specify either a program, or the results of a sweep with --from");
    if (options_is_given(command_line, "procs"))
        return diag_fail(error, "the target is a node count; specify -N with --ppn or --split");
    for (guint i = 0; has_file && i < command_line->occurrences->len; i++) {
        const Option *option = g_array_index(command_line->occurrences, OptionOccurrence, i).option;
        if (!g_strv_contains(target_options, option->name))
            return diag_fail(error, "--%s does not apply with --from; pass it to the sweep",
                             option->name);
    }
    return true;
}

static json_t *project_file(const CommandLine *command_line, GError **error)
{
    g_autoptr(json_t) source = result_load_file(command_line->config.projection.from_path, error);
    g_autoptr(json_t) runs =
        source ? baseline_runs_extract(source, command_line->config.projection.from_path, error)
               : nullptr;
    const char *command_key =
        json_object_get(source, "sweep_command") ? "sweep_command" : "command";
    json_t *document = runs ? projection_build_document(
                                  command_line, runs, result_get_string(source, command_key), error)
                            : nullptr;
    if (document && json_object_get(source, "program"))
        json_object_set(document, "program", json_object_get(source, "program"));
    return document;
}

/* The document keeps the runs, so that --from can project them to other targets. */
static json_t *project_program(const CommandLine *command_line, int *exit_status, GError **error)
{
    g_auto(ProjectRuns) result = { 0 };
    g_autoptr(json_t) runs = project_runs_execute(command_line, &result, error)
                                 ? memory_growth_prepare_runs(result.runs)
                                 : nullptr;
    json_t *document =
        runs ? projection_build_document(command_line, runs, result.sweep_command, error) : nullptr;
    if (document)
        json_object_update_new(
            document, json_pack("{so so sO}", "program",
                                json_create_string(command_line->operands[0]), "sweep_command",
                                json_create_string(result.sweep_command), "runs", result.runs));
    if (result.interrupt_signal)
        *exit_status = EXIT_SIGNAL_BASE + result.interrupt_signal;
    return document;
}

int project_command_execute(CommandLine *command_line, GError **error)
{
    g_auto(CommandOutputs) outputs = { 0 };
    int failure_status = EXIT_BAD_INPUT;
    if (!check_options(command_line, error) || !outputs_open(command_line, &outputs, error))
        return failure_status;
    g_autoptr(json_t) document = command_line->operands[0]
                                     ? project_program(command_line, &failure_status, error)
                                     : project_file(command_line, error);
    if (!document)
        return failure_status;
    if (!command_line->config.run.quiet)
        terminal_report_print(document, outputs_get_table_stream(command_line));
    return html_report_commit_outputs(&outputs, document, error) ? 0 : EXIT_BAD_INPUT;
}
