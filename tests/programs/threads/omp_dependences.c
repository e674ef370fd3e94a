/* Dependence kinds, detached tasks and deferred target tasks. Upper time bounds apply only in
 * simulation. */
// run: -t 8 --compute none
// run: -n 2 -t 2 --compute none
// native
#include <omp.h>
#include <pthread.h>
#include <unistd.h>

#include "timing.h"

#define TOLERANCE_S 0.0005

/* Only their addresses are used, in depend clauses. */
int item, gate;

static void check_all_memory(void)
{
    int value = 0, observed = -1, later_observed = -1;
#pragma omp task depend(out : value) shared(value)
    {
        usleep(10000);
        value = 1;
    }
#pragma omp task depend(out : omp_all_memory) shared(value, observed)
    {
        usleep(10000);
        observed = value;
    }
#pragma omp task depend(in : item) shared(observed, later_observed)
    later_observed = observed;
#pragma omp taskwait
    CHECK(observed == 1 && later_observed == 1);
}

static void check_inoutset_overlaps(void)
{
    const double start_s = get_time_s();
    for (int i = 0; i < 4; i++) {
#pragma omp task depend(inoutset : item)
        usleep(10000);
    }
    for (int i = 0; i < 4; i++) {
#pragma omp task depend(in : item)
        usleep(10000);
    }
#pragma omp taskwait
    CHECK_ELAPSED(start_s, 0.02, TOLERANCE_S);
}

static void check_mutexinoutset_is_unordered(void)
{
    const double start_s = get_time_s();
#pragma omp task depend(out : gate)
    usleep(20000);
#pragma omp task depend(in : gate) depend(mutexinoutset : item)
    usleep(5000);
#pragma omp task depend(mutexinoutset : item)
    usleep(19000);
#pragma omp taskwait
    CHECK_ELAPSED(start_s, 0.025, TOLERANCE_S);
}

static void check_deferred_target(void)
{
    int values[2] = { 3, 4 }, sum = 0;
    const double start_s = get_time_s();
#pragma omp task depend(out : gate)
    usleep(10000);
#pragma omp target nowait depend(in : gate) firstprivate(values) map(from : sum)
    sum = values[0] + values[1];
    values[0] = 0;
#pragma omp target update to(gate) nowait depend(inout : gate)
    omp_depend_t object;
#pragma omp depobj(object) depend(inout : gate)
    omp_target_memcpy_async(&values[1], &sum, sizeof sum, 0, 0, 0, 0, 1, &object);
#pragma omp taskwait nowait depend(inout : gate)
    CHECK_ELAPSED(start_s, 0, TOLERANCE_S);
#pragma omp taskwait depend(in : gate)
    CHECK_ELAPSED(start_s, 0.01, TOLERANCE_S);
    CHECK(sum == 7 && values[1] == 7);
#pragma omp taskwait
}

static void *fulfill_after_delay(void *event)
{
    usleep(10000);
    omp_fulfill_event((omp_event_handle_t)event);
    return nullptr;
}

static void check_detach(bool deferred)
{
    omp_event_handle_t event;
    pthread_t thread;
    const double start_s = get_time_s();
#pragma omp task detach(event) depend(out : item) shared(thread) if (deferred)
    // NOLINTNEXTLINE(clang-analyzer-core.CallAndMessage): the detach clause sets `event`
    pthread_create(&thread, nullptr, fulfill_after_delay, (void *)event);
#pragma omp task depend(in : item)
    CHECK_ELAPSED(start_s, 0.01, TOLERANCE_S);
#pragma omp taskwait
    pthread_join(thread, nullptr);
}

enum { KIND_IN, KIND_OUT, KIND_INOUTSET, KIND_MUTEXINOUTSET, KIND_COUNT };

enum { TASK_COUNT = 60, ACCESS_COUNT = 2, ITEM_COUNT = 3 };

typedef struct {
    int items[ACCESS_COUNT], kinds[ACCESS_COUNT];
    bool writes_all_memory;
    int duration_us;
    double start_s, end_s;
} RandomTask;

static void init_depend_object(omp_depend_t *object, int *address, int kind)
{
    if (kind == KIND_IN) { // NOLINT(bugprone-branch-clone): the directives differ
#pragma omp depobj(*object) depend(in : *address)
    } else if (kind == KIND_OUT) {
#pragma omp depobj(*object) depend(inout : *address)
    } else if (kind == KIND_INOUTSET) {
#pragma omp depobj(*object) depend(inoutset : *address)
    } else {
#pragma omp depobj(*object) depend(mutexinoutset : *address)
    }
}

static void run_random_task(RandomTask *task)
{
    task->start_s = get_time_s();
    usleep(task->duration_us);
    task->end_s = get_time_s();
}

static void spawn_random_task(RandomTask *task, unsigned *seed)
{
    static int items[ITEM_COUNT];
    omp_depend_t objects[ACCESS_COUNT];
    *task = (RandomTask){ .writes_all_memory = rand_r(seed) % 20 == 0,
                          .duration_us = 100 + rand_r(seed) % 400 };
    for (int i = 0; i < ACCESS_COUNT; i++) {
        task->items[i] = rand_r(seed) % ITEM_COUNT;
#ifndef EPSIM
        /* libgomp does not order a task that has two dependence kinds on one item. */
        if (i > 0 && task->items[i] == task->items[0])
            task->items[i] = (task->items[0] + 1) % ITEM_COUNT;
#endif
        task->kinds[i] =
            rand_r(seed) % 2 ? task->items[i] + (task->items[i] > 0) : rand_r(seed) % KIND_COUNT;
        init_depend_object(&objects[i], &items[task->items[i]], task->kinds[i]);
    }
    if (task->writes_all_memory) {
#pragma omp task depend(inout : omp_all_memory)
        run_random_task(task);
    } else {
#pragma omp task depend(iterator(i = 0 : ACCESS_COUNT), depobj : *(objects + i))
        run_random_task(task);
    }
}

typedef enum { CONFLICT_NONE, CONFLICT_EXCLUSIVE, CONFLICT_ORDERED } Conflict;

static Conflict get_conflict(const RandomTask *first, const RandomTask *second)
{
    if (first->writes_all_memory || second->writes_all_memory)
        return CONFLICT_ORDERED;
    Conflict conflict = CONFLICT_NONE;
    for (int i = 0; i < ACCESS_COUNT; i++)
        for (int j = 0; j < ACCESS_COUNT; j++) {
            if (first->items[i] != second->items[j])
                continue;
            if (first->kinds[i] != second->kinds[j] || first->kinds[i] == KIND_OUT)
                return CONFLICT_ORDERED;
            if (first->kinds[i] == KIND_MUTEXINOUTSET)
                conflict = CONFLICT_EXCLUSIVE;
        }
    return conflict;
}

/* No task overlaps a conflicting task. In simulation, each also starts as soon as it is created or
 * a conflicting task ends. */
static void check_random_graph(unsigned seed)
{
    RandomTask tasks[TASK_COUNT];
    const double start_s = get_time_s();
    for (int i = 0; i < TASK_COUNT; i++)
        spawn_random_task(&tasks[i], &seed);
#pragma omp taskwait
    for (int i = 0; i < TASK_COUNT; i++) {
        double ready_s = start_s;
        for (int j = 0; j < TASK_COUNT; j++) {
            const Conflict conflict = i == j ? CONFLICT_NONE : get_conflict(&tasks[i], &tasks[j]);
            const bool ended_before = tasks[j].end_s <= tasks[i].start_s;
            CHECK(conflict != CONFLICT_ORDERED || j > i || ended_before);
            CHECK(conflict != CONFLICT_EXCLUSIVE || ended_before ||
                  tasks[i].end_s <= tasks[j].start_s);
            if (conflict != CONFLICT_NONE && ended_before && tasks[j].end_s > ready_s)
                ready_s = tasks[j].end_s;
        }
#ifdef EPSIM
        CHECK(tasks[i].start_s - ready_s < 50e-6);
#endif
    }
}

int main(void)
{
#pragma omp parallel num_threads(32)
#pragma omp single
    {
        check_all_memory();
        check_inoutset_overlaps();
        check_mutexinoutset_is_unordered();
        check_deferred_target();
        check_detach(true);
        check_detach(false);
        for (unsigned seed = 1; seed <= 20; seed++)
            check_random_graph(seed);
    }
    check_detach(true);
    finish_checks();
    return 0;
}
