#include "sim/placement/machine.h"
#include "sim/platform/node/hwloc_input.h"
#include "tests/unit/unit.h"

/* Two nodes of sixteen cores. */
typedef struct {
    Topology *topology;
    Node nodes[2];
    RunConfig config;
    Machine machine;
    ProcessBinding *slots;
} PlacementFixture;

static PlacementFixture *fixture_new(int first_process_count, int second_process_count,
                                     MapBy map_by, BindTo bind_to)
{
    PlacementFixture *fixture = g_new0(PlacementFixture, 1);
    fixture->topology = hwloc_input_parse_synthetic("package:2 numa:2 l3:2 core:2 pu:2", nullptr);
    topology_set_nics(fixture->topology, 2, nullptr, 0);
    for (int i = 0; i < 2; i++)
        fixture->nodes[i] =
            (Node){ .index = i,
                    .topology = fixture->topology,
                    .launch_process_count = i ? second_process_count : first_process_count };
    fixture->config = (RunConfig){ .process_count = first_process_count + second_process_count,
                                   .map_by = map_by,
                                   .bind_to = bind_to };
    fixture->machine =
        (Machine){ .nodes = fixture->nodes, .node_count = 2, .config = &fixture->config };
    fixture->slots = machine_place_launch(&fixture->machine);
    return fixture;
}

static void fixture_free(PlacementFixture *fixture)
{
    topology_free(fixture->topology);
    g_free(fixture->nodes[0].core_loads);
    g_free(fixture->nodes[1].core_loads);
    g_free(fixture->slots);
    g_free(fixture);
}

G_DEFINE_AUTOPTR_CLEANUP_FUNC(PlacementFixture, fixture_free)

/* `expected` lists each process binding as "node:first_core+core_count". */
static bool has_bindings(const ProcessBinding *slots, int slot_count, const char *expected)
{
    g_autoptr(GString) text = g_string_new(nullptr);
    for (int i = 0; i < slot_count; i++)
        g_string_append_printf(text, "%s%d:%d+%d", i ? " " : "", slots[i].node->index,
                               slots[i].first_core, slots[i].core_count);
    return g_str_equal(text->str, expected);
}

static bool has_launch_bindings(int first_process_count, int second_process_count, MapBy map_by,
                                BindTo bind_to, const char *expected)
{
    g_autoptr(PlacementFixture) fixture =
        fixture_new(first_process_count, second_process_count, map_by, bind_to);
    return has_bindings(fixture->slots, first_process_count + second_process_count, expected);
}

static void test_mapping_and_binding_policies(void)
{
    CU_ASSERT(has_launch_bindings(3, 1, MAP_BY_BLOCK, BIND_TO_CORE, "0:0+5 0:5+5 0:10+6 1:0+16"));
    CU_ASSERT(has_launch_bindings(2, 2, MAP_BY_CYCLIC, BIND_TO_CORE, "0:0+8 1:0+8 0:8+8 1:8+8"));
    CU_ASSERT(
        has_launch_bindings(4, 1, MAP_BY_PACKAGE, BIND_TO_CORE, "0:0+4 0:8+4 0:4+4 0:12+4 1:0+16"));
    CU_ASSERT(has_launch_bindings(5, 1, MAP_BY_NUMA, BIND_TO_CORE,
                                  "0:0+2 0:4+4 0:8+4 0:12+4 0:2+2 1:0+16"));
    CU_ASSERT(has_launch_bindings(5, 1, MAP_BY_NUMA, BIND_TO_NUMA,
                                  "0:0+4 0:4+4 0:8+4 0:12+4 0:0+4 1:0+16"));
    CU_ASSERT(
        has_launch_bindings(3, 1, MAP_BY_BLOCK, BIND_TO_PACKAGE, "0:0+8 0:0+16 0:8+8 1:0+16"));
    CU_ASSERT(has_launch_bindings(2, 1, MAP_BY_BLOCK, BIND_TO_NONE, "0:0+16 0:0+16 1:0+16"));
}

static void test_cores_are_oversubscribed_evenly(void)
{
    g_autoptr(PlacementFixture) fixture = fixture_new(48, 1, MAP_BY_BLOCK, BIND_TO_CORE);
    for (int rank = 0; rank < 48; rank++)
        CU_ASSERT(fixture->slots[rank].first_core == rank / 3 &&
                  fixture->slots[rank].core_count == 1);
}

static void test_core_and_nic_distances(void)
{
    g_autoptr(PlacementFixture) fixture = fixture_new(16, 1, MAP_BY_BLOCK, BIND_TO_NONE);
    const ProcessBinding *slots = fixture->slots;
    const Topology *topology = slots[0].node->topology;
    CU_ASSERT_EQUAL(topology_get_distance(topology, slots[0].home_core, slots[1].home_core),
                    DISTANCE_L3);
    CU_ASSERT_EQUAL(topology_get_distance(topology, slots[0].home_core, slots[2].home_core),
                    DISTANCE_NUMA);
    CU_ASSERT_EQUAL(topology_get_distance(topology, slots[0].home_core, slots[4].home_core),
                    DISTANCE_PACKAGE);
    CU_ASSERT_EQUAL(topology_get_distance(topology, slots[0].home_core, slots[8].home_core),
                    DISTANCE_NODE);
    CU_ASSERT_EQUAL(topology_get_nic_distance(topology, slots[11].home_core, 1), DISTANCE_NUMA);
    CU_ASSERT_EQUAL(topology_get_nic_distance(topology, slots[12].home_core, 1), DISTANCE_PACKAGE);
    CU_ASSERT_EQUAL(topology_get_nic_distance(topology, slots[12].home_core, 0), DISTANCE_NODE);
}

static void test_spawn_uses_idle_cores(void)
{
    g_autoptr(PlacementFixture) fixture = fixture_new(4, 1, MAP_BY_BLOCK, BIND_TO_CORE);
    g_autofree ProcessBinding *spread = machine_place_spawn(&fixture->machine, 3, nullptr);
    CU_ASSERT(has_bindings(spread, 3, "1:4+4 1:8+4 1:12+4"));
    CU_ASSERT(spread[2].local_rank == 2 && spread[2].local_size == 3 && spread[2].node_rank == 3);

    g_autofree ProcessBinding *pinned =
        machine_place_spawn(&fixture->machine, 2, &fixture->nodes[1]);
    CU_ASSERT(pinned[0].node->index == 1 && pinned[0].local_rank == 0 && pinned[0].node_rank == 4);
    CU_ASSERT(pinned[1].node->index == 1 && pinned[1].first_core != pinned[0].first_core);
}

UNIT_MAIN(TEST(test_mapping_and_binding_policies), TEST(test_cores_are_oversubscribed_evenly),
          TEST(test_core_and_nic_distances), TEST(test_spawn_uses_idle_cores))
