/* Target and teams constructs, and the device routines, on the host. */
// run: -n 2 -t 4
// native
#include <omp.h>
#include <string.h>

#include "check.h"

static void check_thread_limit(int thread_limit)
{
    int thread_count = 0;
#pragma omp target thread_limit(2) map(from : thread_count)
#pragma omp parallel num_threads(4)
#pragma omp single
    thread_count = omp_get_num_threads();
    CHECK(thread_count == 2);
#pragma omp target thread_limit(thread_limit) map(from : thread_count)
    thread_count = omp_get_thread_limit();
    CHECK(thread_count == thread_limit);
}

static void check_host_teams(void)
{
    int team_mask = 0;
#pragma omp teams num_teams(4) thread_limit(2) reduction(| : team_mask)
#pragma omp parallel num_threads(3)
    {
        CHECK(omp_get_num_teams() == 4 && omp_get_num_threads() == 2);
#pragma omp masked
        team_mask |= 1 << omp_get_team_num();
    }
    CHECK(team_mask == 15 && omp_get_num_teams() == 1 && omp_get_team_num() == 0);
    CHECK(omp_get_thread_limit() > 2);
    omp_set_num_teams(5);
    omp_set_teams_thread_limit(1);
    CHECK(omp_get_max_teams() == 5 && omp_get_teams_thread_limit() == 1);
#pragma omp teams
#pragma omp parallel
    CHECK(omp_get_num_teams() == 5 && omp_get_num_threads() == 1);
}

static void check_device_memory(int host)
{
    char *block = omp_target_alloc(8, host), text[8] = "";
    CHECK(block && !omp_target_alloc(8, 1) && omp_get_mapped_ptr(block, host) == block);
    CHECK(omp_target_is_present(block, host) && omp_target_is_accessible(block, 8, host));
    CHECK(omp_target_associate_ptr(text, block, 8, 0, host) != 0);
    CHECK(omp_target_memcpy(block, "abc", 3, 2, 1, host, 1) != 0);
    omp_depend_t object;
#pragma omp depobj(object) depend(inout : *block)
#pragma omp task depend(depobj : object)
    CHECK(omp_target_memcpy(block, "abc", 3, 2, 1, host, host) == 0);
    CHECK(omp_target_memcpy_async(text, block, 3, 0, 2, host, host, 1, &object) == 0);
#pragma omp taskwait
    CHECK(strcmp(text, "bc") == 0);
    CHECK(omp_target_memset(block, 'x', 8, host) == block && block[7] == 'x');
    omp_target_free(block, host);
}

static void check_rectangle_copy(void)
{
    int source[3][4][5], destination[2][3][4] = { 0 };
    for (int i = 0; i < 60; i++)
        source[i / 20][i / 5 % 4][i % 5] = i;
    CHECK(omp_target_memcpy_rect(destination, source, sizeof(int), 3, (size_t[]){ 2, 2, 3 },
                                 (size_t[]){ 0, 1, 1 }, (size_t[]){ 1, 2, 0 },
                                 (size_t[]){ 2, 3, 4 }, (size_t[]){ 3, 4, 5 }, 0, 0) == 0);
    for (int i = 0; i < 24; i++) {
        const int x = i / 12, y = i / 4 % 3, z = i % 4;
        CHECK(destination[x][y][z] == (y > 0 && z > 0 ? source[x + 1][y + 1][z - 1] : 0));
    }
}

int main(void)
{
    check_thread_limit(100000);
    omp_set_default_device(omp_initial_device);
    CHECK(omp_get_default_device() == -1 && omp_get_device_num() == omp_get_initial_device());
#pragma omp parallel num_threads(3)
#pragma omp single
    {
        check_device_memory(omp_initial_device);
        check_device_memory(omp_get_initial_device());
        CHECK(omp_pause_resource_all(omp_pause_soft) != 0 && !omp_in_explicit_task());
#pragma omp task
        CHECK(omp_in_explicit_task());
    }
    CHECK(omp_pause_resource(omp_pause_hard, 0) == 0);
    check_rectangle_copy();
    check_host_teams();
    finish_checks();
    return 0;
}
