#include "sim/project/cost/collective_cost.h"

#include <math.h>

#include "sim/estimate/collective_time.h"
#include "sim/mpi/coll/selection/selection.h"

double collective_cost_estimate(const ProjectedCall *call, const ExchangeMachine *machine)
{
    const Collective *collective = coll_find_collective(call->name, nullptr);
    if (!collective || call->rank_count < 2)
        return 0;
    const int node_count = (call->rank_count - 1) / call->ranks_per_node + 1;
    /* The node's other contexts run the same collective on their own communicators. */
    const UniformCluster cluster = {
        machine->node, call->topology, machine->network, call->node_stride,
        fmax(1, (double)machine->context_count / call->ranks_per_node)
    };
    return collective_time_estimate(
        &cluster, call->policy,
        (CollectiveCall){
            collective, node_count, call->ranks_per_node, (size_t)llround(call->block_bytes),
            node_count * call->ranks_per_node - call->rank_count, call->ranks_per_process, true });
}
