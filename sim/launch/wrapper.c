#include "sim/launch/wrapper.h"

#include <glib/gstdio.h>
#include <signal.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>

#include "sim/base/diag.h"
#include "sim/results/record.h"
#include "sim/runtime/libc/file_observer.h"

static const char options_variable[] = "EPSIM_WRAPPER_OPTIONS";

char *wrapper_find_script(const char *program)
{
    g_autofree char *path = g_file_test(program, G_FILE_TEST_IS_REGULAR)
                                ? g_canonicalize_filename(program, nullptr)
                                : g_find_program_in_path(program);
    FILE *stream = path ? fopen(path, "re") : nullptr;
    if (!stream)
        return nullptr;
    char magic[2];
    const bool is_script = fread(magic, sizeof magic, 1, stream) && !memcmp(magic, "#!", 2);
    fclose(stream);
    return is_script ? g_steal_pointer(&path) : nullptr;
}

/* The script may change the directory, so paths become absolute. */
static void append_inner_option(GArray *inner, OptionOccurrence use)
{
    static const char *const outer_names[] = { "env", "template", "json", "csv", nullptr };
    const bool is_path =
        (use.option->kind == OPTION_OUTPUT && strcmp(use.text, "-") != 0) ||
        (use.option->kind == OPTION_INPUT && g_file_test(use.text, G_FILE_TEST_EXISTS));
    g_autofree char *path = is_path ? g_canonicalize_filename(use.text, nullptr) : nullptr;
    if (path)
        use.text = g_intern_string(path);
    if (!g_strv_contains(outer_names, use.option->name))
        g_array_append_val(inner, use);
}

static void export_count(const char *name, int count)
{
    g_autofree char *text = g_strdup_printf("%d", count);
    g_setenv(name, text, true);
}

static void export_options(const CommandLine *command_line, const char *result_path)
{
    const RunConfig *config = &command_line->config.run;
    g_autoptr(GArray) inner = g_array_new(false, false, sizeof(OptionOccurrence));
    for (guint i = 0; i < command_line->occurrences->len; i++)
        append_inner_option(inner, g_array_index(command_line->occurrences, OptionOccurrence, i));
    g_autofree char *thread_count = g_strdup_printf("%d", config->thread_count);
    g_autoptr(GStrvBuilder) arguments = g_strv_builder_new();
    options_append_arguments(inner, ~0U, arguments);
    g_strv_builder_add_many(arguments, "--quiet", "-t", thread_count, "--json", result_path,
                            nullptr);
    g_autofree char *text = options_join_quoted(arguments);
    g_setenv(options_variable, text, true);
    export_count("EPSIM_NODES", config->node_count);
    export_count("EPSIM_PPN", config->ppn);
    export_count("EPSIM_PROCS", config->process_count);
    export_count("EPSIM_THREADS", config->thread_count);
}

static void terminate_with_parent([[maybe_unused]] void *data)
{
    prctl(PR_SET_PDEATHSIG, SIGTERM);
}

typedef struct {
    GStrv argv;
    bool has_started;
    int wait_status;
    GError **error;
} ScriptCall;

static void spawn_script(void *data)
{
    ScriptCall *call = data;
    call->has_started = g_spawn_sync(nullptr, call->argv, nullptr, G_SPAWN_CHILD_INHERITS_STDIN,
                                     terminate_with_parent, nullptr, nullptr, nullptr,
                                     &call->wait_status, call->error);
}

static void detach_and_terminate(int signal_number)
{
    file_observer_detach();
    raise(signal_number);
}

/* After an interruption, the script's traps and the simulation still need to use files. */
static void observe_script(ScriptCall *call)
{
    static const int signal_numbers[] = { SIGHUP, SIGINT, SIGTERM };
    struct sigaction action = { .sa_handler = detach_and_terminate, .sa_flags = SA_RESETHAND };
    struct sigaction old_actions[G_N_ELEMENTS(signal_numbers)];
    sigfillset(&action.sa_mask);
    for (size_t i = 0; i < G_N_ELEMENTS(signal_numbers); i++)
        if (sigaction(signal_numbers[i], nullptr, &old_actions[i]) == 0 &&
            old_actions[i].sa_handler == SIG_DFL)
            sigaction(signal_numbers[i], &action, nullptr);
    file_observer_call(spawn_script, call, (ObservationPolicy){ 0 });
    for (size_t i = 0; i < G_N_ELEMENTS(signal_numbers); i++)
        sigaction(signal_numbers[i], &old_actions[i], nullptr);
    file_observer_detach();
}

static bool execute_script(const RunConfig *config, int *exit_status, GError **error)
{
    g_auto(GStrv) argv = g_strdupv(config->apps[0].argv);
    g_free(argv[0]);
    argv[0] = wrapper_find_script(config->apps[0].argv[0]);
    ScriptCall call = { .argv = argv, .error = error };
    if (config->json_path)
        observe_script(&call);
    else
        spawn_script(&call);
    *exit_status = WIFEXITED(call.wait_status) ? WEXITSTATUS(call.wait_status)
                                               : EXIT_SIGNAL_BASE + WTERMSIG(call.wait_status);
    return call.has_started;
}

/* The script's observer has seen the simulation's files too, but ignores the operating system's. It
 * alone knows whether the script later created a file that the program found missing. */
static void add_script_inputs(json_t *result)
{
    g_autoptr(json_t) program_inputs = json_incref(json_object_get(result, "inputs"));
    record_input_files(result);
    const char *path;
    json_t *stamp;
    json_object_foreach(program_inputs, path, stamp)
    {
        if (g_strcmp0(json_string_value(stamp), "none") != 0)
            json_object_set(json_object_get(result, "inputs"), path, stamp);
    }
}

static json_t *load_inner_result(const RunConfig *config, const char *path, int exit_status,
                                 GError **error)
{
    if (!g_file_test(path, G_FILE_TEST_EXISTS)) {
        diag_fail(error,
                  "the script %s exited with status %d without a simulation; it must start one "
                  "program built with epsim-cc",
                  config->apps[0].argv[0], exit_status);
        return nullptr;
    }
    json_t *result = result_load_file(path, error);
    if (result_is_ok(result) && exit_status != 0 && exit_status != config->success_status)
        json_object_update_new(
            result, json_pack("{ss si}", "status", "failed", "exit_status", exit_status));
    return result;
}

json_t *wrapper_run_script(const CommandLine *command_line, GError **error)
{
    const RunConfig *config = &command_line->config.run;
    if (config->app_count > 1) {
        diag_fail(error, "the script %s cannot be joined with ':'; join the programs in the script",
                  config->apps[0].argv[0]);
        return nullptr;
    }
    g_autofree char *directory = g_dir_make_tmp("epsim-XXXXXX", error);
    if (!directory)
        return nullptr;
    g_autofree char *result_path = g_build_filename(directory, "result.json", nullptr);
    export_options(command_line, result_path);
    int exit_status;
    json_t *result = execute_script(config, &exit_status, error)
                         ? load_inner_result(config, result_path, exit_status, error)
                         : nullptr;
    if (result)
        add_script_inputs(result);
    g_remove(result_path);
    g_rmdir(directory);
    return result;
}

static GStrv build_inner_arguments(const CommandLine *command_line, char *const *outer_options)
{
    g_autoptr(GStrvBuilder) arguments = g_strv_builder_new();
    g_strv_builder_addv(arguments, (const char **)outer_options);
    for (char **pair = command_line->config.run.environment; pair && *pair; pair++)
        g_strv_builder_add_many(arguments, "--env", *pair, nullptr);
    options_append_operands(command_line, arguments);
    return g_strv_builder_end(arguments);
}

bool wrapper_adopt_options(CommandLine *command_line, GError **error)
{
    g_auto(GStrv) outer_options = nullptr;
    if (!g_getenv(options_variable))
        return true;
    if (!g_shell_parse_argv(g_getenv(options_variable), nullptr, &outer_options, error))
        return false;
    g_unsetenv(options_variable);
    g_autofree char *process_count = g_strdup_printf("%d", command_line->config.run.process_count);
    /* A program that is executed directly passes -n 1. */
    if (command_line->config.run.process_count > 1 &&
        g_strcmp0(process_count, g_getenv("EPSIM_PROCS")))
        return diag_fail(error, "the script starts %s processes, not $EPSIM_PROCS = %s",
                         process_count, g_getenv("EPSIM_PROCS"));

    const CommandUsage *usage = command_line->usage;
    g_auto(GStrv) arguments = build_inner_arguments(command_line, outer_options);
    options_clear(command_line);
    if (!options_parse(usage, arguments, command_line, error))
        return false;
    const char *result_path = command_line->config.run.json_path;
    return !result_path || !g_file_test(result_path, G_FILE_TEST_EXISTS) ||
           diag_fail(error, "the script starts a second simulation; it must start only one");
}
