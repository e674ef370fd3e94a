/* Agreement among the members of a communicator, for example on a split or a window. The simulated
 * messages take the time of an allgather, while the host computes the result once for all members,
 * so the host cost is not quadratic. */
#pragma once

#include "sim/mpi/core/request.h"

typedef struct {
    size_t entry_bytes; /* the size of each member's entry */
    size_t wire_bytes;  /* bytes per member that a real library gathers; 0 models a barrier */
    /* Called once, after all members have joined, with `entries` in rank order. On an
     * intercommunicator `entries` and `members` hold one group followed by the other. Returns the
     * result. If this callback is nullptr, the result is `entries`. */
    void *(*compute_result)(RankMap *members, void *entries);
    /* Called when the last member releases the agreement; may be nullptr. */
    void (*free_result)(void *result);
} AgreementOps;

/* Operations for an agreement without entries or a result. */
extern const AgreementOps agreement_empty_ops;

typedef struct Agreement Agreement;

/* Contributes `entry` to the next agreement on `comm`. Collective and blocking. The caller releases
 * the result with agreement_release(). */
Agreement *agreement_join(Call *call, Comm *comm, const AgreementOps *ops, const void *entry);

/* Like agreement_join(), among `members`; `rank` is the caller's rank in `members`. Callers are
 * matched by `members`, `scope` and `tag`. */
Agreement *agreement_join_group(Call *call, RankMap *members, int rank, uint64_t scope,
                                const char *tag, const AgreementOps *ops, const void *entry);

/* Joins an agreement without entries and does not block. Stores its agreement_get_comm_id() in
 * `*comm_id` and returns an inactive request for its messages. */
Request *agreement_join_nonblocking(Call *call, Comm *comm, uint64_t *comm_id);

/* Both results are valid until the caller releases `agreement`. */
void *agreement_get_result(Agreement *agreement);
RankMap *agreement_get_members(Agreement *agreement);

/* Returns the ID reserved for communicators created from `agreement`. */
uint64_t agreement_get_comm_id(const Agreement *agreement);

void agreement_release(Agreement *agreement);

/* Returns the caller's index into the members and entries of an agreement on `comm`. */
int agreement_get_member_index(const Comm *comm);

/* Blocks until all members of `comm` have called this function. */
void agreement_run_barrier(Call *call, Comm *comm);
