/* Prints the place list, and then each thread's place and partition. The arguments are the sizes of
 * a team and, optionally, of its nested teams. */
#define _GNU_SOURCE
#include <omp.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>

enum { MAX_COUNT = 64, TEXT_BYTES = 40 };

static void print_places(void)
{
    for (int place_num = 0; place_num < omp_get_num_places(); place_num++) {
        int cores[MAX_COUNT];
        omp_get_place_proc_ids(place_num, cores);
        for (int i = 0, core_count = omp_get_place_num_procs(place_num); i < core_count; i++)
            printf("%d%c", cores[i], i + 1 < core_count ? ',' : ' ');
    }
    puts("");
}

/* Aborts unless the thread's affinity mask is its place, and it runs on a core of that place. */
static void check_binding(void)
{
    int cores[MAX_COUNT];
    cpu_set_t expected, actual;
    const int place_num = omp_get_place_num();
    if (place_num < 0)
        return;
    omp_get_place_proc_ids(place_num, cores);
    CPU_ZERO(&expected);
    for (int i = 0; i < omp_get_place_num_procs(place_num); i++)
        CPU_SET(cores[i], &expected);
    sched_getaffinity(0, sizeof actual, &actual);
    if (!CPU_EQUAL(&expected, &actual) || !CPU_ISSET(sched_getcpu(), &expected))
        abort();
}

static void format_assignment(char *text)
{
    check_binding();
    int place_nums[MAX_COUNT];
    const int place_count = omp_get_partition_num_places();
    omp_get_partition_place_nums(place_nums);
    if (place_count == 0)
        snprintf(text, TEXT_BYTES, "%d[]", omp_get_place_num());
    else
        snprintf(text, TEXT_BYTES, "%d[%d-%d]", omp_get_place_num(), place_nums[0],
                 place_nums[place_count - 1]);
}

int main(int argc, char **argv)
{
    static char assignments[MAX_COUNT][TEXT_BYTES];
    const int outer_size = (int)strtol(argv[1], nullptr, 10);
    const int inner_size = argc > 2 ? (int)strtol(argv[2], nullptr, 10) : 1;
    print_places();
    /* The second region changes no thread's affinity. */
    for (int i = 0; i < 2; i++) {
#pragma omp parallel num_threads(outer_size)
#pragma omp parallel num_threads(inner_size)
        format_assignment(
            assignments[omp_get_ancestor_thread_num(1) * inner_size + omp_get_thread_num()]);
    }
    for (int i = 0; i < outer_size * inner_size; i++)
        printf("%s ", assignments[i]);
    puts("");
    return 0;
}
