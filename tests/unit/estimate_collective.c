/* estimate_collective PLATFORM COLLECTIVE NODES PPN BYTES [PROP=VALUE...]: prints the estimator's
 * time in microseconds on a flat cluster, for tests/commands/test_estimator.py. */
#include <stdio.h>
#include <stdlib.h>

#include "sim/estimate/collective_time.h"
#include "sim/mpi/coll/selection/selection.h"
#include "sim/platform/platform.h"

int main(int argc, char **argv)
{
    g_assert(argc >= 6);
    const RunConfig config = { .platform = argv[1], .overrides = argv + 6 };
    g_autoptr(Platform) platform = platform_read(&config, nullptr);
    const NodeType *node_type = platform->node_types->pdata[0];
    const PropertyValues *values = &node_type->values;
    g_autoptr(CollPolicy) policy = coll_policy_new(&values->params.mpi, nullptr, nullptr);
    const NetworkProfile network =
        estimator_create_flat_network(2 * values->link_latency_s, values->link_bytes_per_s);
    const UniformCluster cluster = { &values->params, node_type->topology, &network, 1, 1 };
    const CollectiveCall call = { .collective = coll_find_collective(argv[2], nullptr),
                                  .node_count = (int)strtol(argv[3], nullptr, 10),
                                  .ppn = (int)strtol(argv[4], nullptr, 10),
                                  .size_bytes = strtoul(argv[5], nullptr, 10) };
    printf("%.4f\n", 1e6 * collective_time_estimate(&cluster, policy, call));
    return EXIT_SUCCESS;
}
