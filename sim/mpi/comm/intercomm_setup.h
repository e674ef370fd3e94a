/* Creation of intercommunicators between groups that share no communicator: the two leaders
 * negotiate an IntercommSetup, and each leader broadcasts it to its own group. */
#pragma once

#include "sim/mpi/comm/comm.h"

/* The ID and the two groups of an intercommunicator, allocated as a GRcBox. */
typedef struct IntercommSetup IntercommSetup;

/* Creates a setup without negotiation, for a leader that knows both groups, such as the root of a
 * spawn. Takes references to both groups. */
IntercommSetup *intercomm_setup_new(MpiShared *shared, RankMap *first_group, RankMap *second_group);
void intercomm_setup_unref(IntercommSetup *setup);

/* Blocking; called by both leaders, which are matched by `scope` and `tag`. Returns a new
 * reference, or fails `call` and returns nullptr if the groups overlap. */
IntercommSetup *intercomm_setup_negotiate(Call *call, RankMap *local_group, Endpoint *local_leader,
                                          Endpoint *remote_leader, uint64_t scope, const char *tag);

/* Returns the intercommunicator of `local_group->members[rank]` and performs wireup with the remote
 * group. Not collective. */
Comm *intercomm_setup_create_comm(Call *call, const IntercommSetup *setup, RankMap *local_group,
                                  int rank, struct Session *session, Errhandler *handler);

/* Collective over the intracommunicator `local_comm`; returns the new intercommunicator. Takes
 * ownership of the leader's reference to `setup`. If the leader's call has failed, every member
 * fails with the leader's error class and returns nullptr. */
Comm *intercomm_setup_broadcast(Call *call, Comm *local_comm, int leader_rank,
                                IntercommSetup *setup);
