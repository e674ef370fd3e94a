/* GOMP entry points for tasks. Priorities are hints, and are ignored. */
#include "sim/api/threads/omp_fortran.h"
#include "sim/runtime/memory/heap.h"
#include "sim/runtime/polling/poll.h"
#include "sim/threads/omp/task.h"
#include "sim/threads/omp/workshare.h"

static constexpr unsigned FLAG_UNTIED = 1 << 0;
static constexpr unsigned FLAG_FINAL = 1 << 1;
static constexpr unsigned FLAG_MERGEABLE = 1 << 2;
static constexpr unsigned FLAG_DEPEND = 1 << 3;
static constexpr unsigned FLAG_PRIORITY = 1 << 4;
static constexpr unsigned FLAG_ASCENDING = 1 << 8;
static constexpr unsigned FLAG_GRAINSIZE = 1 << 9;
static constexpr unsigned FLAG_IF = 1 << 10;
static constexpr unsigned FLAG_NOGROUP = 1 << 11;
static constexpr unsigned FLAG_REDUCTION = 1 << 12;
static constexpr unsigned FLAG_DETACH = 1 << 13;
static constexpr unsigned FLAG_STRICT = 1 << 14;

static constexpr unsigned COMMON_FLAGS = FLAG_UNTIED | FLAG_FINAL | FLAG_MERGEABLE | FLAG_PRIORITY;
static constexpr unsigned TASK_FLAGS = COMMON_FLAGS | FLAG_DEPEND | FLAG_DETACH;
static constexpr unsigned TASKLOOP_FLAGS = COMMON_FLAGS | FLAG_ASCENDING | FLAG_GRAINSIZE |
                                           FLAG_IF | FLAG_NOGROUP | FLAG_REDUCTION | FLAG_STRICT;

#define TASK_PARAMETERS                                                                  \
    void (*function)(void *), void *data, void (*copy)(void *, void *), long data_bytes, \
        long alignment

#define TASK_SPEC(...)                                                        \
    (TaskSpec)                                                                \
    {                                                                         \
        .body = { function, data }, .copy = copy, .data_bytes = data_bytes,   \
        .data_alignment = alignment, .final = flags & FLAG_FINAL, __VA_ARGS__ \
    }

/* Older compilers pass fewer arguments, so an argument is read only if its flag is set. */
OMP_ACTION(GOMP_task, omp task,
           (TASK_PARAMETERS, bool deferrable, unsigned flags, void **depend,
            [[maybe_unused]] int priority, void **event),
           omp_check_flags("GOMP_task", flags, TASK_FLAGS);
           task_spawn(thread_get_omp_member(thread),
                      &TASK_SPEC(.deferrable = deferrable,
                                 .dependences = (flags & FLAG_DEPEND) ? depend : nullptr,
                                 .event = (flags & FLAG_DETACH) ? event : nullptr)))
OMP_ACTION(omp_fulfill_event, omp_fulfill_event, (void *event), task_fulfill_event(thread, event))
FORTRAN_ALIAS(omp_fulfill_event)
OMP_ACTION(GOMP_taskwait, omp taskwait, (void), task_wait_children(thread_get_omp_member(thread)))
OMP_ACTION(GOMP_taskwait_depend, omp taskwait, (void **depend),
           task_spawn_empty(thread_get_omp_member(thread), depend, false))
OMP_ACTION(GOMP_taskwait_depend_nowait, omp taskwait, (void **depend),
           task_spawn_empty(thread_get_omp_member(thread), depend, true))
OMP_ACTION(GOMP_taskyield, omp taskyield, (void),
           if (!task_yield(thread_get_omp_member(thread))) poll_yield_thread(thread))
OMP_ACTION(GOMP_taskgroup_start, omp taskgroup, (void),
           task_group_begin(thread_get_omp_member(thread), false))
OMP_ACTION(GOMP_taskgroup_end, the end of omp taskgroup, (void),
           task_group_end(thread_get_omp_member(thread)))

OMP_FUNCTION(void, GOMP_taskgroup_reduction_register, (TaskReductions * reductions))
{
    OmpMember *member = thread_get_omp_member(thread_current);
    reduction_register(member, reductions,
                       reduction_allocate_copies(reductions, member->team->size));
}

OMP_FUNCTION(void, GOMP_taskgroup_reduction_unregister, (TaskReductions * reductions))
{
    heap_free(reductions->copies);
}

OMP_FUNCTION(void, GOMP_task_reduction_remap,
             (size_t item_count, size_t original_count, void **addresses))
{
    reduction_remap_addresses(thread_get_omp_member(thread_current), item_count, original_count,
                              addresses);
}

/* `clause_value` is the value of the grainsize or num_tasks clause, or 0 without either clause. */
static uint64_t count_tasks(const OmpMember *member, uint64_t iteration_count, unsigned flags,
                            uint64_t clause_value)
{
    if (!(flags & FLAG_GRAINSIZE))
        return MIN(iteration_count, clause_value ? clause_value : (uint64_t)member->team->size);
    return flags & FLAG_STRICT ? (iteration_count - 1) / clause_value + 1
                               : MAX(1, iteration_count / clause_value);
}

static void run_taskloop(OmpMember *member, TaskSpec spec, LoopRange range, unsigned flags,
                         uint64_t clause_value)
{
    omp_check_flags("GOMP_taskloop", flags, TASKLOOP_FLAGS);
    /* The task's data starts with the two bounds, which the reductions follow. */
    TaskReductions *reductions =
        (flags & FLAG_REDUCTION) ? ((TaskReductions **)spec.body.data)[2] : nullptr;
    if (range.iteration_count == 0) {
        if (reductions)
            reductions->copies = nullptr;
        return;
    }
    const uint64_t task_count = count_tasks(member, range.iteration_count, flags, clause_value);
    const bool fixed_length = (flags & FLAG_GRAINSIZE) && (flags & FLAG_STRICT);
    if (!(flags & FLAG_NOGROUP))
        task_group_begin(member, false);
    if (reductions)
        GOMP_taskgroup_reduction_register(reductions);
    for (uint64_t i = 0, begin = 0; i < task_count; i++) {
        const uint64_t length = fixed_length ? MIN(clause_value, range.iteration_count - begin)
                                             : range.iteration_count / task_count +
                                                   (i < range.iteration_count % task_count);
        const uint64_t bounds[] = { loop_range_get_value(&range, begin),
                                    loop_range_get_value(&range, begin + length) };
        spec.bounds = bounds;
        task_spawn(member, &spec);
        begin += length;
    }
    if (!(flags & FLAG_NOGROUP))
        task_group_end(member);
}

#define DEFINE_TASKLOOP(name, Index, range)                                         \
    OMP_ACTION(name, omp taskloop,                                                  \
               (TASK_PARAMETERS, unsigned flags, unsigned long clause_value,        \
                [[maybe_unused]] int priority, Index start, Index end, Index step), \
               run_taskloop(thread_get_omp_member(thread),                          \
                            TASK_SPEC(.deferrable = flags & FLAG_IF), range, flags, clause_value))

DEFINE_TASKLOOP(GOMP_taskloop, long, loop_range_make_signed(start, end, step))
DEFINE_TASKLOOP(GOMP_taskloop_ull, uint64_t,
                loop_range_make_unsigned(flags &FLAG_ASCENDING, start, end, step))
