#include "sim/threads/omp/workshare.h"

#include <stdckdint.h>

#include "sim/runtime/memory/heap.h"
#include "sim/threads/omp/task.h"

typedef struct Workshare {
    LoopSpec spec;
    struct Workshare *next;
    int departed_count;
    uint64_t assigned_count;
    uint64_t ordered_iteration; /* the first iteration whose ordered region has not completed */
    Picoseconds ordered_time_ps;
    uint64_t *posted_counts; /* by outer iteration: inner iterations past depend(source) */
    List post_waiters;
    char *reduction_copies, *buffer; /* nullptr until requested */
    uint64_t iteration_counts[];
} Workshare;

static LoopRange make_range(bool empty, bool ascending, uint64_t start, uint64_t end, uint64_t step)
{
    const uint64_t span = ascending ? end - start : start - end;
    return (LoopRange){ start, end, step, empty ? 0 : (span - 1) / (ascending ? step : -step) + 1 };
}

LoopRange loop_range_make_signed(long start, long end, long step)
{
    return make_range(step > 0 ? start >= end : start <= end, step > 0, start, end, step);
}

LoopRange loop_range_make_unsigned(bool ascending, uint64_t start, uint64_t end, uint64_t step)
{
    return make_range(ascending ? start >= end : start <= end, ascending, start, end, step);
}

uint64_t loop_range_get_value(const LoopRange *range, uint64_t iteration)
{
    return iteration == range->iteration_count ? range->end
                                               : range->start + iteration * range->step;
}

static Workshare *create_workshare(const LoopSpec *spec)
{
    Workshare *workshare =
        g_malloc0(sizeof *workshare + spec->depth * sizeof *workshare->iteration_counts);
    workshare->spec = *spec;
    workshare->spec.schedule.kind &= ~OMP_MONOTONIC;
    for (unsigned i = 0; i < spec->depth; i++)
        workshare->iteration_counts[i] = spec->iteration_counts[i];
    if (spec->depth > 0)
        workshare->posted_counts = g_new0(uint64_t, spec->range.iteration_count);
    return workshare;
}

static void free_oldest_workshare(OmpTeam *team)
{
    Workshare *workshare = team->oldest_workshare;
    team->oldest_workshare = workshare->next;
    g_clear_pointer(&workshare->reduction_copies, heap_free);
    g_free(workshare->buffer);
    g_free(workshare->posted_counts);
    g_free(workshare);
}

void workshare_enter_loop(OmpMember *member, const LoopSpec *spec)
{
    OmpTeam *team = member->team;
    Workshare *previous = member->workshare;
    Workshare **next = previous ? &previous->next : &team->oldest_workshare;
    if (!*next)
        *next = create_workshare(spec);
    member->workshare = *next;
    member->chunk = (LoopChunk){ 0 };
    member->chunk_count = 0;
    if (previous && ++previous->departed_count == team->size)
        free_oldest_workshare(team);
}

void workshare_begin_reductions(OmpMember *member, TaskReductions *reductions)
{
    Workshare *workshare = member->workshare;
    if (!workshare->reduction_copies)
        workshare->reduction_copies = reduction_allocate_copies(reductions, member->team->size);
    task_group_begin(member, true);
    reduction_register(member, reductions, workshare->reduction_copies);
}

void *workshare_get_buffer(OmpMember *member, size_t bytes)
{
    if (!member->workshare->buffer)
        member->workshare->buffer = g_malloc0(bytes);
    return member->workshare->buffer;
}

void workshare_free_all(OmpTeam *team)
{
    while (team->oldest_workshare)
        free_oldest_workshare(team);
}

static LoopChunk compute_static_chunk(const OmpMember *member)
{
    const uint64_t iteration_count = member->workshare->spec.range.iteration_count;
    const uint64_t chunk_size = member->workshare->spec.schedule.chunk_size;
    const uint64_t team_size = member->team->size, thread_num = member->thread_num;
    if (chunk_size == 0 || member->workshare->spec.schedule.kind == OMP_AUTO) {
        const uint64_t begin =
            iteration_count / team_size * thread_num + MIN(thread_num, iteration_count % team_size);
        return member->chunk_count > 0
                   ? (LoopChunk){ 0 }
                   : (LoopChunk){ begin, begin + iteration_count / team_size +
                                             (thread_num < iteration_count % team_size) };
    }
    uint64_t begin;
    if (ckd_mul(&begin, member->chunk_count * team_size + thread_num, chunk_size) ||
        begin >= iteration_count)
        return (LoopChunk){ 0 };
    return (LoopChunk){ begin, begin + MIN(chunk_size, iteration_count - begin) };
}

static LoopChunk claim_dynamic_chunk(OmpMember *member)
{
    Workshare *workshare = member->workshare;
    if (workshare->assigned_count < workshare->spec.range.iteration_count)
        (member->chunk_count > 0 ? thread_order_relaxed_access
                                 : thread_order_shared_access)(member->thread);
    const uint64_t remaining_count =
        workshare->spec.range.iteration_count - workshare->assigned_count;
    uint64_t chunk_size = MAX(workshare->spec.schedule.chunk_size, 1);
    if (workshare->spec.schedule.kind == OMP_GUIDED && remaining_count > 0)
        chunk_size = MAX(chunk_size, (remaining_count - 1) / member->team->size + 1);
    const LoopChunk chunk = { workshare->assigned_count,
                              workshare->assigned_count + MIN(chunk_size, remaining_count) };
    workshare->assigned_count = chunk.end;
    return chunk;
}

void workshare_wait_ordered(OmpMember *member)
{
    if (!member->workshare || !member->workshare->spec.ordered)
        return;
    while (member->workshare->ordered_iteration < member->chunk.begin)
        member_wait(member, false);
    thread_charge_wait(member->thread, member->workshare->ordered_time_ps);
}

static void finish_ordered_chunk(OmpMember *member)
{
    Workshare *workshare = member->workshare;
    workshare_wait_ordered(member);
    workshare->ordered_iteration = member->chunk.end;
    workshare->ordered_time_ps = member->thread->clock_ps;
    for (int i = 0; i < member->team->size; i++) {
        OmpMember *other = &member->team->members[i];
        if (other->workshare == workshare && other->chunk.begin == workshare->ordered_iteration)
            member_wake(other, thread_get_visibility_time(member->thread));
    }
}

typedef struct {
    ListLink link;
    OmpMember *member;
    uint64_t outer, inner;
} DoacrossWaiter;

/* Also marks the chunk's iterations before `outer` as complete, even if they posted nothing. */
static void post_progress(OmpMember *member, uint64_t outer, uint64_t inner_count)
{
    Workshare *workshare = member->workshare;
    thread_order_shared_access(member->thread);
    for (; member->chunk.begin < outer; member->chunk.begin++)
        workshare->posted_counts[member->chunk.begin] = UINT64_MAX;
    workshare->posted_counts[outer] = inner_count;
    LIST_FOR_EACH (DoacrossWaiter, waiter, &workshare->post_waiters, link)
        if (workshare->posted_counts[waiter->outer] > waiter->inner)
            member_wake(waiter->member, thread_get_visibility_time(member->thread));
}

bool workshare_get_next_chunk(OmpMember *member, uint64_t *start_value, uint64_t *end_value)
{
    const LoopSpec *spec = &member->workshare->spec;
    if (member->chunk.end > member->chunk.begin && spec->ordered)
        finish_ordered_chunk(member);
    if (member->chunk.end > member->chunk.begin && spec->depth > 0)
        post_progress(member, member->chunk.end - 1, UINT64_MAX);

    const bool is_dynamic = spec->schedule.kind == OMP_DYNAMIC || spec->schedule.kind == OMP_GUIDED;
    member->chunk = is_dynamic ? claim_dynamic_chunk(member) : compute_static_chunk(member);
    member->chunk_count++;
    if (member->chunk.begin == member->chunk.end)
        return false;
    *start_value = loop_range_get_value(&spec->range, member->chunk.begin);
    *end_value = loop_range_get_value(&spec->range, member->chunk.end);
    return true;
}

unsigned workshare_get_depth(const OmpMember *member)
{
    return member->workshare->spec.depth;
}

static uint64_t flatten_inner_index(const Workshare *workshare, const uint64_t *iteration)
{
    uint64_t index = 0;
    for (unsigned i = 1; i < workshare->spec.depth; i++)
        index = index * workshare->iteration_counts[i] + iteration[i];
    return index;
}

void workshare_post_iteration(OmpMember *member, const uint64_t *iteration)
{
    post_progress(member, iteration[0], flatten_inner_index(member->workshare, iteration) + 1);
}

void workshare_wait_iteration(OmpMember *member, const uint64_t *iteration)
{
    Workshare *workshare = member->workshare;
    if (iteration[0] >= member->chunk.begin && iteration[0] < member->chunk.end)
        return;
    DoacrossWaiter waiter = { .member = member,
                              .outer = iteration[0],
                              .inner = flatten_inner_index(workshare, iteration) };
    list_append(&workshare->post_waiters, &waiter.link);
    while (workshare->posted_counts[waiter.outer] <= waiter.inner)
        member_wait(member, false);
    list_remove(&workshare->post_waiters, &waiter.link);
}

bool workshare_claim_single(OmpMember *member)
{
    OmpTeam *team = member->team;
    if (team->single_count == member->single_count)
        thread_order_shared_access(member->thread);
    if (team->single_count > member->single_count++)
        return false;
    team->single_count++;
    return true;
}
