/* OpenMP's runtime library routines, except those for devices, tasks, affinity and memory. */
#include "sim/api/threads/omp_fortran.h"
#include "sim/runtime/polling/poll.h"

static OmpControls *get_controls(void)
{
    return &thread_get_omp_member(thread_current)->scope->controls;
}

static const OmpMember *find_ancestor(const OmpMember *member, int level)
{
    while (member && member->team->level != level)
        member = member->team->parent;
    return member;
}

OMP_GETTER(omp_get_thread_num, member->thread_num)
OMP_GETTER(omp_get_num_threads, member->team->size)
OMP_GETTER(omp_in_parallel, member->team->active_level > 0)
OMP_GETTER(omp_in_final, member->scope->final)
OMP_GETTER(omp_in_explicit_task, member->scope->explicit)
OMP_GETTER(omp_get_level, member->team->level)
OMP_GETTER(omp_get_active_level, member->team->active_level)
OMP_INDEXED_GETTER(omp_get_ancestor_thread_num, level,
                   find_ancestor(member, level) ? find_ancestor(member, level)->thread_num : -1)
OMP_INDEXED_GETTER(omp_get_team_size, level,
                   find_ancestor(member, level) ? find_ancestor(member, level)->team->size : -1)
OMP_GETTER(omp_get_num_procs, member->thread->process->slot.core_count)
OMP_GETTER(omp_get_cancellation, process_get_omp_settings(member->thread->process)->cancellation)
OMP_GETTER(omp_get_max_task_priority,
           process_get_omp_settings(member->thread->process)->max_task_priority)
OMP_GETTER(omp_get_max_threads, get_controls()->thread_count)
OMP_GETTER(omp_get_thread_limit, get_controls()->thread_limit)
OMP_GETTER(omp_get_dynamic, get_controls()->dynamic)
OMP_GETTER(omp_get_max_active_levels, get_controls()->max_active_levels)
OMP_GETTER(omp_get_supported_active_levels, OMP_SUPPORTED_ACTIVE_LEVELS)
OMP_GETTER(omp_get_nested, get_controls()->max_active_levels > MAX(1, member->team->active_level))

OMP_SETTER(omp_set_num_threads, thread_count, get_controls()->thread_count = MAX(thread_count, 1))
OMP_SETTER(omp_set_dynamic, dynamic, get_controls()->dynamic = dynamic)
OMP_SETTER(omp_set_max_active_levels, levels,
           if (levels >= 0) get_controls()->max_active_levels = MIN(levels,
                                                                    OMP_SUPPORTED_ACTIVE_LEVELS))
OMP_SETTER(omp_set_nested, nested,
           omp_set_max_active_levels(nested ? OMP_SUPPORTED_ACTIVE_LEVELS
                                            : MIN(get_controls()->max_active_levels, 1)))
OMP_FUNCTION(void, omp_set_schedule, (unsigned kind, int chunk_size))
{
    const unsigned base_kind = kind & ~OMP_MONOTONIC;
    if (base_kind >= OMP_STATIC && base_kind <= OMP_AUTO)
        get_controls()->schedule = (OmpSchedule){ kind, MAX(chunk_size, base_kind != OMP_STATIC) };
}

OMP_FUNCTION(void, omp_get_schedule, (unsigned *kind, int *chunk_size))
{
    *kind = get_controls()->schedule.kind;
    *chunk_size = get_controls()->schedule.chunk_size;
}

/* As in libgomp, Fortran does not see the monotonic modifier. */
#define DEFINE_FORTRAN_SCHEDULE(suffix, Integer)                                        \
    OMP_FUNCTION(void, omp_set_schedule##suffix,                                        \
                 (const unsigned *kind, const Integer *chunk_size))                     \
    {                                                                                   \
        omp_set_schedule(*kind, clamp_to_int(*chunk_size));                             \
    }                                                                                   \
    OMP_FUNCTION(void, omp_get_schedule##suffix, (unsigned *kind, Integer *chunk_size)) \
    {                                                                                   \
        *kind = get_controls()->schedule.kind & ~OMP_MONOTONIC;                         \
        *chunk_size = get_controls()->schedule.chunk_size;                              \
    }

DEFINE_FORTRAN_SCHEDULE(_, int32_t)
DEFINE_FORTRAN_SCHEDULE(_8_, int64_t)

OMP_CALL(double, omp_get_wtime, omp_get_wtime, (void), ps_to_seconds(poll_read_clock(thread)))

OMP_FUNCTION(double, omp_get_wtick, (void))
{
    return ps_to_seconds(NANOSECOND);
}

FORTRAN_ALIAS(omp_get_wtime)
FORTRAN_ALIAS(omp_get_wtick)

OMP_SETTER(omp_display_env, verbose, settings_print(member->thread->process, verbose))

/* A nestable lock belongs to a task, not to its thread. */
typedef struct {
    Mutex mutex;
    int depth;
    const TaskScope *owner;
} NestLock;

/* Returns the new nesting depth, or 0 if another task owns `lock` and `blocking` is false. */
static int set_nest_lock(NestLock *lock, Thread *thread, bool blocking)
{
    const TaskScope *task = thread_get_omp_member(thread)->scope;
    if (lock->owner != task && (blocking ? mutex_lock(&lock->mutex, MUTEX_NORMAL, thread, NEVER)
                                         : mutex_try_lock(&lock->mutex, MUTEX_NORMAL, thread)) != 0)
        return 0;
    lock->owner = task;
    return ++lock->depth;
}

static void unset_nest_lock(NestLock *lock, Thread *thread)
{
    if (--lock->depth == 0) {
        lock->owner = nullptr;
        mutex_unlock(&lock->mutex, MUTEX_NORMAL, thread);
    }
}

#define DEFINE_LOCK_RESET(name, Type, ...)                 \
    OMP_FUNCTION(void, name, (Type * lock, ##__VA_ARGS__)) \
    {                                                      \
        *lock = (Type){ 0 };                               \
    }

DEFINE_LOCK_RESET(omp_init_lock, Mutex)
DEFINE_LOCK_RESET(omp_init_lock_with_hint, Mutex, [[maybe_unused]] int hint)
DEFINE_LOCK_RESET(omp_destroy_lock, Mutex)
DEFINE_LOCK_RESET(omp_init_nest_lock, NestLock)
DEFINE_LOCK_RESET(omp_init_nest_lock_with_hint, NestLock, [[maybe_unused]] int hint)
DEFINE_LOCK_RESET(omp_destroy_nest_lock, NestLock)

OMP_ACTION(omp_set_lock, omp_set_lock, (Mutex * lock),
           mutex_lock(lock, MUTEX_NORMAL, thread, NEVER))
OMP_ACTION(omp_unset_lock, omp_unset_lock, (Mutex * lock), mutex_unlock(lock, MUTEX_NORMAL, thread))
OMP_CALL(int, omp_test_lock, omp_test_lock, (Mutex * lock),
         mutex_try_lock(lock, MUTEX_NORMAL, thread) == 0)
OMP_ACTION(omp_set_nest_lock, omp_set_nest_lock, (NestLock * lock),
           set_nest_lock(lock, thread, true))
OMP_ACTION(omp_unset_nest_lock, omp_unset_nest_lock, (NestLock * lock),
           unset_nest_lock(lock, thread))
OMP_CALL(int, omp_test_nest_lock, omp_test_nest_lock, (NestLock * lock),
         set_nest_lock(lock, thread, false))

FORTRAN_ALIAS(omp_init_lock)
FORTRAN_ALIAS(omp_init_lock_with_hint)
FORTRAN_ALIAS(omp_destroy_lock)
FORTRAN_ALIAS(omp_set_lock)
FORTRAN_ALIAS(omp_unset_lock)
FORTRAN_ALIAS(omp_test_lock)

/* Fortran's nestable lock has eight bytes, so it points to a NestLock. */
OMP_FUNCTION(void, omp_init_nest_lock_, (NestLock * *lock))
{
    *lock = g_new0(NestLock, 1);
}

OMP_FUNCTION(void, omp_init_nest_lock_with_hint_, (NestLock * *lock))
{
    omp_init_nest_lock_(lock);
}

OMP_FUNCTION(void, omp_destroy_nest_lock_, (NestLock * *lock))
{
    g_clear_pointer(lock, g_free);
}

OMP_ACTION(omp_set_nest_lock_, omp_set_nest_lock, (NestLock * *lock),
           set_nest_lock(*lock, thread, true))
OMP_ACTION(omp_unset_nest_lock_, omp_unset_nest_lock, (NestLock * *lock),
           unset_nest_lock(*lock, thread))
OMP_CALL(int, omp_test_nest_lock_, omp_test_nest_lock, (NestLock * *lock),
         set_nest_lock(*lock, thread, false))
