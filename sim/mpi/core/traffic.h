/* Counts the communication of the initial job, from which `epsim project` predicts its cost at
 * other sizes. */
#pragma once

#include "sim/mpi/comm/comm.h"
#include "sim/mpi/core/dependency_path.h"

static constexpr int TRAFFIC_DISTANCE_BIN_COUNT = 32;
static constexpr int TRAFFIC_MAX_COLLECTIVE_SITES = 48;

/* The point-to-point messages of one process. */
typedef struct {
    uint64_t sent_count, received_count;
    uint64_t size_bytes;  /* sent and received */
    uint64_t round_count; /* blocking sends, and bursts of non-blocking sends */
    uint64_t last_send_call;
    Picoseconds match_ps;      /* spent searching the queues */
    PathLength path_lead;      /* of the main thread, as in path_length_get() */
    const Thread *main_thread; /* nullptr until the main thread communicates */
} ProcessTraffic;

/* The calls of one collective from one call site, on consecutive or on strided ranks. The sums are
 * over the calls. */
typedef struct {
    const char *name;
    const void *call_site;
    bool is_strided;
    double call_count;
    double block_bytes, rank_count;
    double stride; /* the mean difference between the process ranks of consecutive members */
} CollectiveSite;

typedef struct {
    /* Bin i has the messages whose process ranks differ by an i-bit number. */
    struct {
        uint64_t message_count, distance_sum;
    } distances[TRAFFIC_DISTANCE_BIN_COUNT];
    CollectiveSite sites[TRAFFIC_MAX_COLLECTIVE_SITES]; /* of the main thread of rank 0 */
    int site_count;
    int64_t stack_bytes;        /* the most that this thread has used in a collective */
    ProcessTraffic processes[]; /* by rank */
} JobTraffic;

/* Returns the counts of the initial job of `simulation`, which owns them. */
JobTraffic *traffic_get_counts(Simulation *simulation);

/* Counts a point-to-point message from `sender` to `destination`. */
void traffic_count_message(const Thread *sender, const Process *destination, size_t size_bytes);

/* Counts a search of the match queues of `process` for a point-to-point message. */
void traffic_count_search(const Process *process, Picoseconds duration_ps);

/* Returns the longest chain that ends at `thread`, which is empty unless `thread` is a main thread.
 */
PathLength traffic_get_path(const Thread *thread);

/* Records that `thread` has received a message that ends a chain of `length`. */
void traffic_join_path(const Thread *thread, PathLength length);

/* Counts the start of the collective `name`, a static string, in which one rank's block has
 * `block_bytes`. */
void traffic_count_collective(const Thread *thread, const Comm *comm, const char *name,
                              double block_bytes);
