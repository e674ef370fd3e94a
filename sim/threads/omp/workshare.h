/* Distributes loop iterations and sections among the members of a team. */
#pragma once

#include "sim/threads/omp/reduction.h"

/* The values of a loop variable of any integer type, in two's complement. */
typedef struct {
    uint64_t start, end, step, iteration_count;
} LoopRange;

LoopRange loop_range_make_signed(long start, long end, long step);
LoopRange loop_range_make_unsigned(bool ascending, uint64_t start, uint64_t end, uint64_t step);

/* Returns the loop variable's value at `iteration`, which may equal range->iteration_count. */
uint64_t loop_range_get_value(const LoopRange *range, uint64_t iteration);

typedef struct {
    LoopRange range;
    OmpSchedule schedule;
    bool ordered;
    /* Doacross only: the number of nested loops and their iteration counts, outermost first. */
    unsigned depth;
    const uint64_t *iteration_counts;
} LoopSpec;

/* Advances `member` to the team's next loop, which the first member creates from `spec`. */
void workshare_enter_loop(OmpMember *member, const LoopSpec *spec);

/* Registers the task `reductions` of the current workshare of `member` in an implicit taskgroup.
 * The workshare owns the private copies. */
void workshare_begin_reductions(OmpMember *member, TaskReductions *reductions);

/* Returns `bytes` zeroed bytes that all members share for the current workshare, as scan and
 * conditional lastprivate require. */
void *workshare_get_buffer(OmpMember *member, size_t bytes);

/* Stores the loop variable's bounds for the next chunk of `member` in `start_value` and
 * `end_value`. Returns false if no chunk remains. */
bool workshare_get_next_chunk(OmpMember *member, uint64_t *start_value, uint64_t *end_value);

/* Waits until the ordered regions of all earlier chunks have completed. */
void workshare_wait_ordered(OmpMember *member);

/* A doacross `iteration` is an array with one zero-based index per loop of the nest. */
unsigned workshare_get_depth(const OmpMember *member);
void workshare_post_iteration(OmpMember *member, const uint64_t *iteration);
void workshare_wait_iteration(OmpMember *member, const uint64_t *iteration);

/* Returns true for the first member to reach a single construct. */
bool workshare_claim_single(OmpMember *member);

void workshare_free_all(OmpTeam *team);
