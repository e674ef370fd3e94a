/* Runs a simulation from launch to termination. */
#include "sim/base/diag.h"
#include "sim/base/system/host_heap.h"
#include "sim/runtime/compute/compute_timer.h"
#include "sim/runtime/compute/work_sampler.h"
#include "sim/runtime/failure/crash.h"
#include "sim/runtime/failure/deadlock.h"
#include "sim/runtime/failure/host_limits.h"
#include "sim/runtime/job.h"
#include "sim/runtime/polling/poll.h"
#include "sim/runtime/run_progress.h"

/* Bounds how far a computing thread runs ahead of those that share its memory. */
static void end_time_slice(Thread *thread, const void *call_site)
{
    thread_enter("computation", call_site);
    if (thread_shares_memory(thread))
        thread_sync(thread);
    thread_leave(thread);
}

static void handle_stall(void *data)
{
    Simulation *simulation = data;
    if (simulation->stats.threads.current == 0)
        engine_stop();
    FOR_EACH_HOOK (hook, simulation, resolve_stall)
        if (hook->resolve_stall(simulation))
            return;
    if (poll_resolve_stall(simulation))
        return;
    deadlock_print_report(simulation);
    simulation_abort(simulation, RUN_DEADLOCK, EXIT_DEADLOCK);
}

static TraceId *create_node_traces(const Machine *machine, Tracer *tracer)
{
    TraceId *ids = g_new0(TraceId, machine->node_count);
    for (int i = 0; tracer && i < machine->node_count; i++)
        ids[i] = trace_create_container(tracer, TRACE_NODE, 0, machine->nodes[i].name, -1, 0);
    return ids;
}

Simulation *simulation_run(const RunConfig *config, Machine *machine, Tracer *tracer,
                           GError **error)
{
    Simulation *simulation = g_new(Simulation, 1);
    *simulation = (Simulation){
        .config = config,
        .machine = machine,
        .tracer = tracer,
        .node_traces = create_node_traces(machine, tracer),
        .jobs = g_ptr_array_new(),
        .hooks = g_ptr_array_new_null_terminated(1, nullptr, true),
    };
    host_heap_configure();
    run_progress_start(simulation);
    sampler_end_time_slice = end_time_slice;
    if (config->compute == COMPUTE_MEASURED)
        compute_calibrate_timer();
    ProcessBinding *slots = machine_place_launch(machine);
    if (!job_launch(simulation, config->apps, config->app_count, slots, config->process_count, 0,
                    error))
        return nullptr;

    crash_start_monitor(simulation);
    host_limits_start_monitor(simulation, crash_request_stop);
    engine_run(handle_stall, simulation);
    host_limits_stop_monitor();
    run_progress_stop();
    crash_stop_monitor();
    simulation->stats.time_ps = MAX(simulation->stats.time_ps, engine_get_time());
    thread_accumulate_live_stats(simulation);
    process_flush_all_output(simulation);
    return simulation;
}
