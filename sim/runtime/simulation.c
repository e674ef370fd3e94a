#include "sim/runtime/simulation.h"

#include "sim/engine/engine.h"
#include "sim/runtime/program_hooks.h"

struct AttachmentCounts attachment_counts;
struct Thread *thread_current;

void simulation_add_hooks(Simulation *simulation, const LayerHooks *hooks)
{
    if (!g_ptr_array_find(simulation->hooks, hooks, nullptr))
        g_ptr_array_add(simulation->hooks, (void *)hooks);
}

void simulation_abort(Simulation *simulation, RunStatus status, int exit_status)
{
    simulation->stats.status = status;
    simulation->stats.exit_status = exit_status;
    engine_stop();
}

const ProgramHooks *program_hooks;
