#include "models/cost/storage.h"

#include "unit.h"

/* A byte takes a client 1 us, and the file system 0.5 us. */
static const StorageParams PARAMS = { MICROSECOND, 1e6, MILLISECOND, 2e6 };

static void test_the_slower_queue_determines_completion(void)
{
    FifoResource clients[3] = {}, file_system = {};
    const Picoseconds expected_us[] = { 1102, 1102, 1150 };
    for (int i = 0; i < 3; i++)
        CU_ASSERT_EQUAL(storage_reserve_access(&PARAMS, &clients[i], &file_system,
                                               (StorageAccess){ 2, 100 }, 0),
                        expected_us[i] * MICROSECOND);
}

static void test_metadata_does_not_queue_behind_other_nodes(void)
{
    FifoResource client = {}, file_system = { .busy_until_ps = SECOND };
    CU_ASSERT_EQUAL(
        storage_reserve_access(&PARAMS, &client, &file_system, STORAGE_METADATA_ACCESS, 0),
        1001 * MICROSECOND);
    CU_ASSERT_EQUAL(storage_reserve_access(&PARAMS, &client, &file_system, (StorageAccess){}, 7),
                    7);
}

static void test_huge_accesses_do_not_overflow(void)
{
    FifoResource client = {}, file_system = {};
    for (int i = 0; i < 3; i++)
        CU_ASSERT(storage_reserve_access(&PARAMS, &client, &file_system,
                                         (StorageAccess){ 1, INT64_MAX }, 0) >= NEVER / 2);
}

UNIT_MAIN(TEST(test_the_slower_queue_determines_completion),
          TEST(test_metadata_does_not_queue_behind_other_nodes),
          TEST(test_huge_accesses_do_not_overflow))
