/* Communicator constructors. Unless stated otherwise, each is collective over `parent`. The result
 * inherits the error handler of `parent` but no attributes, hints or topology, and has no handle
 * yet. */
#pragma once

#include "sim/mpi/core/request.h"

/* Returns a communicator with the members of `parent` and the given `id`. Not collective. */
Comm *comm_create_with_id(const Comm *parent, uint64_t id);

Comm *comm_clone(Call *call, Comm *parent);

/* Returns nullptr if `color` is MPI_UNDEFINED. */
Comm *comm_split(Call *call, Comm *parent, int64_t color, int key);

/* Merges the two groups of the intercommunicator `parent`. The group that passes `high` gets the
 * higher ranks. */
Comm *comm_merge(Call *call, Comm *parent, bool high);

/* Collective over `group` only, which must contain group->self. Callers are matched by the group's
 * members, `scope` and `tag`. */
Comm *comm_create_from_group(Call *call, const Group *group, uint64_t scope, const char *tag,
                             Errhandler *handler);

/* Fills `new_comms` with `endpoint_count` members of one new communicator: the first on the
 * endpoint of `parent`, the rest on new endpoints. The entries are nullptr if a group of an
 * intercommunicator is empty. If any member cannot create its endpoints, the call fails in all
 * members. */
void comm_create_endpoints(Call *call, Comm *parent, int endpoint_count, Comm **new_comms);
