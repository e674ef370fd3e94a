/* Ordered sets of endpoints. */
#pragma once

#include "sim/mpi/core/endpoint.h"
#include "sim/net/wireup/process_set.h"

/* Maps ranks to endpoints. Immutable after construction and shared by all members of a communicator
 * across processes, so that the cost per rank does not grow with the number of ranks. */
typedef struct RankMap {
    int ref_count;
    int size;
    uint64_t fingerprint;          /* 0 until rank_map_get_fingerprint() */
    uint64_t superset_fingerprint; /* of the map most recently found to contain all members */
    size_t table_bytes;            /* value + 1; 0 until rank_map_get_table_bytes() */
    int split_level;               /* value + 1; 0 until an unguided split computes the level */
    GHashTable *rank_by_endpoint;  /* created on first use */
    ProcessSet *process_set;       /* created on first use */
    const char *pset_name; /* interned; set if the program made a group from a process set */
    void *layout;          /* node and process hierarchy for collectives; freed with g_free() */
    Endpoint *members[];
} RankMap;

/* Returns a map with one reference. The caller fills in the `size` members. */
RankMap *rank_map_new(int size);
RankMap *rank_map_ref(RankMap *map);
void rank_map_unref(RankMap *map);

/* Returns the rank of `endpoint` in `map`, or MPI_UNDEFINED for nullptr or a non-member. */
int rank_map_find_rank(RankMap *map, const Endpoint *endpoint);

/* Returns the lowest rank of `map` whose endpoint is not in `other`, or MPI_UNDEFINED. */
int rank_map_find_first_missing(RankMap *map, RankMap *other);

/* Returns MPI_IDENT, MPI_SIMILAR or MPI_UNEQUAL. */
int rank_map_compare(RankMap *a, RankMap *b);

/* Returns a new map with the members of `a` followed by the members of `b`. */
RankMap *rank_map_concat(const RankMap *a, const RankMap *b);

/* Returns a 64-bit hash of the ordered members of `map`. Collisions are assumed not to occur. */
uint64_t rank_map_get_fingerprint(RankMap *map);

/* Returns the memory that a real MPI library needs to store `map`: 0 if the ranks are strided. */
size_t rank_map_get_table_bytes(RankMap *map);

/* Returns the processes of the members, for wireup. `map` owns the result. */
ProcessSet *rank_map_get_process_set(RankMap *map);

/* The object behind an MPI_Group handle. It records the owning endpoint, because a process may have
 * several ranks in one map. */
typedef struct {
    RankMap *map;
    Endpoint *self;          /* need not be a member; nullptr in MPI_GROUP_EMPTY */
    struct Session *session; /* nullptr in MPI_GROUP_EMPTY */
} Group;

/* Creates the program's handle for a group and takes a reference to `map`. Returns MPI_GROUP_EMPTY
 * if `map` is empty. */
MPI_Group group_create_handle(MpiProcess *mpi, RankMap *map, Endpoint *self,
                              struct Session *session);
