#include "sim/launch/single_run.h"

#include <errno.h>
#include <signal.h>
#include <sys/resource.h>
#include <sys/sysinfo.h>
#include <unistd.h>

#include "sim/api/libc/paths/node_scratch.h"
#include "sim/base/diag.h"
#include "sim/config/option_value.h"
#include "sim/launch/launch.h"
#include "sim/launch/outputs.h"
#include "sim/launch/point_inputs.h"
#include "sim/launch/scaling_record.h"
#include "sim/launch/summary.h"
#include "sim/launch/wrapper.h"
#include "sim/loader/loader.h"
#include "sim/mpi/coll/executor.h"
#include "sim/mpi/init/psets.h"
#include "sim/placement/allocation.h"
#include "sim/platform/platform.h"
#include "sim/replay/recorder.h"
#include "sim/replay/recording_options.h"
#include "sim/replay/replayer.h"
#include "sim/results/profile/profile_record.h"
#include "sim/results/record.h"
#include "sim/runtime/failure/host_limits.h"
#include "sim/runtime/libc/file_observer.h"
#include "sim/runtime/libc/streams.h"
#include "sim/runtime/profile/profiler.h"

/* The stack of a main thread under `ulimit -s unlimited`, and the address space for all of them. */
static constexpr size_t UNLIMITED_STACK_BYTES = 1UL << 30;
static constexpr size_t TOTAL_STACK_BYTES = 1UL << 45;

/* As under a real launcher, the main threads inherit the shell's stack limit. */
static size_t get_default_stack_bytes(const RunConfig *config)
{
    struct rlimit stack, address_space;
    getrlimit(RLIMIT_STACK, &stack);
    getrlimit(RLIMIT_AS, &address_space);
    const size_t available_bytes =
        MIN(TOTAL_STACK_BYTES, address_space.rlim_cur / 4) / config->process_count;
    const size_t limit_bytes =
        stack.rlim_cur == RLIM_INFINITY ? UNLIMITED_STACK_BYTES : stack.rlim_cur;
    /* Linux refuses a single mapping that is larger than the host's memory. */
    const size_t max_mapping_bytes = (size_t)get_phys_pages() * getpagesize() / 2;
    return MAX(config->thread_stack_bytes,
               MIN(limit_bytes, MIN(available_bytes, max_mapping_bytes)));
}

static void resolve_stack_sizes(RunConfig *config)
{
    config->thread_stack_bytes = config->stack_bytes ?: 8 << 20;
    if (!config->stack_bytes)
        config->stack_bytes = get_default_stack_bytes(config);
}

static bool has_symbol_prefix(const Program *program, const char *prefix)
{
    for (int i = 0; i < program->startup_module_count; i++) {
        const ElfObject *object = program->modules[i].object;
        for (size_t k = 0; object->is_wrapper_built && k < object->symbol_count; k++)
            if (g_str_has_prefix(elf_object_get_symbol_name(object, &object->symbols[k]), prefix))
                return true;
    }
    return false;
}

/* Refuses a run whose threads the host cannot hold, before it takes minutes to create them. The
 * thread count applies to every OpenMP program, but to others only if the user has given it. */
static bool check_thread_count(const CommandLine *command_line, GError **error)
{
    const RunConfig *config = &command_line->config.run;
    if (config->thread_count == 1 || config->app_count > 1 ||
        host_limits_check_teams(config, nullptr))
        return true;
    const Program *program = loader_open_program(config->apps[0].argv[0], ".", nullptr);
    const bool starts_threads =
        program && (has_symbol_prefix(program, "GOMP_parallel") ||
                    (options_is_given(command_line, "threads") &&
                     (has_symbol_prefix(program, "pthread_create") ||
                      has_symbol_prefix(program, "thrd_create") ||
                      has_symbol_prefix(program, "_ZNSt6thread15_M_start_thread"))));
    return !starts_threads || host_limits_check_teams(config, error);
}

static void ignore_signal([[maybe_unused]] int signal_number)
{
}

/* Lets the run continue when a reader such as head exits. Unlike SIG_IGN, a handler is not
 * inherited by the program's subprocesses. */
static void survive_broken_pipe(void)
{
    signal(SIGPIPE, ignore_signal);
}

/* Returns the exit status for output of the program that could not be written, or 0. */
static int report_lost_output(void)
{
    int exit_status = 0;
    for (int fd = STDOUT_FILENO; fd <= STDERR_FILENO; fd++) {
        const int error_number = streams_get_host_error(fd);
        if (error_number == EPIPE) {
            exit_status = exit_status ?: EXIT_SIGNAL_BASE + SIGPIPE;
        } else if (error_number) {
            diag_print("cannot write the program's standard %s: %s",
                       fd == STDOUT_FILENO ? "output" : "error", g_strerror(error_number));
            exit_status = EXIT_BAD_INPUT;
        }
    }
    return exit_status;
}

/* Returns a shallow copy of `result` with the "version", and the "command" that reproduces the
 * run's page. The command writes no other file. */
static json_t *add_page_provenance(const CommandLine *command_line, json_t *result)
{
    g_autoptr(GArray) occurrences = g_array_copy(command_line->occurrences);
    for (guint i = occurrences->len; i-- > 0;)
        if (g_array_index(occurrences, OptionOccurrence, i).option->kind == OPTION_OUTPUT)
            g_array_remove_index(occurrences, i);
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    g_strv_builder_add_many(builder, "epsim", "run", "--report", "run.html", nullptr);
    options_append_arguments(occurrences, ~ROLE_HOST, builder);
    options_append_operands(command_line, builder);
    g_autofree char *command = options_join_quoted(builder);
    g_autoptr(json_t) no_points = json_array();
    json_t *copy = record_document(command_line, no_points);
    json_object_update(copy, result);
    json_object_set_new(copy, "command", json_create_string(command));
    return copy;
}

/* SimGrid's actor is still running, so SimGrid's exit handlers must not run. */
[[noreturn]] static void write_results_and_exit(const CommandLine *command_line,
                                                Simulation *simulation, CommandOutputs *outputs)
{
    const Config *config = &command_line->config;
    const RunStats *stats = &simulation->stats;
    file_observer_detach();
    json_t *result = record_run(config, simulation);
    json_object_set_new(result, "scaling", scaling_record_run(simulation));
    if (config->run.profile)
        profile_record_run(result, simulation);
    GError *error = nullptr;
    recorder_finish(simulation, result, &error);
    replayer_finish(simulation, result);
    survive_broken_pipe();
    node_scratch_finish_run();
    if (!config->run.quiet)
        summary_print(result, stderr);

    char *memory_note = summary_format_memory(result);
    json_t *page_result = add_page_provenance(command_line, result);
    trace_close(simulation->tracer, stats->time_ps, page_result, memory_note, &error);
    json_decref(page_result);
    g_free(memory_note);
    if (!outputs_commit(outputs, result, &error))
        diag_print("%s", error->message);
    json_decref(result);
    fflush(nullptr);
    const int output_status = report_lost_output();
    _exit(stats->exit_status ?: error ? EXIT_BAD_INPUT : output_status);
}

static int execute_wrapper(CommandLine *command_line, CommandOutputs *outputs, GError **error)
{
    RunConfig *config = &command_line->config.run;
    g_autoptr(Platform) platform = platform_read(config, error);
    g_autoptr(Allocation) allocation =
        platform ? allocation_resolve(platform, config, error) : nullptr;
    g_autoptr(json_t) result = allocation && point_inputs_apply(config, error)
                                   ? wrapper_run_script(command_line, error)
                                   : nullptr;
    if (!result)
        return EXIT_BAD_INPUT;
    if (!config->quiet)
        summary_print(result, stderr);
    return outputs_commit(outputs, result, error) ? (int)result_get_number(result, "exit_status")
                                                  : EXIT_BAD_INPUT;
}

int epsim_execute_run(CommandLine *command_line, GError **error)
{
    RunConfig *config = &command_line->config.run;
    g_auto(CommandOutputs) outputs = { 0 };
    if (!wrapper_adopt_options(command_line, error) ||
        !recording_adopt_options(command_line, error) ||
        !launch_parse_programs(command_line->operands, config, error) ||
        !launch_check_algorithms(config, error) || !outputs_open(command_line, &outputs, error))
        return EXIT_BAD_INPUT;
    g_autofree char *script_path = wrapper_find_script(config->apps[0].argv[0]);
    if (script_path && config->record_path)
        return diag_fail(error, "--record: '%s' is a script", script_path), EXIT_BAD_INPUT;
    if (script_path)
        return execute_wrapper(command_line, &outputs, error);

    Tracer *tracer = nullptr;
    Machine *machine = machine_open(config, error);
    if (!machine || !coll_check_rules(machine, error) || !psets_check_config(config, error) ||
        !point_inputs_apply(config, error) || !trace_open(config, &tracer, error))
        return EXIT_BAD_INPUT;
    platform_apply_compute_settings(machine->platform, config,
                                    options_is_given(command_line, "compute"),
                                    options_is_given(command_line, "compute-scale"));
    resolve_stack_sizes(config);
    if (!check_thread_count(command_line, error))
        return EXIT_BAD_INPUT;
    if (outputs.json || outputs.csv || tracer)
        survive_broken_pipe();
    if (config->profile)
        profile_enable();
    if (!replayer_start(config, machine, error) || !recorder_start(config, error))
        return EXIT_BAD_INPUT;
    Simulation *simulation = simulation_run(config, machine, tracer, error);
    if (!simulation)
        return EXIT_BAD_INPUT;
    write_results_and_exit(command_line, simulation, &outputs);
}
