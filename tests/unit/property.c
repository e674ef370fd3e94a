#include "sim/platform/node/property.h"

#include <math.h>

#include "models/cost/memory_system.h"
#include "tests/unit/platform_text.h"
#include "tests/unit/unit.h"

static const NodeType *get_node_type(const Platform *platform, int group_index)
{
    return ((const HostGroup *)platform->graph->groups->pdata[group_index])->node_type;
}

static void test_defaults_and_builtin_platforms_parse(void)
{
    g_autofree PropertySetting *defaults = settings_new();
    g_autoptr(NodeType) node_type = node_type_new(defaults, nullptr);
    CU_ASSERT_PTR_NOT_NULL(node_type);
    for (int i = 0; i < property_count; i++)
        CU_ASSERT_PTR_EQUAL(property_find(property_table[i].name, nullptr), &property_table[i]);

    g_autofree const char **names = platform_list_builtin_names();
    for (const char **name = names; *name; name++) {
        g_autoptr(Platform) platform =
            platform_read(&(RunConfig){ .platform = (char *)*name }, nullptr);
        CU_ASSERT_PTR_NOT_NULL(platform);
    }
}

static void test_tables_accept_any_order_and_separator(void)
{
    const char *const texts[] = { "8B:1GBps 1KiB:2GBps", " 1024:2GBps;\n 8 B : 1 GBps; ",
                                  "8:1e9, 1KiB:16Gbps" };
    for (size_t i = 0; i < G_N_ELEMENTS(texts); i++) {
        PropertyValues values = { 0 };
        CU_ASSERT_FATAL(
            property_parse(property_find("nic/bandwidth", nullptr), texts[i], &values, nullptr));
        const Curve *curve = &values.params.nic.bandwidth;
        CU_ASSERT_FATAL(curve->point_count == 2);
        CU_ASSERT(curve->points[0].bytes == 8 && curve->points[0].value == 1e9);
        CU_ASSERT(curve->points[1].bytes == 1024 && curve->points[1].value == 2e9);
        property_values_clear(&values);
    }
}

static void test_innermost_value_takes_precedence(void)
{
    g_autoptr(Platform) platform = parse_platform_body(
        "<zone id='z' routing='Full'><prop id='node/memory' value='1GiB'/><prop "
        "id='wattage_off' value='9'/>"
        "<host id='a' speed='1Gf'/><host id='b' speed='2Gf,4Gf' pstate='1'/>"
        "<host id='c' speed='1Gf'><prop id='node/memory' value='2GiB'/></host>"
        "<host id='d' speed='1Gf'/><link id='l' bandwidth='5GBps' latency='7ns'/>"
        "<route src='d' dst='d'><link_ctn id='l'/></route></zone>",
        nullptr);
    CU_ASSERT_EQUAL(get_node_type(platform, 0)->values.params.ram_bytes, 1U << 30);
    CU_ASSERT_PTR_EQUAL(get_node_type(platform, 0), get_node_type(platform, 1));
    CU_ASSERT_EQUAL(get_node_type(platform, 2)->values.params.ram_bytes, 2U << 30);
    CU_ASSERT_EQUAL(get_node_type(platform, 3)->values.params.shm.latency_ps, 7 * NANOSECOND);
    CU_ASSERT_EQUAL(platform->max_flops, 4e9);
}

static Platform *read_platform_with_override(const char *override)
{
    char *path = write_temporary_file(
        "<platform><cluster id='c' radical='0-1' speed='1Gf' core='8' bw='10GBps' lat='1us'>"
        "<prop id='node/topology' value='package:2 core:4'/>"
        "<prop id='nic/bandwidth' value='8B:1GBps 1MiB:10GBps'/></cluster></platform>");
    return platform_read(
        &(RunConfig){ .platform = path, .overrides = (char *[]){ (char *) override, nullptr } },
        nullptr);
}

static void test_link_bandwidth_follows_nic_overrides(void)
{
    g_autoptr(Platform) more_nics = read_platform_with_override("nic/count=4");
    CU_ASSERT_EQUAL(get_node_type(more_nics, 0)->values.link_bytes_per_s, 40e9);
    g_autoptr(Platform) faster_nic = read_platform_with_override("nic/bandwidth=25GBps");
    CU_ASSERT_EQUAL(get_node_type(faster_nic, 0)->values.link_bytes_per_s, 25e9);
}

static void test_node_overrides_replace_file_topology(void)
{
    g_autoptr(Platform) with_core_count = read_platform_with_override("node/cores=3");
    CU_ASSERT_EQUAL(get_node_type(with_core_count, 0)->topology->core_count, 3);
    g_autoptr(Platform) with_topology =
        read_platform_with_override("node/topology=numa:3(memory=1GiB) core:2");
    CU_ASSERT_EQUAL(get_node_type(with_topology, 0)->values.params.core_count, 6);
    CU_ASSERT_EQUAL(get_node_type(with_topology, 0)->values.params.ram_bytes, 3U << 30);
}

static void test_memory_profile_sets_its_properties(void)
{
    g_autoptr(Platform) platform = read_platform_with_override("memory/profile=ucx-dc");
    const NodeParams *node = &get_node_type(platform, 0)->values.params;
    CU_ASSERT_EQUAL(node->mpi.wiring, WIRING_CONNECTIONLESS);
    CU_ASSERT_EQUAL(node->memory.address_bytes, 312);
    CU_ASSERT(node->memory.context_bytes > 0);
}

static const MemorySystemParams *get_memory_system(const Platform *platform)
{
    return &get_node_type(platform, 0)->values.params.memory_system;
}

static void test_cache_sizes_come_from_topology_or_defaults(void)
{
    static const struct {
        const char *override;
        uint64_t l2_kib, l3_kib;
    } cases[] = {
        { "node/topology=package:2 l3:2 l2:4 core:1", 1024, 6144 },
        { "node/topology=package:2 l3:1(size=32MiB) l2:4(size=4MiB) core:2", 2048, 32768 },
        { "node/topology=L3Cache:1(size=8MiB) L2Cache:4 Core:1", 1024, 8192 },
        { "node/cores=2", 1024, 3072 },
        { "node/l3-cache=0", 1024, 0 },
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(Platform) platform = read_platform_with_override(cases[i].override);
        CU_ASSERT_EQUAL(get_memory_system(platform)->l2_bytes, cases[i].l2_kib << 10);
        CU_ASSERT_EQUAL(get_memory_system(platform)->l3_bytes, cases[i].l3_kib << 10);
    }
}

static void test_memory_bandwidth_is_defined_from_one_core(void)
{
    static const struct {
        const char *override;
        double one_core, two_cores, all_cores;
    } cases[] = {
        { "node/memory-bandwidth=1:10GBps 3:20GBps", 10e9, 15e9, 20e9 },
        { "node/memory-bandwidth=60GBps", 12e9, 24e9, 60e9 },
        { "node/memory-bandwidth=8GBps", 8e9, 8e9, 8e9 },
        { "node/memory-bandwidth=28:96GBps", 12e9, 24e9, 96e9 },
        { "node/memory-bandwidth=4:80GBps 8:90GBps", 20e9, 40e9, 90e9 },
        { "node/saturating-cores=3", 12e9, 24e9, 36e9 },
        { "node/cores=32", 12e9, 24e9, 112e9 },
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(Platform) platform = read_platform_with_override(cases[i].override);
        const Curve *table = &get_memory_system(platform)->memory_bandwidth;
        CU_ASSERT_DOUBLE_EQUAL(memory_system_get_bandwidth(table, 1), cases[i].one_core, 1);
        CU_ASSERT_DOUBLE_EQUAL(memory_system_get_bandwidth(table, 2), cases[i].two_cores, 1);
        CU_ASSERT_DOUBLE_EQUAL(memory_system_get_bandwidth(table, 64), cases[i].all_cores, 1);
    }
    CU_ASSERT_PTR_NULL(read_platform_with_override("node/memory-bandwidth=none"));
    CU_ASSERT_PTR_NULL(read_platform_with_override("node/memory-bandwidth=0:1GBps"));
}

UNIT_MAIN(TEST(test_cache_sizes_come_from_topology_or_defaults),
          TEST(test_memory_bandwidth_is_defined_from_one_core),
          TEST(test_memory_profile_sets_its_properties),
          TEST(test_defaults_and_builtin_platforms_parse),
          TEST(test_tables_accept_any_order_and_separator),
          TEST(test_innermost_value_takes_precedence),
          TEST(test_link_bandwidth_follows_nic_overrides),
          TEST(test_node_overrides_replace_file_topology))
