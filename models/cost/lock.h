/* A context's lock, modelled as a sequence of time reservations. */
#pragma once

#include "models/cost/params.h"

typedef struct {
    Picoseconds busy_until_ps;
    const void *holder;       /* the most recent holder */
    Picoseconds hold_time_ps; /* of the most recent holder */
} LockModel;

/* Returns the extra time for a new holder that requests `lock` at `time_ps`. The lock and the state
 * that it protects migrate to another core while the other waiters, out of `thread_count` threads,
 * contend for them. */
Picoseconds lock_compute_handoff_time(const LockModel *lock, const MpiStackParams *stack,
                                      Picoseconds time_ps, int thread_count);

/* Reserves `lock` for `holder` for `duration_ps`, from `time_ps` or the end of the previous
 * reservation. Returns the start time. */
static inline Picoseconds lock_reserve_time(LockModel *lock, const void *holder,
                                            Picoseconds time_ps, Picoseconds duration_ps)
{
    const Picoseconds start_ps = time_ps > lock->busy_until_ps ? time_ps : lock->busy_until_ps;
    *lock = (LockModel){ .busy_until_ps = start_ps + duration_ps,
                         .holder = holder,
                         .hold_time_ps = duration_ps };
    return start_ps;
}
