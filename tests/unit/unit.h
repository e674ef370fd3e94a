/* Runs CUnit tests. UNIT_MAIN(TEST(test_a), TEST(test_b)) defines a main() that runs the listed
 * functions as one suite. */
#pragma once

#include <CUnit/Basic.h>
#include <stdio.h>

#define TEST(function) { #function, function }

/* Runs `tests`, an array terminated by CU_TEST_INFO_NULL, and returns the exit status. The final
 * line "N passed, N failed" lets ctest detect a program that exits early with status 0. */
static inline int unit_run_suite(const char *suite_name, const CU_TestInfo *tests)
{
    CU_initialize_registry();
    CU_pSuite suite = CU_add_suite(suite_name, nullptr, nullptr);
    for (; tests->pName; tests++)
        CU_add_test(suite, tests->pName, tests->pTestFunc);
    CU_basic_run_tests();
    const unsigned run_count = CU_get_number_of_tests_run();
    /* A suite without assertions has verified nothing, so all of its tests count as failed. */
    const unsigned failed_count =
        CU_get_number_of_asserts() > 0 ? CU_get_number_of_tests_failed() : run_count;
    const bool failed = run_count == 0 || failed_count > 0 || CU_get_number_of_failures() > 0;
    CU_cleanup_registry();
    printf("%u passed, %u failed\n", run_count - failed_count, failed_count);
    return failed;
}

#define UNIT_MAIN(...)                                                                            \
    int main(void)                                                                                \
    {                                                                                             \
        return unit_run_suite(__FILE__, (const CU_TestInfo[]){ __VA_ARGS__, CU_TEST_INFO_NULL }); \
    }
