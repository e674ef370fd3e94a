#include "sim/base/units.h"

#include <math.h>
#include <string.h>

#include "tests/unit/unit.h"

static bool is_parsed_as(const char *text, Unit unit, double expected)
{
    double value = -1;
    return units_parse(text, unit, &value, nullptr) && fabs(value - expected) <= expected * 1e-12;
}

static bool is_rejected(const char *text, Unit unit, const char *expected_message)
{
    g_autoptr(GError) error = nullptr;
    double value = 0;
    return !units_parse(text, unit, &value, &error) && strstr(error->message, expected_message);
}

static void test_parses_simgrid_units(void)
{
    CU_ASSERT(is_parsed_as("150ns", UNIT_TIME, 150e-9));
    CU_ASSERT(is_parsed_as(" 2 \u00b5s ", UNIT_TIME, 2e-6));
    CU_ASSERT(is_parsed_as("3m", UNIT_TIME, 180));
    CU_ASSERT(is_parsed_as("1e-6", UNIT_TIME, 1e-6));
    CU_ASSERT(is_parsed_as("64KiB", UNIT_BYTES, 65536));
    CU_ASSERT(is_parsed_as("2EB", UNIT_BYTES, 2e18));
    CU_ASSERT(is_parsed_as("100Gbps", UNIT_BANDWIDTH, 12.5e9));
    CU_ASSERT(is_parsed_as("12.5 GB/s", UNIT_BANDWIDTH, 12.5e9));
    CU_ASSERT(is_parsed_as("2gigaflops", UNIT_SPEED, 2e9));
    CU_ASSERT(is_parsed_as("7M", UNIT_RATE, 7e6));
}

static void test_errors_name_the_cause(void)
{
    CU_ASSERT(is_rejected("", UNIT_TIME, "not a number"));
    CU_ASSERT(is_rejected("nan", UNIT_NONE, "not a number"));
    CU_ASSERT(is_rejected("-1us", UNIT_TIME, "negative"));
    CU_ASSERT(is_rejected("12,5GBps", UNIT_BANDWIDTH, "comma"));
    CU_ASSERT(is_rejected("64KB", UNIT_BYTES, "unknown unit"));
    CU_ASSERT(is_rejected("1GB", UNIT_BANDWIDTH, "unknown unit"));
    CU_ASSERT(is_rejected("1e308YB", UNIT_BYTES, "too large"));
}

static void test_formats_human_readable_values(void)
{
    CU_ASSERT_STRING_EQUAL(units_format(1.2549e-6, UNIT_TIME).text, "1.25 us");
    CU_ASSERT_STRING_EQUAL(units_format(999.9e-6, UNIT_TIME).text, "1 ms");
    CU_ASSERT_STRING_EQUAL(units_format(86400, UNIT_TIME).text, "86400 s");
    CU_ASSERT_STRING_EQUAL(units_format(0, UNIT_TIME).text, "0 s");
    CU_ASSERT_STRING_EQUAL(units_format(999.7 * 1024, UNIT_BYTES).text, "999.7 KiB");
    CU_ASSERT_STRING_EQUAL(units_format(12.5e9, UNIT_BANDWIDTH).text, "12.5 GB/s");
}

static void test_written_values_round_trip(void)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    for (int i = 0; i < 2000; i++) {
        const Unit unit = (Unit)g_rand_int_range(random, 0, UNIT_NONE + 1);
        const double value = pow(10, g_rand_double_range(random, -14, 26));
        CU_ASSERT(is_parsed_as(units_serialize(value, unit, 15).text, unit, value));
    }
}

UNIT_MAIN(TEST(test_parses_simgrid_units), TEST(test_errors_name_the_cause),
          TEST(test_formats_human_readable_values), TEST(test_written_values_round_trip))
