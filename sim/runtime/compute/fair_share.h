/* A resource whose capacity is divided equally among its current users (processor sharing), such as
 * the cores of a node or the memory bandwidth of a NUMA node. */
#pragma once

#include <glib.h>

#include "models/cost/params.h"
#include "sim/engine/actor.h"

/* Returns the units per picosecond that `user_count` users of a resource receive together. */
typedef double (*CapacityFunction)(const NodeParams *params, int user_count);

/* Zero-initialize, then set `get_capacity` and `params`. Must stay allocated until the run ends. */
typedef struct {
    CapacityFunction get_capacity;
    const NodeParams *params;
    Event next_completion;
    GSequence *requests; /* ordered by end_service */
    int user_count;
    double service; /* what a user would have received since the resource was last idle */
    Picoseconds updated_ps;
} FairShare;

/* One actor's use of a resource. Zero-initialize; must stay allocated until the run ends. */
typedef struct {
    Event start;
    FairShare *resource; /* nullptr unless the request is pending */
    Actor *actor;
    double amount, end_service;
    GSequenceIter *position; /* nullptr until the request has started */
} ShareRequest;

/* Blocks the running `actor` while it uses `amount` units of `resource` from `start_ps` on. Returns
 * the completion time. */
Picoseconds fair_share_use(FairShare *resource, ShareRequest *request, Actor *actor,
                           Picoseconds start_ps, double amount);

/* Cancels `request`, if it is pending, because its actor is being abandoned. */
void fair_share_cancel(ShareRequest *request);
