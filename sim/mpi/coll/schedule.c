#include "sim/mpi/coll/schedule.h"

#include <string.h>

#include "sim/mpi/coll/scratch.h"

typedef struct ScheduleAllocation {
    struct ScheduleAllocation *next;
    Datatype *type;    /* a reference, or nullptr */
    size_t size_bytes; /* including this header */
    alignas(max_align_t) char memory[];
} ScheduleAllocation;

typedef struct ScheduleLoop {
    IterationPlanner *planner;
    int iteration_count;
    Buffer scratch;
    CollArgs args;
} ScheduleLoop;

void schedule_init(CollSchedule *schedule)
{
    schedule->steps = schedule->inline_steps;
    schedule->step_count = 0;
    schedule->capacity = SCHEDULE_INLINE_STEPS;
    schedule->planned_count = -1;
    schedule->allocations = nullptr;
    schedule->scratch_bytes = 0;
}

static void free_steps(const CollSchedule *schedule)
{
    if (schedule->steps != schedule->inline_steps)
        scratch_free(schedule->steps, schedule->capacity * sizeof(ScheduleStep));
}

void schedule_clear(CollSchedule *schedule)
{
    free_steps(schedule);
    for (ScheduleAllocation *allocation = schedule->allocations, *next; allocation;
         allocation = next) {
        next = allocation->next;
        if (allocation->type)
            datatype_unref(allocation->type);
        scratch_free(allocation, allocation->size_bytes);
    }
}

static ScheduleAllocation *add_allocation(CollSchedule *schedule, size_t size_bytes, Datatype *type)
{
    ScheduleAllocation *allocation = scratch_alloc(sizeof *allocation + size_bytes);
    *allocation =
        (ScheduleAllocation){ schedule->allocations, type, sizeof *allocation + size_bytes };
    return schedule->allocations = allocation;
}

void *schedule_alloc_memory(CollSchedule *schedule, size_t size_bytes)
{
    schedule->scratch_bytes += size_bytes;
    return add_allocation(schedule, size_bytes, nullptr)->memory;
}

/* The base address stays aligned, and the allocation includes padding because a user-defined
 * operation may copy whole items. */
Buffer schedule_alloc_like(CollSchedule *schedule, Buffer prototype)
{
    const Datatype *type = prototype.type;
    if (type->predefined) {
        prototype.base = schedule_alloc_memory(schedule, prototype.count * type->extent);
        return prototype;
    }
    const BufferSpan range = buffer_get_span(prototype);
    const MPI_Aint extent_bytes = datatype_get_span_bytes(type, prototype.count);
    const MPI_Aint low = MIN(range.offset_bytes, type->lb) & -(MPI_Aint)alignof(max_align_t);
    const MPI_Aint high = MAX(range.offset_bytes + range.size_bytes, type->lb + extent_bytes);
    prototype.base = address_add_offset(schedule_alloc_memory(schedule, high - low), -low);
    return prototype;
}

void schedule_retain_type(CollSchedule *schedule, Datatype *type)
{
    if (!type->predefined && !(schedule->allocations && schedule->allocations->type == type))
        add_allocation(schedule, 0, datatype_ref(type));
}

static void add_segment(Datatype *view, const BlockBuffer *blocks, Buffer segment)
{
    datatype_append_items(view, (MPI_Aint)((uintptr_t)segment.base - (uintptr_t)blocks->data.base),
                          segment.count, segment.type->extent, segment.type);
}

/* Returns the longest contiguous segment of the `*count` blocks from `*first`, and advances
 * `*first` and `*count` past the segment. */
static Buffer take_segment(const BlockBuffer *blocks, int *first, int *count, int block_count)
{
    const int max_count = MIN(*count, block_count - *first);
    const bool is_contiguous = !blocks->irregular || blocks->irregular->is_contiguous;
    int taken_count = is_contiguous ? max_count : 1;
    Buffer segment = is_contiguous ? blocks_get_range(blocks, *first, *first + max_count)
                                   : blocks_get_block(blocks, *first);
    for (; taken_count < max_count; taken_count++) {
        const Buffer next = blocks_get_block(blocks, *first + taken_count);
        if (next.count > 0 && next.base != buffer_get_slice(segment, segment.count, 0).base)
            break;
        segment.count += next.count;
    }
    *first = wrap_index(*first + taken_count, block_count);
    *count -= taken_count;
    return segment;
}

Buffer schedule_create_view(CollSchedule *schedule, const BlockBuffer *blocks, int first, int count,
                            int block_count)
{
    const Buffer segment = take_segment(blocks, &first, &count, block_count);
    if (count == 0)
        return segment;
    Datatype *view = add_allocation(schedule, 0, datatype_new())->type;
    add_segment(view, blocks, segment);
    while (count > 0)
        add_segment(view, blocks, take_segment(blocks, &first, &count, block_count));
    return (Buffer){ blocks->data.base, 1, view };
}

static void grow_steps(CollSchedule *schedule)
{
    ScheduleStep *steps = scratch_alloc(2 * schedule->capacity * sizeof *steps);
    memcpy(steps, schedule->steps, schedule->step_count * sizeof *steps);
    free_steps(schedule);
    schedule->steps = steps;
    schedule->capacity *= 2;
}

static inline ScheduleStep *add_step(CollSchedule *schedule, ScheduleStepKind kind, Buffer data)
{
    if (G_UNLIKELY(schedule->step_count == schedule->capacity))
        grow_steps(schedule);
    ScheduleStep *step = &schedule->steps[schedule->step_count++];
    step->kind = kind;
    step->ends_round = false;
    step->data = data;
    return step;
}

static inline void add_transfer(CollSchedule *schedule, ScheduleStepKind kind, const CollArgs *args,
                                int peer, Buffer data)
{
    if (buffer_get_packed_bytes(data) == 0 && !args->sends_empty_messages)
        return;
    ScheduleStep *step = add_step(schedule, kind, data);
    step->peer = coll_team_get_comm_rank(&args->team, peer);
    step->is_remote = args->team.is_remote;
}

void schedule_add_send(CollSchedule *schedule, const CollArgs *args, int peer, Buffer data)
{
    add_transfer(schedule, STEP_SEND, args, peer, data);
}

void schedule_add_recv(CollSchedule *schedule, const CollArgs *args, int peer, Buffer data)
{
    add_transfer(schedule, STEP_RECV, args, peer, data);
}

void schedule_add_copy(CollSchedule *schedule, Buffer to, Buffer from)
{
    if ((to.base != from.base || to.type != from.type) && buffer_get_packed_bytes(from) > 0)
        add_step(schedule, STEP_COPY, to)->source = from;
}

void schedule_add_reduce(CollSchedule *schedule, Buffer in, Buffer inout)
{
    if (buffer_get_packed_bytes(in) > 0)
        add_step(schedule, STEP_REDUCE, inout)->source = in;
}

void schedule_end_round(CollSchedule *schedule)
{
    if (schedule->step_count > 0)
        schedule->steps[schedule->step_count - 1].ends_round = true;
}

void schedule_add_sendrecv(CollSchedule *schedule, const CollArgs *args, int destination,
                           Buffer send_buffer, int source, Buffer recv_buffer)
{
    schedule_add_recv(schedule, args, source, recv_buffer);
    schedule_add_send(schedule, args, destination, send_buffer);
    schedule_end_round(schedule);
}

void schedule_add_loop(CollSchedule *schedule, const CollArgs *args, Buffer scratch,
                       int iteration_count, IterationPlanner *planner)
{
    ScheduleLoop *loop = (ScheduleLoop *)add_allocation(schedule, sizeof *loop, nullptr)->memory;
    *loop = (ScheduleLoop){ planner, iteration_count, scratch, *args };
    schedule_end_round(schedule);
    add_step(schedule, STEP_LOOP, scratch)->loop = loop;
}

void schedule_rewind(CollSchedule *schedule)
{
    if (schedule->planned_count < 0) {
        schedule_end_round(schedule);
        schedule->planned_count = schedule->step_count;
    }
    schedule->step_count = schedule->next_loop_step = schedule->planned_count;
    schedule->next_step = schedule->iteration = 0;
}

static int take_round(CollSchedule *schedule, int *next, ScheduleStep **steps)
{
    ScheduleStep *first = *steps = &schedule->steps[*next], *last = first;
    while (!last->ends_round)
        last++;
    const int count = (int)(last - first) + 1;
    *next += count;
    return count;
}

static void plan_iteration(CollSchedule *schedule, const ScheduleLoop *loop)
{
    schedule->step_count = schedule->next_loop_step = schedule->planned_count;
    if (schedule->iteration < loop->iteration_count) {
        loop->planner(schedule, &loop->args, loop->scratch, schedule->iteration++);
        schedule_end_round(schedule);
    } else {
        schedule->iteration = 0;
        schedule->next_step++;
    }
}

int schedule_get_next_round(CollSchedule *schedule, ScheduleStep **steps)
{
    while (schedule->next_step < schedule->planned_count) {
        if (schedule->steps[schedule->next_step].kind != STEP_LOOP)
            return take_round(schedule, &schedule->next_step, steps);
        if (schedule->next_loop_step < schedule->step_count)
            return take_round(schedule, &schedule->next_loop_step, steps);
        plan_iteration(schedule, schedule->steps[schedule->next_step].loop);
    }
    return 0;
}
