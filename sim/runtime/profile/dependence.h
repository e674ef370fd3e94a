/* What a message, request or barrier passes from the thread that enables it to those that wait for
 * it. Dependences exist only under --profile: a field that holds one is otherwise nullptr. */
#pragma once

#include "sim/runtime/profile/profile_site.h"

typedef struct Dependence {
    struct PathSegment *path; /* ends at the enabling operation; holds a reference */
    Picoseconds ready_ps;     /* when the operation takes effect for a waiting thread */
    Picoseconds queue_ps;     /* the time in network queues between these two */
    Picoseconds ideal_ps;     /* `ready_ps` if communication took no time */
    WaitKind kind;
} Dependence;

/* Returns a copy of `source` with a reference of its own to the path. */
Dependence *dependence_copy(const Dependence *source);

/* Adds the constraint `source` to `*target`, which may be nullptr: the later of the two remains. */
void dependence_merge(Dependence **target, const Dependence *source);

/* Like dependence_merge(), for a `source` that takes effect at `ready_ps`. */
static inline void dependence_merge_at(Dependence **target, Dependence source, Picoseconds ready_ps)
{
    source.ready_ps = ready_ps;
    dependence_merge(target, &source);
}

void dependence_free(Dependence *dependence);

/* Frees `*dependence`, if any, and sets it to nullptr. */
static inline void dependence_clear(Dependence **dependence)
{
    if (__builtin_expect(*dependence != nullptr, false)) {
        dependence_free(*dependence);
        *dependence = nullptr;
    }
}
