#include "sim/config/placeholder.h"

#include "tests/unit/unit.h"

/* Returns the expansion of `text`, or "error: " and the message. */
static char *expand_text(const char *text)
{
    g_autoptr(GHashTable) variables = g_hash_table_new(g_str_hash, g_str_equal);
    g_hash_table_insert(variables, "procs", "12");
    g_hash_table_insert(variables, "size", "2KiB");
    g_hash_table_insert(variables, "mode", "{procs} $(id)");
    g_autoptr(GError) error = nullptr;
    char *expanded = placeholder_expand(text, variables, &error);
    return expanded ? expanded : g_strconcat("error: ", error->message, nullptr);
}

static bool is_expanded_to(const char *text, const char *expected)
{
    g_autofree char *actual = expand_text(text);
    const bool is_match = g_str_has_prefix(expected, "error: ") ? g_str_has_prefix(actual, expected)
                                                                : g_str_equal(actual, expected);
    if (!is_match)
        printf("%s: expected %s, got %s\n", text, expected, actual);
    return is_match;
}

static void test_arithmetic_follows_precedence(void)
{
    CU_ASSERT(is_expanded_to("-n={procs}x{ 2 + procs*3 }", "-n=12x38"));
    CU_ASSERT(is_expanded_to("{-2^2} {2^3^2} {2^-1} {procs-5-4} {procs/3/2}", "-4 512 0.5 3 2"));
    CU_ASSERT(is_expanded_to("{procs%5} {1e9*procs} {0*-procs}", "2 12000000000 0"));
    CU_ASSERT(is_expanded_to("{floor(cbrt(27))} {ceil(0.1*3*10)} {max(procs,20)}", "3 3 20"));
    CU_ASSERT(is_expanded_to("{size} {size/2} {mode}", "2KiB 1024 {procs} $(id)"));
}

static void test_other_braces_are_copied(void)
{
    CU_ASSERT(is_expanded_to("{\"a\": {\"b\": {procs}}}", "{\"a\": {\"b\": 12}}"));
    CU_ASSERT(is_expanded_to("${HOME} {1,2} {} {{procs}} { x = 1; }",
                             "${HOME} {1,2} {} {procs} { x = 1; }"));
}

static void test_errors_give_position_and_cause(void)
{
    CU_ASSERT(is_expanded_to("a{porcs}", "error: column 3: unknown name 'porcs'; did you mean"));
    CU_ASSERT(is_expanded_to("{procs/(1-1)}", "error: column 7: division by zero"));
    CU_ASSERT(is_expanded_to("\n\u00e9 {procs*}", "error: line 2, column 10: expected a number"));
    CU_ASSERT(is_expanded_to("{procs*2", "error: column 9: expected '}'"));
    CU_ASSERT(is_expanded_to("{min(procs)}", "error: column 11: expected ','"));
    CU_ASSERT(is_expanded_to("{sqrt(-procs)}", "error: column 2: the result is not a finite"));
    CU_ASSERT(is_expanded_to("{mode+1}", "error: column 2: mode is '{procs} $(id)', which is not"));
}

static void test_random_text_is_expanded_or_rejected_with_position(void)
{
    static const char *const tokens[] = { "{", "{", "}", "}", "procs", "(", ")", "-",   "^",
                                          "/", "0", "9", ",", "min",   " ", "$", "\xff" };
    g_autoptr(GRand) random = g_rand_new_with_seed(18);
    for (int trial = 0; trial < 5000; trial++) {
        g_autoptr(GString) text = g_string_new(nullptr);
        for (int i = g_rand_int_range(random, 0, 10); i > 0; i--)
            g_string_append(text, tokens[g_rand_int_range(random, 0, G_N_ELEMENTS(tokens))]);
        g_autofree char *result = expand_text(text->str);
        if (g_str_has_prefix(result, "error: "))
            CU_ASSERT(g_str_has_prefix(result, "error: column ") && strchr(text->str, '{'))
        else
            CU_ASSERT(strchr(text->str, '{') || g_str_equal(result, text->str))
    }
}

UNIT_MAIN(TEST(test_arithmetic_follows_precedence), TEST(test_other_braces_are_copied),
          TEST(test_errors_give_position_and_cause),
          TEST(test_random_text_is_expanded_or_rejected_with_position))
