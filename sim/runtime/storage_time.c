#include "sim/runtime/storage_time.h"

#include "sim/runtime/program_hooks.h"

typedef struct {
    FifoResource file_system;
    FifoResource clients[]; /* by node index */
} StorageResources;

DECLARE_ATTACHMENT(Simulation, StorageResources, simulation_find_storage, simulation_attach_storage)
DEFINE_ATTACHMENT(Simulation, simulation_find_storage)

static StorageResources *get_resources(Simulation *simulation)
{
    const size_t client_bytes = simulation->machine->node_count * sizeof(FifoResource);
    return simulation_find_storage(simulation)
               ?: simulation_attach_storage(simulation,
                                            g_malloc0(sizeof(StorageResources) + client_bytes));
}

Picoseconds storage_time_issue_access(Process *process, StorageAccess access)
{
    StorageResources *resources = get_resources(process->simulation);
    const Node *node = process->slot.node;
    return storage_reserve_access(&node->params->storage, &resources->clients[node->index],
                                  &resources->file_system, access, engine_get_time());
}

void storage_time_charge_access(Thread *thread, StorageAccess access)
{
    CALL_PROGRAM_HOOK(access_storage, thread, access);
    thread_sync(thread);
    thread_advance_clock(thread, TIME_STORAGE, storage_time_issue_access(thread->process, access));
}
