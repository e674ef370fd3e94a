/* hwloc and libnuma describe the simulated node: 2 packages of 2 NUMA nodes of 3 cores, with 8 GiB
 * of RAM and one process per NUMA node. */
#include <hwloc.h>
#include <mpi.h>
#include <numa.h>
#include <numaif.h>
#include <string.h>

#include "check.h"

static void check_hwloc(int rank)
{
    hwloc_topology_t topology;
    CHECK(hwloc_topology_init(&topology) == 0 && hwloc_topology_load(topology) == 0);
    hwloc_topology_check(topology);
    CHECK(hwloc_get_nbobjs_by_type(topology, HWLOC_OBJ_PACKAGE) == 2);
    CHECK(hwloc_get_nbobjs_by_type(topology, HWLOC_OBJ_NUMANODE) == 4);
    CHECK(hwloc_get_nbobjs_by_type(topology, HWLOC_OBJ_CORE) == 12);
    CHECK(hwloc_get_root_obj(topology)->total_memory == 8UL << 30);

    const struct hwloc_obj *numa = hwloc_get_obj_by_type(topology, HWLOC_OBJ_NUMANODE, rank);
    hwloc_bitmap_t cores = hwloc_bitmap_alloc();
    CHECK(hwloc_get_cpubind(topology, cores, HWLOC_CPUBIND_PROCESS) == 0);
    CHECK(hwloc_bitmap_isequal(cores, numa->cpuset));
    CHECK(hwloc_get_last_cpu_location(topology, cores, HWLOC_CPUBIND_PROCESS) == 0);
    CHECK(hwloc_bitmap_weight(cores) == 1 && hwloc_bitmap_isincluded(cores, numa->cpuset));
    CHECK(hwloc_alloc_membind(topology, 4096, numa->cpuset, HWLOC_MEMBIND_BIND,
                              HWLOC_MEMBIND_STRICT));
    hwloc_topology_destroy(topology);
}

static void check_libnuma(int rank)
{
    CHECK(numa_available() == 0);
    CHECK(numa_num_configured_nodes() == 4 && numa_num_configured_cpus() == 12);
    CHECK(numa_num_task_cpus() == 3 && numa_node_of_cpu(3 * rank + 1) == rank);
    CHECK(numa_node_size64(rank, NULL) == 2LL << 30);
    CHECK(numa_distance(0, 0) < numa_distance(0, 1) && numa_distance(0, 1) < numa_distance(0, 2));

    numa_exit_on_error = 1;
    int node = -1;
    void *remote_block = numa_alloc_onnode(4096, 3 - rank);
    CHECK(get_mempolicy(&node, NULL, 0, remote_block, MPOL_F_NODE | MPOL_F_ADDR) == 0);
    CHECK(node == 3 - rank);
    void *local_block = memset(numa_alloc_local(8 << 20), 1, 8 << 20);
    CHECK(numa_move_pages(0, 1, &local_block, NULL, &node, 0) == 0 && node == rank);
    CHECK(mbind(local_block, 4096, MPOL_BIND, &(unsigned long){ 1 << 4 }, 64, 0) == -1);
}

int main(int argc, char **argv)
{
    int rank;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    check_hwloc(rank);
    check_libnuma(rank);
    MPI_Barrier(MPI_COMM_WORLD);
    finish_checks();
    return MPI_Finalize();
}
