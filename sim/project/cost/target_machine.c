#include "sim/project/cost/target_machine.h"

#include <math.h>

#include "sim/base/diag.h"
#include "sim/launch/launch.h"
#include "sim/placement/allocation.h"
#include "sim/project/cost/collective_cost.h"
#include "sim/project/cost/network_probe.h"

static int count_per_process(const json_t *run, const char *path)
{
    const double process_count = MAX(1, result_get_number(run, "ranks.processes"));
    return (int)CLAMP(round(result_get_number(run, path) / process_count), 1, 1 << 20);
}

/* Threads fill the cores in order. */
static CacheSharing get_cache_sharing(const TargetMachine *machine, const RunConfig *config)
{
    const Topology *topology = machine->topology;
    const double thread_count = (double)config->ppn * config->thread_count;
    return (CacheSharing){
        &machine->node->memory_system, fmin(thread_count, topology_count_l3_cores(topology)),
        fmin(thread_count, (double)topology->core_count / topology->numa_count)
    };
}

TargetMachine *target_machine_open(const json_t *run, GError **error)
{
    g_autoptr(TargetMachine) machine = g_new0(TargetMachine, 1);
    machine->contexts_per_process = count_per_process(run, "ranks.contexts");
    machine->ranks_per_process = count_per_process(run, "ranks.endpoints");
    machine->networks = g_hash_table_new_full(nullptr, nullptr, nullptr, g_free);
    RunConfig *config = &machine->config.run;
    if (!option_apply_json(json_object_get(run, "config"), &machine->config, error) ||
        !launch_check_algorithms(config, error))
        return nullptr;
    config->hostfile_path = nullptr;
    machine->platform = platform_read(config, error);
    g_autoptr(Allocation) allocation =
        machine->platform ? allocation_resolve(machine->platform, config, error) : nullptr;
    if (!allocation)
        return nullptr;
    machine->node = allocation->params;
    machine->topology =
        g_array_index(allocation->node_ranges, NodeRange, 0).group->node_type->topology;
    machine->cache_sharing = get_cache_sharing(machine, config);
    machine->policy = coll_policy_new(&machine->node->mpi, config->algorithms, error);
    return machine->policy ? g_steal_pointer(&machine) : nullptr;
}

void target_machine_free(TargetMachine *machine)
{
    g_hash_table_unref(machine->networks);
    g_clear_pointer(&machine->policy, coll_policy_free);
    g_clear_pointer(&machine->platform, platform_free);
    option_clear_config(&machine->config);
    g_free(machine);
}

static bool check_node_count(const TargetMachine *machine, int node_count, GError **error)
{
    RunConfig config = machine->config.run;
    if ((double)node_count * config.ppn * machine->ranks_per_process > COLLECTIVE_COST_MAX_RANKS)
        return diag_fail(error,
                         "time is projected to at most %d ranks; `epsim memory` models any size",
                         COLLECTIVE_COST_MAX_RANKS);
    config.node_count = node_count;
    config.process_count = node_count * config.ppn;
    g_autoptr(Allocation) allocation = allocation_resolve(machine->platform, &config, error);
    return allocation;
}

bool target_machine_resize(TargetMachine *machine, int node_count, ExchangeMachine *exchange,
                           GError **error)
{
    NetworkProfile *network = g_hash_table_lookup(machine->networks, GINT_TO_POINTER(node_count));
    if (!network) {
        NetworkProfile profile;
        if (!check_node_count(machine, node_count, error) ||
            !network_probe_run(machine->platform, &machine->config.run, node_count, &profile,
                               error))
            return false;
        network = g_memdup2(&profile, sizeof profile);
        g_hash_table_insert(machine->networks, GINT_TO_POINTER(node_count), network);
    }
    *exchange = (ExchangeMachine){ machine->node, network,
                                   .context_count =
                                       machine->config.run.ppn * machine->contexts_per_process };
    return true;
}

PeerCounts target_machine_count_peers(const TargetMachine *machine, int node_count)
{
    const int64_t node_context_count =
        (int64_t)machine->config.run.ppn * machine->contexts_per_process;
    return (PeerCounts){ machine->contexts_per_process, node_context_count,
                         node_context_count * node_count, node_count };
}
