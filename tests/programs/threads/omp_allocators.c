/* Memory allocators and the allocate clause. */
// run: -n 2 -t 3
// native
#include <omp.h>
#include <stdint.h>
#include <string.h>

#include "check.h"

static bool is_aligned(void *volatile block, size_t alignment)
{
    return block && (uintptr_t)block % alignment == 0;
}

static omp_allocator_handle_t create_pool(size_t alignment, omp_uintptr_t fallback,
                                          omp_allocator_handle_t fallback_allocator)
{
    const omp_alloctrait_t traits[] = { { omp_atk_alignment, alignment },
                                        { omp_atk_pool_size, 10000 },
                                        { omp_atk_fallback, fallback },
                                        { omp_atk_fb_data, fallback_allocator } };
    return omp_init_allocator(omp_default_mem_space, 4, traits);
}

static void check_pools(void)
{
    const omp_allocator_handle_t last = create_pool(256, omp_atv_null_fb, omp_null_allocator);
    const omp_allocator_handle_t first = create_pool(64, omp_atv_allocator_fb, last);
    void *blocks[] = { omp_alloc(6000, first), omp_alloc(6000, first) };
    CHECK(is_aligned(blocks[0], 64) && is_aligned(blocks[1], 256) && !omp_alloc(6000, first));
    memcpy(blocks[1], "text", 5);
    blocks[1] = omp_realloc(blocks[1], 3000, omp_null_allocator, omp_null_allocator);
    CHECK(is_aligned(blocks[1], 256) && strcmp(blocks[1], "text") == 0);
    CHECK(!omp_realloc(blocks[1], 0, last, last));
    blocks[1] = omp_aligned_calloc(1024, 60, 100, last);
    CHECK(is_aligned(blocks[1], 1024) && memcmp(blocks[1], (char[6000]){ 0 }, 6000) == 0);
    omp_free(blocks[0], omp_null_allocator);
    omp_free(blocks[1], last);
    omp_destroy_allocator(first);
    omp_destroy_allocator(last);
}

static void check_default_allocator(void)
{
    const omp_allocator_handle_t allocator =
        create_pool(512, omp_atv_default_mem_fb, omp_null_allocator);
    CHECK(omp_get_default_allocator() == omp_default_mem_alloc);
    omp_set_default_allocator(allocator);
    int value = 7;
#pragma omp parallel firstprivate(value) allocate(value)
    {
        CHECK(value == 7 && is_aligned(&value, 512) && omp_get_default_allocator() == allocator);
        void *block = omp_alloc(20000, omp_null_allocator);
        CHECK(block);
        omp_free(block, omp_null_allocator);
        if (omp_get_thread_num() > 0)
            omp_set_default_allocator(omp_high_bw_mem_alloc);
    }
    CHECK(omp_get_default_allocator() == allocator);
    omp_set_default_allocator(omp_default_mem_alloc);
    omp_destroy_allocator(allocator);
}

int main(void)
{
    volatile size_t huge_count = SIZE_MAX / 2;
    CHECK(create_pool(48, omp_atv_null_fb, omp_null_allocator) == omp_null_allocator);
    CHECK(create_pool(8, omp_atv_nearest, omp_null_allocator) == omp_null_allocator);
    CHECK(!omp_alloc(0, omp_default_mem_alloc) &&
          !omp_calloc(huge_count, 4, omp_default_mem_alloc));
    check_pools();
    check_default_allocator();
    finish_checks();
    return 0;
}
