#include "sim/threads/omp/dependences.h"

#include "tests/unit/unit.h"

static constexpr int TASK_COUNT = 60;
static constexpr int ADDRESS_COUNT = 4;

typedef struct {
    DependenceNode *node;
    int read_index, write_index;
    bool ready, finished;
} TestTask;

static void mark_task_ready(void *task, [[maybe_unused]] Picoseconds time_ps)
{
    ((TestTask *)task)->ready = true;
}

static bool has_unfinished_conflict(const TestTask *tasks, const TestTask *task)
{
    for (const TestTask *earlier = tasks; earlier < task; earlier++)
        if (!earlier->finished &&
            (earlier->write_index == task->write_index ||
             earlier->write_index == task->read_index || earlier->read_index == task->write_index))
            return true;
    return false;
}

static void add_random_task(GHashTable **accesses, TestTask *task, GRand *random)
{
    static char variables[ADDRESS_COUNT];
    *task = (TestTask){ .read_index = g_rand_int_range(random, 0, ADDRESS_COUNT),
                        .write_index = g_rand_int_range(random, 0, ADDRESS_COUNT) };
    void *in_depobj[] = { &variables[task->read_index], (void *)1 };
    void *short_form[] = { (void *)2, (void *)1, &variables[task->write_index],
                           &variables[task->read_index] };
    void *long_form[] = { 0, (void *)2, (void *)1, 0, 0, &variables[task->write_index], in_depobj };
    task->node =
        dependences_add_task(accesses, task, g_rand_boolean(random) ? short_form : long_form);
    task->ready = !task->node->blocked;
}

static void test_task_is_ready_iff_no_earlier_task_conflicts(void)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    for (int trial = 0; trial < 20; trial++) {
        g_autoptr(GHashTable) accesses = nullptr;
        TestTask tasks[TASK_COUNT];
        for (int added_count = 0, finished_count = 0; finished_count < TASK_COUNT;) {
            if (added_count < TASK_COUNT)
                add_random_task(&accesses, &tasks[added_count++], random);
            TestTask *task = &tasks[g_rand_int_range(random, 0, added_count)];
            CU_ASSERT_FATAL(task->finished || task->ready == !has_unfinished_conflict(tasks, task));
            if (task->ready && !task->finished) {
                task->finished = true;
                dependences_finish_task(task->node, ++finished_count, mark_task_ready);
            }
        }
    }
}

UNIT_MAIN(TEST(test_task_is_ready_iff_no_earlier_task_conflicts))
