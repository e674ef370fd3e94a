/* GOMP entry points for loops and sections. Both long and unsigned long long have 64 bits on this
 * target, so either is passed as uint64_t where the sign does not matter. */
#include <stdarg.h>

#include "sim/api/threads/entry.h"
#include "sim/threads/omp/region.h"
#include "sim/threads/omp/task.h"

static_assert(sizeof(long) == sizeof(uint64_t));

/* Per schedule kind: the trailing parameters of its entry points, and the OmpSchedule built from
 * those parameters. */
#define STATIC_PARAMETERS(...) uint64_t chunk_size, __VA_ARGS__
#define DYNAMIC_PARAMETERS STATIC_PARAMETERS
#define GUIDED_PARAMETERS STATIC_PARAMETERS
#define RUNTIME_PARAMETERS(...) __VA_ARGS__
#define STATIC_SCHEDULE ((OmpSchedule){ OMP_STATIC, chunk_size })
#define DYNAMIC_SCHEDULE ((OmpSchedule){ OMP_DYNAMIC, chunk_size })
#define GUIDED_SCHEDULE ((OmpSchedule){ OMP_GUIDED, chunk_size })
#define RUNTIME_SCHEDULE thread_get_omp_member(thread)->scope->controls.schedule

static bool start_loop(Thread *thread, LoopSpec spec, uint64_t *start_value, uint64_t *end_value)
{
    workshare_enter_loop(thread_get_omp_member(thread), &spec);
    return workshare_get_next_chunk(thread_get_omp_member(thread), start_value, end_value);
}

#define DEFINE_LOOP_START(name, KIND, loop_range, is_ordered, nest_depth, nest_counts, ...)             \
    OMP_CALL(bool, name##_start, omp for,                                                         \
             (__VA_ARGS__, KIND##_PARAMETERS(uint64_t *start_value, uint64_t *end_value)),                      \
             start_loop(thread,                                                                   \
                        (LoopSpec){ loop_range, KIND##_SCHEDULE, is_ordered, nest_depth, nest_counts }, \
                        start_value, end_value))

#define DEFINE_LOOP_NEXT(name)                                                         \
    OMP_CALL(bool, name##_next, omp for, (uint64_t *start_value, uint64_t *end_value), \
             workshare_get_next_chunk(thread_get_omp_member(thread), start_value, end_value))

#define DEFINE_LOOP(name, KIND, ordered)                                                          \
    DEFINE_LOOP_START(GOMP_loop_##name, KIND, loop_range_make_signed(start, end, step), ordered,  \
                      0, nullptr, long start, long end, long step)                                \
    DEFINE_LOOP_START(GOMP_loop_ull_##name, KIND,                                                 \
                      loop_range_make_unsigned(ascending, start, end, step), ordered, 0, nullptr, \
                      bool ascending, uint64_t start, uint64_t end, uint64_t step)                \
    DEFINE_LOOP_NEXT(GOMP_loop_##name)                                                            \
    DEFINE_LOOP_NEXT(GOMP_loop_ull_##name)

#define DEFINE_DOACROSS(name, KIND)                                                          \
    DEFINE_LOOP_START(name, KIND, loop_range_make_unsigned(true, 0, iteration_counts[0], 1), \
                      false, depth, iteration_counts, unsigned depth,                        \
                      const uint64_t *iteration_counts)

#define PARALLEL_LOOP_PARAMETERS \
    void (*function)(void *), void *data, unsigned num_threads, long start, long end
#define PARALLEL_LOOP_SPEC(KIND, region_flags)                                             \
    &(RegionSpec){ .body = { function, data },                                             \
                   .num_threads = num_threads,                                             \
                   .flags = region_flags,                                                  \
                   .loop = &(LoopSpec){ .range = loop_range_make_signed(start, end, step), \
                                        .schedule = KIND##_SCHEDULE } }

#define DEFINE_UNORDERED_LOOPS(name, KIND)                                               \
    DEFINE_LOOP(name, KIND, false)                                                       \
    OMP_ACTION(GOMP_parallel_loop_##name, the end of omp parallel,                       \
               (PARALLEL_LOOP_PARAMETERS, long step, KIND##_PARAMETERS(unsigned flags)), \
               region_run_parallel(thread, PARALLEL_LOOP_SPEC(KIND, flags)))

#define DEFINE_ALL_LOOPS(name, KIND)                 \
    DEFINE_UNORDERED_LOOPS(name, KIND)               \
    DEFINE_LOOP(ordered_##name, KIND, true)          \
    DEFINE_DOACROSS(GOMP_loop_doacross_##name, KIND) \
    DEFINE_DOACROSS(GOMP_loop_ull_doacross_##name, KIND)

DEFINE_ALL_LOOPS(static, STATIC)
DEFINE_ALL_LOOPS(dynamic, DYNAMIC)
DEFINE_ALL_LOOPS(guided, GUIDED)
DEFINE_ALL_LOOPS(runtime, RUNTIME)
DEFINE_UNORDERED_LOOPS(nonmonotonic_dynamic, DYNAMIC)
DEFINE_UNORDERED_LOOPS(nonmonotonic_guided, GUIDED)
DEFINE_UNORDERED_LOOPS(nonmonotonic_runtime, RUNTIME)
DEFINE_UNORDERED_LOOPS(maybe_nonmonotonic_runtime, RUNTIME)

/* Code from GCC before version 4.9 calls these functions, then `function` and GOMP_parallel_end().
 */
#define DEFINE_PARALLEL_LOOP_START(name, KIND, ...)             \
    OMP_ACTION(GOMP_parallel_loop_##name##_start, omp parallel, \
               (PARALLEL_LOOP_PARAMETERS, __VA_ARGS__),         \
               region_begin_parallel(thread, PARALLEL_LOOP_SPEC(KIND, 0)))

DEFINE_PARALLEL_LOOP_START(static, STATIC, long step, uint64_t chunk_size)
DEFINE_PARALLEL_LOOP_START(dynamic, DYNAMIC, long step, uint64_t chunk_size)
DEFINE_PARALLEL_LOOP_START(guided, GUIDED, long step, uint64_t chunk_size)
DEFINE_PARALLEL_LOOP_START(runtime, RUNTIME, long step)

/* Either of `reductions` and `buffer` may be nullptr. `*buffer` holds a size on entry, and the
 * address of a shared buffer of that size on return. */
static void enter_workshare(Thread *thread, LoopSpec spec, TaskReductions *reductions,
                            void **buffer)
{
    OmpMember *member = thread_get_omp_member(thread);
    workshare_enter_loop(member, &spec);
    if (reductions)
        workshare_begin_reductions(member, reductions);
    if (buffer)
        *buffer = workshare_get_buffer(member, (size_t)*buffer);
}

/* GCC passes 0 for a runtime schedule, and OMP_AUTO for a nonmonotonic runtime schedule. */
static OmpSchedule decode_schedule(Thread *thread, const char *call_name, long encoded_kind,
                                   uint64_t chunk_size)
{
    const unsigned kind = encoded_kind & ~OMP_MONOTONIC;
    if (kind > OMP_AUTO)
        omp_reject_call(call_name, "the compiler passed the unknown schedule kind %u", kind);
    return kind == 0 || kind == OMP_AUTO ? RUNTIME_SCHEDULE : (OmpSchedule){ kind, chunk_size };
}

/* The entry points for loops with task reductions, scan or conditional lastprivate. `start_value`
 * is nullptr if the compiled code computes a static schedule itself. */
#define DEFINE_GENERIC_LOOP_START(name, loop_range, is_ordered, nest_depth, nest_counts, ...)                                                                          \
    OMP_CALL(bool, name, omp for, \
        (__VA_ARGS__, long kind, uint64_t chunk_size, uint64_t *start_value, uint64_t *end_value, TaskReductions *reductions, void **buffer), \
        (enter_workshare(thread, (LoopSpec){ loop_range, decode_schedule(thread, #name, kind, chunk_size), is_ordered, nest_depth, nest_counts }, reductions, buffer), \
         !start_value || workshare_get_next_chunk(thread_get_omp_member(thread), start_value, end_value)))

#define DEFINE_GENERIC_LOOPS(prefix, loop_range, ...)                                              \
    DEFINE_GENERIC_LOOP_START(prefix##_start, loop_range, false, 0, nullptr, __VA_ARGS__)          \
    DEFINE_GENERIC_LOOP_START(prefix##_ordered_start, loop_range, true, 0, nullptr, __VA_ARGS__)   \
    DEFINE_GENERIC_LOOP_START(                                                                     \
        prefix##_doacross_start, loop_range_make_unsigned(true, 0, iteration_counts[0], 1), false, \
        depth, iteration_counts, unsigned depth, const uint64_t *iteration_counts)

DEFINE_GENERIC_LOOPS(GOMP_loop, loop_range_make_signed(start, end, step), long start, long end,
                     long step)
DEFINE_GENERIC_LOOPS(GOMP_loop_ull, loop_range_make_unsigned(ascending, start, end, step),
                     bool ascending, uint64_t start, uint64_t end, uint64_t step)

OMP_ACTION(GOMP_scope_start, omp scope, (TaskReductions * reductions),
           enter_workshare(thread, (LoopSpec){ 0 }, reductions, nullptr))

/* The barrier keeps the other members from reading the result before thread 0 has combined it. */
OMP_ACTION(GOMP_workshare_task_reduction_unregister, the end of a task reduction, (bool cancelled),
           task_group_end(thread_get_omp_member(thread));
           if (!cancelled) team_wait_barrier(thread_get_omp_member(thread)))

OMP_ACTION(GOMP_ordered_start, omp ordered, (void),
           workshare_wait_ordered(thread_get_omp_member(thread)))

/* The next ordered region is released when the current chunk ends. */
OMP_FUNCTION(void, GOMP_ordered_end, (void))
{
}

static void wait_for_iteration(OmpMember *member, uint64_t first_index, va_list other_indices)
{
    uint64_t iteration[workshare_get_depth(member)];
    iteration[0] = first_index;
    for (unsigned i = 1; i < G_N_ELEMENTS(iteration); i++)
        iteration[i] = va_arg(other_indices, uint64_t);
    workshare_wait_iteration(member, iteration);
}

#define DEFINE_DOACROSS_SYNC(prefix)                                                           \
    OMP_ACTION(prefix##_post, omp ordered, (const uint64_t *iteration),                        \
               workshare_post_iteration(thread_get_omp_member(thread), iteration))             \
    OMP_ACTION(prefix##_wait, omp ordered, (uint64_t first_index, ...), va_list other_indices; \
               va_start(other_indices, first_index);                                           \
               wait_for_iteration(thread_get_omp_member(thread), first_index, other_indices);  \
               va_end(other_indices))

DEFINE_DOACROSS_SYNC(GOMP_doacross)
DEFINE_DOACROSS_SYNC(GOMP_doacross_ull)

/* Sections are numbered from 1; 0 means that no section remains. */
static LoopSpec make_sections_loop(unsigned section_count)
{
    return (LoopSpec){ .range = loop_range_make_signed(1, section_count + 1L, 1),
                       .schedule = { OMP_DYNAMIC, 1 } };
}

static unsigned claim_next_section(Thread *thread)
{
    uint64_t start_value, end_value;
    return workshare_get_next_chunk(thread_get_omp_member(thread), &start_value, &end_value)
               ? start_value
               : 0;
}

static unsigned start_sections(Thread *thread, unsigned section_count, TaskReductions *reductions,
                               void **buffer)
{
    enter_workshare(thread, make_sections_loop(section_count), reductions, buffer);
    return claim_next_section(thread);
}

OMP_CALL(unsigned, GOMP_sections_start, omp sections, (unsigned section_count),
         start_sections(thread, section_count, nullptr, nullptr))
OMP_CALL(unsigned, GOMP_sections2_start, omp sections,
         (unsigned section_count, TaskReductions *reductions, void **buffer),
         start_sections(thread, section_count, reductions, buffer))
OMP_CALL(unsigned, GOMP_sections_next, omp sections, (void), claim_next_section(thread))
OMP_ACTION(GOMP_parallel_sections, the end of omp parallel,
           (void (*function)(void *), void *data, unsigned num_threads, unsigned section_count,
            unsigned flags),
           const LoopSpec loop = make_sections_loop(section_count);
           region_run_parallel(thread, &(RegionSpec){
                                           { function, data }, num_threads, flags, .loop = &loop }))
OMP_ACTION(GOMP_parallel_sections_start, omp parallel,
           (void (*function)(void *), void *data, unsigned num_threads, unsigned section_count),
           const LoopSpec loop = make_sections_loop(section_count);
           region_begin_parallel(thread,
                                 &(RegionSpec){ { function, data }, num_threads, .loop = &loop }))
