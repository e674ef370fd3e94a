/* GOMP entry points for parallel regions, barriers, critical sections, single, cancellation and the
 * error directive. */
#include <stdio.h>

#include "sim/api/threads/entry.h"
#include "sim/runtime/job.h"
#include "sim/runtime/polling/poll.h"
#include "sim/threads/omp/region.h"
#include "sim/threads/omp/task.h"

#define PARALLEL_PARAMETERS void (*function)(void *), void *data, unsigned num_threads
#define REGION_SPEC(...) &(RegionSpec){ { function, data }, num_threads, __VA_ARGS__ }

OMP_ACTION(GOMP_parallel, the end of omp parallel, (PARALLEL_PARAMETERS, unsigned flags),
           region_run_parallel(thread, REGION_SPEC(.flags = flags)))

/* The first word of `data` points to the task reductions. */
OMP_CALL(unsigned, GOMP_parallel_reductions, the end of omp parallel,
         (PARALLEL_PARAMETERS, unsigned flags),
         region_run_parallel(thread,
                             REGION_SPEC(.flags = flags, .reductions = *(TaskReductions **)data)))

/* Code from GCC before version 4.9 calls `function` itself, between these two calls. */
OMP_ACTION(GOMP_parallel_start, omp parallel, (PARALLEL_PARAMETERS),
           region_begin_parallel(thread, REGION_SPEC(.flags = 0)))
OMP_ACTION(GOMP_parallel_end, the end of omp parallel, (void), region_end_parallel(thread))

#define DEFINE_BARRIERS(name, construct)                                                  \
    OMP_ACTION(name, construct, (void), team_wait_barrier(thread_get_omp_member(thread))) \
    OMP_CALL(bool, name##_cancel, construct, (void),                                      \
             team_wait_barrier(thread_get_omp_member(thread)))

DEFINE_BARRIERS(GOMP_barrier, omp barrier)
DEFINE_BARRIERS(GOMP_loop_end, the end of omp for)
DEFINE_BARRIERS(GOMP_sections_end, the end of omp sections)

/* A member releases a workshare only when it enters the next workshare, so these functions are
 * no-ops. */
OMP_FUNCTION(void, GOMP_loop_end_nowait, (void))
{
}

OMP_FUNCTION(void, GOMP_sections_end_nowait, (void))
{
}

#define DEFINE_CRITICAL_SECTION(name, construct, parameters, mutex) \
    OMP_ACTION(name##_start, construct, parameters,                 \
               mutex_lock(mutex, MUTEX_NORMAL, thread, NEVER))      \
    OMP_ACTION(name##_end, construct, parameters, mutex_unlock(mutex, MUTEX_NORMAL, thread))

DEFINE_CRITICAL_SECTION(GOMP_critical, omp critical, (void),
                        &process_get_omp_settings(thread->process)->critical_mutex)
DEFINE_CRITICAL_SECTION(GOMP_critical_name, omp critical, (Mutex * named_mutex), named_mutex)
DEFINE_CRITICAL_SECTION(GOMP_atomic, omp atomic, (void),
                        &process_get_omp_settings(thread->process)->atomic_mutex)

/* Returns nullptr in the member that runs the construct. The other members wait for and return its
 * copyprivate data. */
static void *start_copyprivate_single(OmpMember *member)
{
    if (workshare_claim_single(member))
        return nullptr;
    team_wait_barrier(member);
    return member->team->copyprivate_data;
}

OMP_CALL(bool, GOMP_single_start, omp single, (void),
         workshare_claim_single(thread_get_omp_member(thread)))
OMP_CALL(void *, GOMP_single_copy_start, omp single, (void),
         start_copyprivate_single(thread_get_omp_member(thread)))
OMP_ACTION(GOMP_single_copy_end, omp single, (void *data),
           thread_get_omp_member(thread)->team->copyprivate_data = data,
           team_wait_barrier(thread_get_omp_member(thread)))

static constexpr int CANCEL_PARALLEL = 1;
static constexpr int CANCEL_LOOP = 2;
static constexpr int CANCEL_SECTIONS = 4;
static constexpr int CANCEL_TASKGROUP = 8;

static void check_cancel_construct(int construct)
{
    omp_check_flags("omp cancel", construct,
                    CANCEL_PARALLEL | CANCEL_LOOP | CANCEL_SECTIONS | CANCEL_TASKGROUP);
}

static bool is_cancelled(Thread *thread, int construct)
{
    check_cancel_construct(construct);
    const OmpMember *member = thread_get_omp_member(thread);
    if (!process_get_omp_settings(thread->process)->cancellation)
        return false;
    thread_order_shared_access(thread);
    poll_record_potential_poll(thread);
    if (construct & (CANCEL_LOOP | CANCEL_SECTIONS))
        return member->team->loop_cancelled;
    return member->team->cancelled ||
           (construct == CANCEL_TASKGROUP && task_group_is_cancelled(member));
}

static bool cancel_construct(Thread *thread, int construct, bool do_cancel)
{
    OmpMember *member = thread_get_omp_member(thread);
    check_cancel_construct(construct);
    if (!do_cancel || !process_get_omp_settings(thread->process)->cancellation)
        return is_cancelled(thread, construct);
    thread_order_shared_access(thread);
    if (construct == CANCEL_PARALLEL)
        team_cancel_region(member);
    else if (construct == CANCEL_TASKGROUP)
        task_group_cancel(member);
    else
        member->team->loop_cancelled = true;
    return true;
}

OMP_CALL(bool, GOMP_cancel, omp cancel, (int construct, bool do_cancel),
         cancel_construct(thread, construct, do_cancel))
OMP_CALL(bool, GOMP_cancellation_point, omp cancellation point, (int construct),
         is_cancelled(thread, construct))

/* `message` may be nullptr. `length` is SIZE_MAX if `message` is null-terminated. */
static void print_error_directive(const char *severity, const char *message, size_t length)
{
    fprintf(stderr, "%s: error directive encountered%s%.*s\n", severity, message ? ": " : "",
            (int)MIN(length, INT_MAX), message ? message : "");
}

OMP_FUNCTION(void, GOMP_warning, (const char *message, size_t length))
{
    print_error_directive("warning", message, length);
}

OMP_FUNCTION(void, GOMP_error, (const char *message, size_t length))
{
    print_error_directive("fatal error", message, length);
    process_exit(thread_current, EXIT_FAILURE);
}
