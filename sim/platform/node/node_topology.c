#include "sim/platform/node/node_topology.h"

Topology *topology_new_flat(int core_count)
{
    Topology *topology = g_new0(Topology, 1);
    topology->core_count = core_count;
    topology->cores = g_new0(CoreLocation, core_count);
    topology->numas = g_new0(IntRange, core_count);
    topology->packages = g_new0(IntRange, core_count);
    topology->numa_count = topology->package_count = 1;
    topology->numas[0].count = topology->packages[0].count = core_count;
    topology->l3_bytes = -1;
    return topology;
}

void topology_free(Topology *topology)
{
    g_free(topology->cores);
    g_free(topology->numas);
    g_free(topology->packages);
    g_free(topology->nics);
    g_free(topology->synthetic);
    g_free(topology);
}

int topology_count_l3_cores(const Topology *topology)
{
    int core_count = 0;
    for (int i = 0; i < topology->core_count; i++)
        core_count += topology->cores[i].l3 == topology->cores[0].l3;
    return core_count;
}

void topology_set_nics(Topology *topology, int nic_count, const int *numas, int numa_count)
{
    IntRange *nics = g_new(IntRange, nic_count);
    for (int i = 0; i < nic_count; i++) {
        if (numa_count > 0)
            nics[i] = topology->numas[numas[i % numa_count]];
        else if (topology->nic_count > 0)
            nics[i] = topology->nics[i % topology->nic_count];
        else
            nics[i] = topology->numas[i * topology->numa_count / nic_count];
    }
    g_free(topology->nics);
    topology->nics = nics;
    topology->nic_count = nic_count;
}
