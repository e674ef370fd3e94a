/* A communicator as seen by one endpoint. */
#pragma once

#include "sim/mpi/comm/group.h"
#include "sim/mpi/objects/attr.h"
#include "sim/mpi/objects/info.h"

typedef struct Comm {
    int ref_count;
    int rank;    /* in `local` */
    uint64_t id; /* equal in all members, and never reused */
    Endpoint *endpoint;
    RankMap *local;
    RankMap *remote; /* the group of peer ranks; equals `local` in an intracommunicator */
    struct Session *session;
    bool is_from_idup;
    int ordinal;              /* creation order among those with a context of their own, or 0 */
    int64_t collective_count; /* collectives created; part of their message tag */
    unsigned agreement_count; /* agreements joined */
    size_t accounted_bytes;   /* recorded in the memory tracker */
    ErrorTarget errors;       /* errors.handle is the program's MPI_Comm */
    Attributes attributes;
    char *name;
    Info *hints;
    struct CommTopology *topology; /* a single GRcBox, shared by dups; nullptr without a topology */
    struct BsendBuffer *bsend_buffer;
    struct ThreadComm *threadcomm;
    GPtrArray *streams;     /* of Endpoint, providing the contexts; nullptr without streams */
    const TraceComm *trace; /* nullptr unless trace_records_groups() */
} Comm;

static inline bool comm_is_inter(const Comm *comm)
{
    return comm->remote != comm->local;
}

/* Returns the name of `comm` or else of its process set, or nullptr. */
static inline const char *comm_get_trace_name(const Comm *comm)
{
    return comm->name ?: comm->local->pset_name;
}

/* The ID and groups of a communicator, and the rank of one member. */
typedef struct {
    uint64_t id;
    RankMap *local, *remote; /* `remote` is nullptr in an intracommunicator */
    int rank;
} Membership;

/* Takes references to the rank maps of `membership`, to the member's endpoint and to `handler`. */
Comm *comm_new(Membership membership, struct Session *session, Errhandler *handler);

static inline Comm *comm_ref(Comm *comm)
{
    comm->ref_count++;
    return comm;
}

void comm_unref(Comm *comm);

/* Creates the program's handle for `comm`; the handle takes ownership of the caller's reference.
 * Returns MPI_COMM_NULL if `comm` is nullptr. */
MPI_Comm comm_create_handle(MpiProcess *mpi, Comm *comm);

/* Frees the program's handle for `comm` and releases the handle's reference. */
void comm_free_handle(MpiProcess *mpi, Comm *comm);

/* Returns the context on which `thread` sends over `comm`. */
Context *comm_get_context(Comm *comm, Thread *thread);

/* Releases, at `time_ps`, the contexts that comm_get_context() acquired for threads or
 * communicators. */
void comm_release_contexts(MpiProcess *mpi, Picoseconds time_ps);

/* Truncates `name` to MPI_MAX_OBJECT_NAME - 1 bytes and strips trailing spaces, as the standard
 * requires. */
void comm_set_name(Comm *comm, const char *name);

/* Appends the name of `comm` to `text`, or its ID and size if `comm` has no name. */
void comm_describe(const Comm *comm, GString *text);

/* Stores the keys of `hints` that the standard defines for communicators. */
void comm_set_hints(Comm *comm, const Info *hints);

/* Returns a new Info with the current value of each communicator hint. */
Info *comm_get_hints(const Comm *comm);
