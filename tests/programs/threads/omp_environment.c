/* Prints the settings that the OMP_* variables control, and the resulting effect of cancellation.
 */
#include <omp.h>
#include <stdio.h>
#include <unistd.h>

static void print_team_settings(void)
{
    omp_sched_t kind;
    int chunk_size;
    omp_get_schedule(&kind, &chunk_size);
    printf("schedule %x,%d dynamic %d levels %d limit %d priority %d bind %d\n", kind, chunk_size,
           omp_get_dynamic(), omp_get_max_active_levels(), omp_get_thread_limit(),
           omp_get_max_task_priority(), omp_get_proc_bind());
    omp_set_dynamic(0);
#pragma omp parallel
#pragma omp masked
#pragma omp parallel
#pragma omp masked
    printf("teams %d %d\n", omp_get_team_size(1), omp_get_team_size(2));
}

static void print_cancellation(void)
{
    int iteration_count = 0, past_barrier_count = 0, task_count = 0;
#pragma omp parallel num_threads(2)
    {
#pragma omp for schedule(dynamic)
        for (int i = 0; i < 100; i++) {
#pragma omp cancel for if (i == 0)
            usleep(1000);
#pragma omp cancellation point for
#pragma omp atomic
            iteration_count++;
        }
#pragma omp single
#pragma omp taskgroup
        for (int i = 0; i < 100; i++) {
#pragma omp task depend(inout : task_count)
            {
                task_count++;
#pragma omp cancel taskgroup if (i == 4)
            }
        }
#pragma omp cancel parallel if (omp_get_thread_num() == 1)
#pragma omp barrier
#pragma omp atomic
        past_barrier_count++;
    }
    printf("whole loop %d tasks %d past barrier %d\n", iteration_count == 100, task_count,
           past_barrier_count);
}

int main(void)
{
    print_team_settings();
    print_cancellation();
    return 0;
}
