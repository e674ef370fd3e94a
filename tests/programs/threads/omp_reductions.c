/* Task reductions, scan and conditional lastprivate. */
// run: -t 1 --compute none
// run: -n 2 -t 5
// native
#include <omp.h>
#include <unistd.h>

#include "check.h"

enum { COUNT = 40, SUM = COUNT * (COUNT - 1) / 2 };

static long total;

static void add_in_task(int value)
{
#pragma omp task in_reduction(+ : total)
    {
        usleep(value % 3);
        total += value;
    }
}

static void check_total(long expected)
{
#pragma omp single
    {
        CHECK(total == expected);
        total = 0;
    }
}

static void check_taskgroups(int iteration_count)
{
    long product = 1, histogram[4] = { 0 };
#pragma omp taskgroup task_reduction(+ : total, histogram[1 : 2])
#pragma omp taskgroup task_reduction(* : product)
    for (int i = 0; i < COUNT; i++) {
#pragma omp task in_reduction(+ : total, histogram[1 : 2]) in_reduction(* : product)
        {
            histogram[1 + i % 2]++;
            product *= i < 10 ? 2 : 1;
#pragma omp task in_reduction(+ : total)
            total += i;
        }
    }
    CHECK(total == SUM && product == 1024 && histogram[1] == COUNT / 2 &&
          histogram[2] == COUNT / 2);
    total = 0;
#pragma omp taskloop reduction(+ : total) grainsize(3)
    for (int i = 0; i < iteration_count; i++)
        total += i;
    CHECK(total == iteration_count * (iteration_count - 1) / 2);
    total = 0;
}

static void check_worksharing(unsigned long long count)
{
#pragma omp for reduction(task, + : total)
    for (int i = 0; i < COUNT; i++)
        add_in_task(i);
    check_total(SUM);
#pragma omp for reduction(task, + : total) schedule(nonmonotonic : runtime)
    for (unsigned long long i = 0; i < count; i++)
        add_in_task((int)i);
    check_total(SUM);
#pragma omp for reduction(task, + : total) schedule(guided) ordered
    for (int i = 0; i < COUNT; i++) {
#pragma omp ordered
        add_in_task(i);
    }
    check_total(SUM);
#pragma omp for reduction(task, + : total) schedule(dynamic) ordered(1)
    for (int i = 0; i < COUNT; i++) {
#pragma omp ordered doacross(sink : i - 1)
        add_in_task(i);
#pragma omp ordered doacross(source:)
    }
    check_total(SUM);
#pragma omp sections reduction(task, + : total)
    {
        add_in_task(3);
#pragma omp section
        add_in_task(4);
    }
    check_total(7);
#ifndef __clang__ /* clang-tidy rejects the task modifier here */
#pragma omp scope reduction(task, + : total)
    add_in_task(2);
    check_total(2L * omp_get_num_threads());
#endif
}

static int last_multiple;

static void check_conditional_lastprivate(void)
{
#pragma omp for lastprivate(conditional : last_multiple) schedule(dynamic)
    for (int i = 0; i < COUNT; i++)
        if (i % 7 == 0)
            last_multiple = i;
    CHECK(last_multiple == 35);
}

static void check_scans(void)
{
    int sum = 0, inclusive[COUNT], exclusive[COUNT];
#pragma omp parallel for reduction(inscan, + : sum)
    for (int i = 0; i < COUNT; i++) {
        sum += i;
#pragma omp scan inclusive(sum)
        inclusive[i] = sum;
    }
#pragma omp parallel for reduction(inscan, + : sum)
    for (int i = 0; i < COUNT; i++) {
        exclusive[i] = sum;
#pragma omp scan exclusive(sum)
        sum += i;
    }
    for (int i = 0; i < COUNT; i++)
        CHECK(inclusive[i] == i * (i + 1) / 2 && exclusive[i] == SUM + inclusive[i] - i);
}

int main(void)
{
#pragma omp parallel
    {
#pragma omp single
        {
            check_taskgroups(COUNT);
            check_taskgroups(0);
        }
        check_worksharing(COUNT);
        check_conditional_lastprivate();
    }
#pragma omp parallel reduction(task, + : total)
    add_in_task(5);
    check_total(5L * omp_get_max_threads());
    check_scans();
    /* Last, since libgomp can hang in a region that follows a task reduction outside any region. */
    check_taskgroups(COUNT);
    check_worksharing(COUNT);
    finish_checks();
    return 0;
}
