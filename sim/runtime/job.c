#include "sim/runtime/job.h"

#include <sys/resource.h>
#include <unistd.h>

#include "sim/base/diag.h"
#include "sim/loader/image.h"
#include "sim/runtime/failure/host_limits.h"
#include "sim/runtime/libc/environment.h"
#include "sim/runtime/libc/streams.h"
#include "sim/runtime/libc/thread_storage.h"
#include "sim/runtime/memory/memory_tracker.h"
#include "sim/runtime/memory/residency.h"
#include "sim/runtime/program_hooks.h"

/* The launch state shared by the processes of one app. */
typedef struct {
    int process_count;
    ImageArena arena;
    const ProcessSettings *settings;
} AppLaunch;

static bool is_replay(void)
{
    return program_hooks && program_hooks->run_main;
}

static void run_main(void *data)
{
    Process *process = data;
    if (is_replay()) {
        program_hooks->run_main();
        process_exit_immediately(thread_current, 0);
    }
    char **argv = process->argv = g_strdupv(process->app->argv);
    const int status = image_run_main(process->image, g_strv_length(argv), argv);
    process_exit(thread_current, status);
}

static bool prepare_launch(AppLaunch *launch, const AppContext *app, GError **error)
{
    ProcessSettings settings = *libc_context_get_host()->settings;
    g_autofree char *directory =
        g_canonicalize_filename(app->directory ? app->directory : ".", settings.directory);
    if (app->directory && !g_file_test(directory, G_FILE_TEST_IS_DIR))
        return diag_fail(error, "cannot use working directory %s: no such directory",
                         app->directory);
    settings.directory = directory;
    settings.program = app->argv[0];
    launch->settings = process_settings_intern(settings);
    if (is_replay())
        return true;

    Program *program = loader_open_program(app->argv[0], directory, error);
    return program && arena_reserve(&launch->arena, program, 0, program->startup_module_count,
                                    launch->process_count, error);
}

static void start_process(Process *process, AppLaunch *launch, Picoseconds start_ps)
{
    Simulation *simulation = process->simulation;
    const RunConfig *config = simulation->config;
    const bool is_debugged = process->job->index == 0 && process->rank == config->debug_rank;
    process->image = is_replay() ? program_hooks->create_image(process)
                                 : image_create(&launch->arena, is_debugged);
    process->context = (LibcContext){ .environment = environment_new(process),
                                      .in = streams_get_standard(process, STDIN_FILENO),
                                      .out = streams_get_standard(process, STDOUT_FILENO),
                                      .err = streams_get_standard(process, STDERR_FILENO),
                                      .optind = 1,
                                      .optopt = '?',
                                      .opterr = 1,
                                      .settings = launch->settings };
    if (simulation->tracer) {
        g_autofree char *name = process_format_name(process);
        process->trace = trace_create_container(simulation->tracer, TRACE_PROCESS,
                                                simulation->node_traces[process->slot.node->index],
                                                name, process->rank, start_ps);
    }
    gauge_add(&simulation->stats.processes, 1);
    residency_track_globals(process, start_ps);
    memory_tracker_record_process_start(process, process->image->program->global_bytes, start_ps);
    thread_start(process, config->stack_bytes, run_main, process, start_ps);
}

/* The open files of all simulated processes count against the host process's RLIMIT_NOFILE. */
static void raise_open_file_limit(void)
{
    struct rlimit limit;
    getrlimit(RLIMIT_NOFILE, &limit);
    limit.rlim_cur = limit.rlim_max;
    setrlimit(RLIMIT_NOFILE, &limit);
}

static Job *start_job(Simulation *simulation, const AppContext *apps, AppLaunch *launches,
                      const ProcessBinding *slots, int size, Picoseconds start_ps)
{
    static int next_process_id;
    Job *job = g_new(Job, 1);
    *job = (Job){ simulation, simulation->jobs->len, size, .processes = g_new(Process, size) };
    g_ptr_array_add(simulation->jobs, job);
    for (int appnum = 0, rank = 0; rank < size; appnum++)
        for (int i = 0; i < launches[appnum].process_count; i++, rank++) {
            job->processes[rank] = (Process){ .simulation = simulation,
                                              .job = job,
                                              .id = next_process_id++,
                                              .rank = rank,
                                              .appnum = appnum,
                                              .slot = slots[rank],
                                              .app = &apps[appnum] };
            start_process(&job->processes[rank], &launches[appnum], start_ps);
        }
    return job;
}

Job *job_launch(Simulation *simulation, const AppContext *apps, int app_count,
                ProcessBinding *slots, int size, Picoseconds start_ps, GError **error)
{
    AppLaunch *launches = g_new0(AppLaunch, app_count);
    bool ready =
        host_limits_check_capacity(simulation, size, size, simulation->config->stack_bytes, error);
    raise_open_file_limit();
    double image_bytes = 0;
    for (int i = 0; ready && i < app_count; i++) {
        launches[i].process_count = app_count == 1 ? size : apps[i].process_count;
        ready = prepare_launch(&launches[i], &apps[i], error);
        if (ready)
            image_bytes +=
                (double)arena_get_copy_bytes(&launches[i].arena) * launches[i].process_count;
    }
    ready = ready && host_limits_check_images(image_bytes, size, error);
    Job *job = ready ? start_job(simulation, apps, launches, slots, size, start_ps) : nullptr;
    g_free(launches);
    g_free(slots);
    return job;
}

void process_add_exit_handler(Process *process, ExitHandler handler)
{
    handler.next = process->exit_handlers;
    process->exit_handlers = g_memdup2(&handler, sizeof handler);
}

static void run_exit_handlers(Process *process, int status, bool is_quick_exit)
{
    while (process->exit_handlers) {
        const ExitHandler handler = *process->exit_handlers;
        g_free(process->exit_handlers);
        process->exit_handlers = handler.next;
        if (handler.is_quick_exit != is_quick_exit)
            continue;
        if (handler.function)
            handler.function(handler.data);
        else
            handler.status_function(status, handler.data);
    }
}

void process_exit(Thread *thread, int status)
{
    Process *process = thread->process;
    thread_storage_run_destructors(thread);
    run_exit_handlers(process, status, false);
    if (!process->exiting) {
        process->exiting = true;
        image_run_destructors(process->image);
        run_exit_handlers(process, status, false);
    }
    process_exit_immediately(thread, status);
}

void process_quick_exit(Thread *thread, int status)
{
    run_exit_handlers(thread->process, status, true);
    process_exit_immediately(thread, status);
}

/* A real launcher kills the other processes after a delay, during which rank 0 often prints the
 * error. */
[[noreturn]] static void abort_after_failed_exit(Thread *thread, int status)
{
    Simulation *simulation = thread->process->simulation;
    g_autofree char *name = process_format_name(thread->process);
    if (simulation->stats.processes.current > 1)
        actor_wait_until(thread->clock_ps + MILLISECOND);
    process_flush_all_output(simulation);
    diag_print("%s exited with status %d before finalizing MPI, which aborts the run", name,
               status);
    simulation_abort(simulation, RUN_FAILED, simulation->stats.exit_status);
}

static void record_exit_status(Thread *thread, int status)
{
    const Process *process = thread->process;
    RunStats *stats = &process->simulation->stats;
    if (status == process->simulation->config->success_status)
        status = 0;
    if (status != 0 && stats->exit_status == 0) {
        stats->status = RUN_FAILED;
        stats->exit_status = status;
    }
    const bool others_will_wait = !process->entered_mpi && stats->processes.current > 1;
    if (status != 0 && (process->inside_mpi || others_will_wait))
        abort_after_failed_exit(thread, status);
    if (process->inside_mpi) {
        g_autofree char *name = process_format_name(process);
        diag_warn_once("%s exited without finalizing MPI", name);
    }
}

void process_exit_immediately(Thread *thread, int status)
{
    Process *process = thread->process;
    Simulation *simulation = process->simulation;
    thread_enter("exit", nullptr);
    thread_sync(thread);
    streams_close(process);
    LIST_FOR_EACH (Thread, other, &process->threads, link)
        if (other != thread)
            thread_kill(other);
    record_exit_status(thread, status & 0xff);

    process->ended = true;
    gauge_add(&simulation->stats.processes, -1);
    residency_untrack_process(process,
                              memory_tracker_record_process_exit(process, thread->clock_ps));
    if (simulation->tracer)
        trace_destroy_container(simulation->tracer, process->trace, thread->clock_ps);
    thread_exit();
}

void process_flush_all_output(Simulation *simulation)
{
    libc_context_switch(libc_context_get_host());
    streams_flush_all(simulation);
}
