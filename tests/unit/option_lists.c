#include "sim/config/option_value.h"
#include "sim/sweep/split.h"
#include "tests/unit/unit.h"

static bool is_expanded_to(const char *name, const char *text, const char *expected)
{
    g_auto(GStrv) values = option_expand_axis(option_find(name), text, nullptr);
    g_autofree char *joined = values ? g_strjoinv("|", values) : nullptr;
    return g_strcmp0(joined, expected) == 0;
}

static void test_lists_and_ranges_expand(void)
{
    CU_ASSERT(is_expanded_to("nodes", "1, 4-6,10..11", "1|4|5|6|10|11"));
    CU_ASSERT(is_expanded_to("nodes", "3-100:x3", "3|9|27|81"));
    CU_ASSERT(is_expanded_to("set", "a/b=0ns-50ns:25", "a/b=0ns|a/b=25ns|a/b=50ns"));
    CU_ASSERT(is_expanded_to("set", "a/b=1e-6,8B:1us 1KiB:2us", "a/b=1e-6|a/b=8B:1us 1KiB:2us"));
    CU_ASSERT(is_expanded_to("platform", "edr-1,b.xml", "edr-1|b.xml"));
    CU_ASSERT(is_expanded_to("nodes", "0-8:x2", nullptr));
}

static void test_all_splits_use_every_core_evenly(void)
{
    for (int core_count = 1; core_count <= 200; core_count++) {
        g_autoptr(GArray) splits = g_array_new(false, false, sizeof(NodeSplit));
        CU_ASSERT(split_parse("all", core_count, false, splits, nullptr));
        for (guint i = 0; i < splits->len; i++) {
            const NodeSplit *split = &g_array_index(splits, NodeSplit, i);
            CU_ASSERT(split->ppn * split->thread_count == core_count &&
                      split->thread_count % split->endpoint_count == 0);
        }
        CU_ASSERT(g_array_index(splits, NodeSplit, 0).thread_count == core_count);
        CU_ASSERT(g_array_index(splits, NodeSplit, splits->len - 1).ppn == core_count);
    }
}

static void test_random_text_is_parsed_or_rejected_with_error(void)
{
    static const char alphabet[] = "0119-,:x./=e \xff";
    GRand *random = g_rand_new_with_seed(3);
    for (int trial = 0; trial < 3000; trial++) {
        char text[8] = "";
        for (int i = g_rand_int_range(random, 0, sizeof text); i-- > 0;)
            text[i] = alphabet[g_rand_int_range(random, 0, sizeof alphabet - 1)];
        g_autoptr(GError) error = nullptr;
        g_auto(GStrv) values =
            option_expand_axis(option_find(trial % 2 ? "set" : "nodes"), text, &error);
        CU_ASSERT(values ? values[0] && !error : error != nullptr);
        g_clear_error(&error);
        g_autoptr(GArray) splits = g_array_new(false, false, sizeof(NodeSplit));
        CU_ASSERT(split_parse(text, 4, false, splits, &error) ? splits->len > 0 : error != nullptr);
    }
    g_rand_free(random);
}

UNIT_MAIN(TEST(test_lists_and_ranges_expand), TEST(test_all_splits_use_every_core_evenly),
          TEST(test_random_text_is_parsed_or_rejected_with_error))
