#include "sim/cli/memory_command.h"

#include "sim/base/diag.h"
#include "sim/launch/outputs.h"
#include "sim/project/baseline_runs.h"
#include "sim/project/memory_projection.h"
#include "sim/report/html_report.h"
#include "sim/report/terminal_report.h"

int memory_command_execute(CommandLine *command_line, GError **error)
{
    const char *from_path = command_line->config.projection.from_path;
    g_autoptr(json_t) source = nullptr;
    if (command_line->operands[0])
        diag_fail(error,
                  "'epsim memory' takes no program, but got '%s'; run the program with --json and "
                  "pass the file to --from",
                  command_line->operands[0]);
    else if (from_path)
        source = result_load_file(from_path, error);
    else if (options_is_given(command_line, "param"))
        diag_fail(error, "--param needs runs that vary it; pass their results to --from");
    g_autoptr(json_t) runs = source ? baseline_runs_extract(source, from_path, error) : nullptr;
    if (runs)
        baseline_runs_apply_defaults(runs, command_line);

    g_auto(CommandOutputs) outputs = { 0 };
    g_autoptr(SweepGrid) grid =
        *error ? nullptr : grid_build(command_line, memory_projection_resolve_point, error);
    if (!grid || !outputs_open(command_line, &outputs, error))
        return EXIT_BAD_INPUT;
    g_autoptr(json_t) document = memory_projection_build_document(command_line, grid, runs, error);
    if (!document)
        return EXIT_BAD_INPUT;
    if (!command_line->config.run.quiet)
        terminal_report_print(document, outputs_get_table_stream(command_line));
    return html_report_commit_outputs(&outputs, document, error) ? 0 : EXIT_BAD_INPUT;
}
