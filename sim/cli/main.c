/* The epsim command: runs the subcommand that argv[1] names. */
#include <hwloc.h>
#include <stdio.h>
#include <string.h>

#include "sim/base/diag.h"
#include "sim/base/output_file.h"
#include "sim/cli/calibrate_command.h"
#include "sim/cli/manual.h"
#include "sim/cli/memory_command.h"
#include "sim/cli/merge_command.h"
#include "sim/cli/mpiexec.h"
#include "sim/cli/platform_command.h"
#include "sim/cli/project/project_command.h"
#include "sim/cli/sweep_command.h"
#include "sim/cli/usage.h"
#include "sim/engine/fabric.h"
#include "sim/launch/single_run.h"

static int print_version(void)
{
    printf("epsim %s (SimGrid %s, hwloc %s)\n", EPSIM_VERSION, fabric_get_simgrid_version(),
           HWLOC_VERSION);
    return 0;
}

static int report_unknown_command(const char *command_name, GError **error)
{
    g_autoptr(GPtrArray) names = g_ptr_array_new_null_terminated(1, nullptr, true);
    for (const CommandUsage *usage = usage_table; usage->name; usage++)
        g_ptr_array_add(names, (char *)usage->name);
    const char *nearest =
        command_name[0] == '-'
            ? nullptr
            : diag_suggest_spelling(command_name, (const char *const *)names->pdata);
    if (nearest)
        diag_fail(error, "unknown command '%s'; did you mean '%s'?", command_name, nearest);
    else
        diag_fail(error,
                  "unknown command '%s'; a command such as 'run' comes first: see 'epsim --help'",
                  command_name);
    return EXIT_BAD_INPUT;
}

static int parse_and_run_command(const CommandUsage *usage, char **arguments, GError **error)
{
    g_auto(CommandLine) command_line = { 0 };
    if (!options_parse(usage, arguments, &command_line, error))
        return EXIT_BAD_INPUT;
    switch (usage->id) {
    case COMMAND_RUN:
        return epsim_execute_run(&command_line, error);
    case COMMAND_SWEEP:
        return sweep_command_execute(&command_line, error);
    case COMMAND_PROJECT:
        return project_command_execute(&command_line, error);
    case COMMAND_MEMORY:
        return memory_command_execute(&command_line, error);
    default:
        return merge_command_execute(&command_line, error);
    }
}

static int run_mpiexec(char **arguments, GError **error)
{
    g_auto(GStrv) run_arguments = mpiexec_translate_arguments(arguments, error);
    return run_arguments ? parse_and_run_command(usage_find_command("run"), run_arguments, error)
                         : EXIT_BAD_INPUT;
}

/* argv[0] is the command's name. */
static int dispatch_command(int argc, char **argv, GError **error)
{
    if (argc == 0) {
        diag_fail(error, "no command given; see 'epsim --help'");
        return EXIT_BAD_INPUT;
    }
    if (strcmp(argv[0], "--version") == 0)
        return print_version();
    if (strcmp(argv[0], "--write-manual") == 0 && argc == 2) /* used by the build */
        return manual_write_files(argv[1], error) ? 0 : EXIT_BAD_INPUT;
    if (strcmp(argv[0], "--mpiexec") == 0) /* used by the mpiexec script */
        return run_mpiexec(argv + 1, error);
    if (g_strv_contains((const char *const[]){ "--help", "-h", "help", nullptr }, argv[0])) {
        if (argc > 1 && usage_find_command(argv[1]))
            return dispatch_command(2, (char *[]){ argv[1], "--help", nullptr }, error);
        usage_print_help();
        return 0;
    }
    if (strcmp(argv[0], "platform") == 0)
        return platform_command_execute(argv, error) ? 0 : EXIT_BAD_INPUT;
    if (strcmp(argv[0], "calibrate") == 0)
        return calibrate_command_execute(argv, error) ? 0 : EXIT_BAD_INPUT;
    const CommandUsage *usage = usage_find_command(argv[0]);
    return usage ? parse_and_run_command(usage, argv + 1, error)
                 : report_unknown_command(argv[0], error);
}

/* GLib's default handler would convert the help text to the character set of the C locale, in which
 * a simulated program must start. */
static void print_unconverted(const char *text)
{
    fputs(text, stdout);
}

int main(int argc, char **argv)
{
    output_file_reserve_standard_descriptors();
    g_set_print_handler(print_unconverted);
    g_autoptr(GError) error = nullptr;
    int exit_status = dispatch_command(argc - 1, argv + 1, &error);
    if (!error && (fflush(stdout) != 0 || ferror(stdout))) {
        diag_fail(&error, "cannot write to standard output");
        exit_status = EXIT_BAD_INPUT;
    }
    if (error)
        diag_print("%s", g_strdelimit(error->message, "\r\n", ' '));
    return exit_status;
}
