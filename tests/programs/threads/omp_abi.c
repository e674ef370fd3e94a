/* Calls the entry points of older compilers, and the routines under their Fortran names. */
// run: -n 2 -t 3
// native
#include <omp.h>
#include <stdint.h>
#include <string.h>

#include "check.h"

void GOMP_parallel_start(void (*function)(void *), void *data, unsigned num_threads);
void GOMP_parallel_loop_dynamic_start(void (*function)(void *), void *data, unsigned num_threads,
                                      long start, long end, long step, long chunk_size);
void GOMP_parallel_sections_start(void (*function)(void *), void *data, unsigned num_threads,
                                  unsigned section_count);
void GOMP_parallel_end(void);
bool GOMP_loop_dynamic_next(long *start, long *end);
void GOMP_loop_end_nowait(void);
unsigned GOMP_sections_next(void);
void GOMP_sections_end_nowait(void);

int omp_get_max_threads_(void);
void omp_set_num_threads_(const int32_t *thread_count);
void omp_set_num_threads_8_(const int64_t *thread_count);
int omp_get_team_size_8_(const int64_t *level);
void omp_set_schedule_(const int32_t *kind, const int32_t *chunk_size);
void omp_get_schedule_8_(int32_t *kind, int64_t *chunk_size);
void omp_init_nest_lock_(int64_t *lock);
void omp_set_nest_lock_(int64_t *lock);
int omp_test_nest_lock_(int64_t *lock);
void omp_unset_nest_lock_(int64_t *lock);
void omp_destroy_nest_lock_(int64_t *lock);

int omp_capture_affinity_(char *buffer, const char *format, size_t capacity, size_t format_length);

static void add_thread_bit(void *sum)
{
    *(_Atomic long *)sum += 1 << omp_get_thread_num();
}

static void add_iterations(void *sum)
{
    for (long start, end; GOMP_loop_dynamic_next(&start, &end);)
        for (long i = start; i < end; i++)
            *(_Atomic long *)sum += i;
    GOMP_loop_end_nowait();
}

static void add_sections(void *sum)
{
    for (unsigned section; (section = GOMP_sections_next());)
        *(_Atomic long *)sum += section;
    GOMP_sections_end_nowait();
}

static void check_split_regions(void)
{
    _Atomic long sums[3] = { 0 };
    GOMP_parallel_start(add_thread_bit, &sums[0], 4);
    add_thread_bit(&sums[0]);
    GOMP_parallel_end();
    GOMP_parallel_loop_dynamic_start(add_iterations, &sums[1], 0, 0, 100, 1, 7);
    add_iterations(&sums[1]);
    GOMP_parallel_end();
    GOMP_parallel_sections_start(add_sections, &sums[2], 2, 5);
    add_sections(&sums[2]);
    GOMP_parallel_end();
    CHECK(sums[0] == 15 && sums[1] == 4950 && sums[2] == 15 && omp_get_level() == 0);
}

static void check_fortran_settings(void)
{
    omp_set_num_threads_(&(int32_t){ 5 });
    CHECK(omp_get_max_threads_() == 5);
    omp_set_num_threads_8_(&(int64_t){ 2 });
#pragma omp parallel
    CHECK(omp_get_team_size_8_(&(int64_t){ 1 }) == 2 &&
          omp_get_team_size_8_(&(int64_t){ (1L << 32) + 1 }) == -1);
    int32_t kind = 0;
    int64_t chunk_size = -1;
    omp_set_schedule_(&(int32_t){ omp_sched_guided }, &(int32_t){ 9 });
    omp_get_schedule_8_(&kind, &chunk_size);
    CHECK(kind == omp_sched_guided && chunk_size == 9);
}

static void check_fortran_nest_lock(void)
{
    int64_t lock_and_guard[2] = { -1, -1 }, *lock = lock_and_guard;
    omp_init_nest_lock_(lock);
    omp_set_nest_lock_(lock);
    CHECK(omp_test_nest_lock_(lock) == 2);
#pragma omp parallel num_threads(2)
    CHECK(omp_test_nest_lock_(lock) == 0);
    omp_unset_nest_lock_(lock);
    omp_unset_nest_lock_(lock);
    omp_destroy_nest_lock_(lock);
    CHECK(lock_and_guard[1] == -1);
}

static void check_affinity_formats(void)
{
    char text[40];
    omp_set_affinity_format("%0.4n|%.4N|%4L|%{ancestor_tnum}|%0.3a|%%");
    CHECK(omp_get_affinity_format(text, 3) == 40 && strcmp(text, "%0") == 0);
    CHECK(omp_capture_affinity(nullptr, 0, "") == 23 &&
          omp_capture_affinity(text, sizeof text, nullptr) == 23);
    CHECK(strcmp(text, "0000|   1|0   |-1|-01|%") == 0);
    CHECK(omp_capture_affinity_(text, "<%N>%L", 5, 4) == 3 && memcmp(text, "<1>  ", 5) == 0);
}

int main(void)
{
    check_split_regions();
    check_affinity_formats();
    check_fortran_settings();
    check_fortran_nest_lock();
    finish_checks();
    return 0;
}
