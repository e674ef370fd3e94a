#include "sim/mpi/dynamic/spawn.h"

#include "sim/mpi/core/mpi_job.h"
#include "sim/mpi/dynamic/initial_errhandler.h"
#include "sim/runtime/job.h"

static constexpr int MAX_SPAWNED_PROCESSES = 1 << 20;

static bool parse_errhandler_hint(Call *call, const Info *hints, InitialErrhandler *handler)
{
    const char *name = info_get(hints, "mpi_initial_errhandler");
    if (initial_errhandler_parse(name, handler))
        return true;
    call_fail(call, MPI_ERR_SPAWN,
              "mpi_initial_errhandler must be mpi_errors_are_fatal, mpi_errors_abort or "
              "mpi_errors_return, not '%s'",
              name);
    return false;
}

/* Searches the "path" hint and then the working directory of `process` for `command`. If no file
 * matches, returns a copy of the command name for the loader to resolve. */
static char *find_command(Process *process, const SpawnCommand *command)
{
    const char *path = info_get(command->hints, "path");
    g_autofree char *search_path = g_strconcat(path ? path : ".", ":.", nullptr);
    g_auto(GStrv) directories = g_strsplit(search_path, ":", -1);
    for (char **directory = directories; *directory; directory++) {
        g_autofree char *absolute_directory =
            g_canonicalize_filename(*directory, process_get_directory(process));
        g_autofree char *file = g_canonicalize_filename(command->command, absolute_directory);
        if (g_file_test(file, G_FILE_TEST_IS_REGULAR))
            return g_steal_pointer(&file);
    }
    return g_strdup(command->command);
}

static AppContext create_app(Process *parent, const SpawnCommand *command)
{
    g_autoptr(GStrvBuilder) argv = g_strv_builder_new();
    g_autofree char *program = find_command(parent, command);
    g_strv_builder_add(argv, program);
    if (command->arguments)
        g_strv_builder_addv(argv, (const char **)command->arguments);
    const char *working_directory = info_get(command->hints, "wdir");
    return (AppContext){ g_strv_builder_end(argv), command->process_count,
                         g_canonicalize_filename(working_directory ? working_directory : ".",
                                                 process_get_directory(parent)) };
}

/* Returns the node named by the "host" hint of all `commands`, or nullptr for default placement. */
static Node *find_hinted_node(Process *parent, const SpawnCommand *commands, int command_count)
{
    const char *host = info_get(commands[0].hints, "host");
    for (int i = 1; i < command_count; i++)
        if (g_strcmp0(host, info_get(commands[i].hints, "host")) != 0)
            return nullptr;
    if (g_strcmp0(host, "localhost") == 0)
        return parent->slot.node;
    Machine *machine = parent->simulation->machine;
    for (int i = 0; host && i < machine->node_count; i++)
        if (g_str_equal(host, machine->nodes[i].name))
            return &machine->nodes[i];
    return nullptr;
}

static Job *launch_commands(Thread *thread, const SpawnCommand *commands, int command_count,
                            int process_count, GError **error)
{
    Process *parent = thread->process;
    thread_advance_clock(thread, TIME_NETWORK,
                         thread->clock_ps + parent->slot.node->params->mpi.spawn_time_ps);
    thread_sync(thread);
    AppContext *apps = g_new(AppContext, command_count);
    for (int i = 0; i < command_count; i++)
        apps[i] = create_app(parent, &commands[i]);
    ProcessBinding *bindings =
        machine_place_spawn(parent->simulation->machine, process_count,
                            find_hinted_node(parent, commands, command_count));

    /* A new thread inherits the floating-point environment, but a new process does not. */
    const FloatState parent_state = float_state_get();
    fesetenv(FE_DFL_ENV);
    Job *job = job_launch(parent->simulation, apps, command_count, bindings, process_count,
                          thread->clock_ps, error);
    float_state_set(parent_state);
    return job;
}

IntercommSetup *spawn_job(Call *call, Comm *parent_comm, const SpawnCommand *commands,
                          int command_count)
{
    int64_t process_count = 0;
    for (int i = 0; i < command_count; i++)
        process_count += commands[i].process_count;
    if (process_count < 1 || process_count > MAX_SPAWNED_PROCESSES) {
        call_fail(call, MPI_ERR_SPAWN,
                  "the total of maxprocs must be from 1 to %d, not %" G_GINT64_FORMAT,
                  MAX_SPAWNED_PROCESSES, process_count);
        return nullptr;
    }

    g_autofree InitialErrhandler *handlers = g_new(InitialErrhandler, command_count);
    for (int i = 0; i < command_count; i++)
        if (!parse_errhandler_hint(call, commands[i].hints, &handlers[i]))
            return nullptr;

    g_autoptr(GError) error = nullptr;
    Job *job = launch_commands(call->thread, commands, command_count, (int)process_count, &error);
    if (!job) {
        call_fail(call, MPI_ERR_SPAWN, "%s", error->message);
        return nullptr;
    }
    initial_errhandler_set_for_job(job, g_steal_pointer(&handlers));
    MpiJob *child_job = job_get_mpi_state(job);
    child_job->parent_setup =
        intercomm_setup_new(call->mpi->shared, parent_comm->local, child_job->world);
    return g_rc_box_acquire(child_job->parent_setup);
}
