#include "sim/placement/allocation.h"

#include "tests/unit/platform_text.h"
#include "tests/unit/unit.h"

static const char heterogeneous_platform[] =
    "<zone id='z' routing='Cluster'><link id='l' bandwidth='1GBps'/>"
    "<host id='a' speed='1Gf' core='4'/><host_link id='a' up='l' down='l'/>"
    "<host id='b' speed='1Gf' core='2'/><host_link id='b' up='l' down='l'/>"
    "<cabinet id='c' prefix='c' radical='1-3' speed='1Gf' bw='1GBps' lat='0'/></zone>";

/* `expected` is either a description such as "2x56 1x8 t1" (nodes x processes per node, then the
 * thread count) or a fragment of the error message. */
static bool is_resolved_to(const Platform *platform, RunConfig config, const char *expected)
{
    g_autoptr(GError) error = nullptr;
    g_autoptr(Allocation) allocation = allocation_resolve(platform, &config, &error);
    if (!allocation)
        return strstr(error->message, expected) != nullptr;

    g_autoptr(GString) text = g_string_new(nullptr);
    for (guint i = 0; i < allocation->node_ranges->len; i++) {
        const NodeRange *run = &g_array_index(allocation->node_ranges, NodeRange, i);
        g_string_append_printf(text, "%dx%d ", run->host_indexes.count, run->ppn);
    }
    g_string_append_printf(text, "t%d%s", config.thread_count,
                           allocation->oversubscribed_range ? " oversubscribed" : "");
    return g_str_equal(text->str, expected);
}

#define ASSERT_RESOLVES_TO(expected, ...) \
    CU_ASSERT(is_resolved_to(platform, (RunConfig){ __VA_ARGS__ }, expected))

static void test_two_size_options_determine_the_third(void)
{
    g_unsetenv("OMP_NUM_THREADS");
    g_autoptr(Platform) platform = platform_read(&(RunConfig){ 0 }, nullptr);
    ASSERT_RESOLVES_TO("1x1 t56", 0);
    ASSERT_RESOLVES_TO("3x1 t56", .node_count = 3);
    ASSERT_RESOLVES_TO("1x4 t14", .ppn = 4);
    ASSERT_RESOLVES_TO("2x56 1x8 t1", .process_count = 120);
    ASSERT_RESOLVES_TO("2x4 t14", .process_count = 8, .thread_count = 14);
    ASSERT_RESOLVES_TO("2x4 1x2 t14", .process_count = 10, .ppn = 4);
    ASSERT_RESOLVES_TO("1x4 2x3 t14", .process_count = 10, .ppn = 4, .map_by = MAP_BY_CYCLIC);
    ASSERT_RESOLVES_TO("1x2 3x1 t28", .process_count = 5, .node_count = 4);
    ASSERT_RESOLVES_TO("1x57 t1 oversubscribed", .ppn = 57);
    ASSERT_RESOLVES_TO("10000000x56 t1", .node_count = 10000000, .ppn = 56);
    ASSERT_RESOLVES_TO("are inconsistent with -n 5", .node_count = 2, .ppn = 2, .process_count = 5);
    ASSERT_RESOLVES_TO("leaves some of the 4 nodes empty", .node_count = 4, .process_count = 3);
    ASSERT_RESOLVES_TO("exceed", .node_count = 100000000, .ppn = 56);
}

static void test_thread_count_defaults_to_omp_num_threads(void)
{
    g_autoptr(Platform) platform = platform_read(&(RunConfig){ 0 }, nullptr);
    g_setenv("OMP_NUM_THREADS", " 3,2", true);
    ASSERT_RESOLVES_TO("1x2 t3", .ppn = 2);
    ASSERT_RESOLVES_TO("1x2 t5", .ppn = 2, .thread_count = 5);
    g_setenv("OMP_NUM_THREADS", "many", true);
    ASSERT_RESOLVES_TO("OMP_NUM_THREADS is 'many'", .ppn = 2);
    g_unsetenv("OMP_NUM_THREADS");
}

static void test_heterogeneous_nodes_fill_by_core_count(void)
{
    g_autoptr(Platform) platform = parse_platform_body(heterogeneous_platform, nullptr);
    ASSERT_RESOLVES_TO("1x4 1x2 1x1 t1", .process_count = 7);
    ASSERT_RESOLVES_TO("1x40 1x20 3x10 t1 oversubscribed", .process_count = 90);
    ASSERT_RESOLVES_TO("1x1 1x1 t2", .node_count = 2);
    ASSERT_RESOLVES_TO("needs 6 nodes but", .node_count = 6);

    for (int procs = 1; procs < 200; procs++) {
        RunConfig config = { .process_count = procs };
        g_autoptr(Allocation) allocation = allocation_resolve(platform, &config, nullptr);
        CU_ASSERT_EQUAL(config.process_count, procs);
        CU_ASSERT_EQUAL(allocation->oversubscribed_range != nullptr, procs > 9);
    }
}

static void test_host_files_define_order_and_slots(void)
{
    g_autoptr(Platform) platform = parse_platform_body(heterogeneous_platform, nullptr);
    char *hostfile_path =
        write_temporary_file("# hosts\nc2:3\nb slots = 1 max_slots=9\n\na\nc1\nc1\n");
    ASSERT_RESOLVES_TO("1x3 1x1 1x4 1x2 t1 oversubscribed", .hostfile_path = hostfile_path);
    ASSERT_RESOLVES_TO("1x3 1x1 t1 oversubscribed", .hostfile_path = hostfile_path,
                       .node_count = 2);
    ASSERT_RESOLVES_TO("1x3 1x1 1x1 t1 oversubscribed", .hostfile_path = hostfile_path,
                       .process_count = 5);
    ASSERT_RESOLVES_TO("1x1 1x1 1x1 1x1 t1", .hostfile_path = hostfile_path, .ppn = 1);
    ASSERT_RESOLVES_TO("list more hosts", .hostfile_path = hostfile_path, .node_count = 5);
}

UNIT_MAIN(TEST(test_two_size_options_determine_the_third),
          TEST(test_thread_count_defaults_to_omp_num_threads),
          TEST(test_heterogeneous_nodes_fill_by_core_count),
          TEST(test_host_files_define_order_and_slots))
