/* The longest chains of dependences through the main threads of the initial job, measured by
 * logical clocks that messages carry. No simulated time depends on them. */
#pragma once

#include "sim/runtime/thread.h"

/* Each field is the maximum over all chains, so the fields may belong to different chains. */
typedef struct {
    int64_t busy_ps;       /* outside MPI: the time that the chain takes on an ideal network */
    int64_t work_count;    /* counted work */
    int64_t message_count; /* point-to-point messages */
} PathLength;

/* A PathLength in a message. The time is in units of 64 ps, and each field saturates. */
typedef struct [[gnu::packed]] {
    uint64_t busy_time : 48, work_count : 48, message_count : 24;
} PackedPathLength;

static inline PackedPathLength path_length_pack(PathLength length)
{
    return (PackedPathLength){ MIN(length.busy_ps >> 6, (1L << 48) - 1),
                               MIN(length.work_count, (1L << 48) - 1),
                               MIN(length.message_count, (1L << 24) - 1) };
}

static inline PathLength path_length_unpack(PackedPathLength length)
{
    return (PathLength){ (int64_t)length.busy_time << 6, length.work_count, length.message_count };
}

/* Returns the length of the longest chain that ends at `thread`. `lead` is what that chain has
 * beyond the thread's own time and work. */
static inline PathLength path_length_get(const PathLength *lead, const Thread *thread)
{
    return (PathLength){ lead->busy_ps + (int64_t)(thread->category_time_ps[TIME_COMPUTE] +
                                                   thread->category_time_ps[TIME_THREAD_WAIT]),
                         lead->work_count + (int64_t)thread->work_count, lead->message_count };
}

/* Raises each field of `length` to that of `other`. */
static inline void path_length_merge(PathLength *length, PathLength other)
{
    length->busy_ps = MAX(length->busy_ps, other.busy_ps);
    length->work_count = MAX(length->work_count, other.work_count);
    length->message_count = MAX(length->message_count, other.message_count);
}

/* Updates `lead`, as in path_length_get(), after `thread` has received a message that ends a chain
 * of `length`. */
static inline void path_length_join(PathLength *lead, const Thread *thread, PathLength length)
{
    const PathLength own = path_length_get(&(PathLength){ 0 }, thread);
    path_length_merge(lead,
                      (PathLength){ length.busy_ps - own.busy_ps,
                                    length.work_count - own.work_count, length.message_count });
}
