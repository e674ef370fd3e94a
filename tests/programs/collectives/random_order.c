// run: -n 2 --compute none
// run: -N 3 --ppn 2 --compute none
/* Seeded property test: random non-blocking, persistent and blocking collectives overlap on one
 * communicator, and their data equals a serial reference. Each rank starts the persistent requests
 * in its own order, at its own positions among the other collectives, and completes all requests in
 * its own order. The first trials enumerate all pairs of persistent collectives. */
#include <string.h>
#include <unistd.h>

#include "run_on_both_comms.h"

enum { MAX_RANKS = 12, MAX_COUNT = 3, MAX_OPERATIONS = 8, RANDOM_TRIALS = 150, UNWRITTEN = -1 };

typedef enum {
    BARRIER,
    BCAST,
    REDUCE,
    ALLREDUCE,
    SCAN,
    EXSCAN,
    GATHER,
    GATHERV,
    SCATTER,
    SCATTERV,
    ALLGATHER,
    ALLGATHERV,
    ALLTOALL,
    ALLTOALLV,
    ALLTOALLW,
    NEIGHBOR_ALLGATHER,
    NEIGHBOR_ALLGATHERV,
    NEIGHBOR_ALLTOALL,
    NEIGHBOR_ALLTOALLV,
    NEIGHBOR_ALLTOALLW,
    REDUCE_SCATTER,
    REDUCE_SCATTER_BLOCK,
    KIND_COUNT
} Kind;

typedef enum { PERSISTENT, NONBLOCKING, BLOCKING } Form;

typedef struct {
    Kind kind;
    Form form;
    int id, root, count;
    int send[MAX_RANKS * MAX_COUNT], receive[MAX_RANKS * MAX_COUNT];
    int counts[MAX_RANKS], offsets[MAX_RANKS], byte_offsets[MAX_RANKS];
    MPI_Aint displacements[MAX_RANKS];
    MPI_Datatype types[MAX_RANKS];
    MPI_Request request;
} Operation;

typedef struct {
    MPI_Comm comm;
    int rank, size;
    unsigned shared_seed, private_seed;
    int operation_count;
    Operation operations[MAX_OPERATIONS];
} Trial;

static int get_input(const Operation *op, int rank, int index)
{
    return op->id * 10000 + rank * 100 + index;
}

static int sum_inputs(const Operation *op, int rank_count, int index)
{
    int sum = 0;
    for (int rank = 0; rank < rank_count; rank++)
        sum += get_input(op, rank, index);
    return sum;
}

/* The serial reference for op->receive[index]. */
static int get_expected(const Operation *op, int rank, int size, int index)
{
    const int block = index / op->count, offset = index % op->count;
    const int own_index = rank * op->count + offset;
    const int receives_all_blocks = op->kind == GATHER || op->kind == GATHERV ||
                                    (op->kind >= ALLGATHER && op->kind <= NEIGHBOR_ALLTOALLW);
    if (block >= (receives_all_blocks ? size : 1))
        return UNWRITTEN;
    switch (op->kind) {
    case BARRIER:
        return UNWRITTEN;
    case BCAST:
        return rank == op->root ? UNWRITTEN : get_input(op, op->root, index);
    case REDUCE:
        return rank == op->root ? sum_inputs(op, size, index) : UNWRITTEN;
    case ALLREDUCE:
        return sum_inputs(op, size, index);
    case SCAN:
        return sum_inputs(op, rank + 1, index);
    case EXSCAN:
        return rank ? sum_inputs(op, rank, index) : op->receive[index];
    case GATHER:
    case GATHERV:
        return rank == op->root ? get_input(op, block, offset) : UNWRITTEN;
    case SCATTER:
    case SCATTERV:
        return get_input(op, op->root, own_index);
    case ALLGATHER:
    case ALLGATHERV:
    case NEIGHBOR_ALLGATHER:
    case NEIGHBOR_ALLGATHERV:
        return get_input(op, block, offset);
    case ALLTOALL:
    case ALLTOALLV:
    case ALLTOALLW:
    case NEIGHBOR_ALLTOALL:
    case NEIGHBOR_ALLTOALLV:
    case NEIGHBOR_ALLTOALLW:
        return get_input(op, block, own_index);
    default:
        return sum_inputs(op, size, own_index);
    }
}

#define CALL(kind, Name, name, ...)                           \
    case kind:                                                \
        return op->form == BLOCKING ? MPI_##Name(__VA_ARGS__) \
               : op->form == NONBLOCKING                      \
                   ? MPI_I##name(__VA_ARGS__, &op->request)   \
                   : MPI_##Name##_init(__VA_ARGS__, MPI_INFO_NULL, &op->request)

static int call_collective(Operation *op, MPI_Comm comm, int rank)
{
    int *in = op->send, *out = op->receive, *counts = op->counts, *offsets = op->offsets;
    const int n = op->count, root = op->root;
    switch (op->kind) {
        CALL(BARRIER, Barrier, barrier, comm);
        CALL(BCAST, Bcast, bcast, rank == root ? in : out, n, MPI_INT, root, comm);
        CALL(REDUCE, Reduce, reduce, in, out, n, MPI_INT, MPI_SUM, root, comm);
        CALL(ALLREDUCE, Allreduce, allreduce, in, out, n, MPI_INT, MPI_SUM, comm);
        CALL(SCAN, Scan, scan, in, out, n, MPI_INT, MPI_SUM, comm);
        CALL(EXSCAN, Exscan, exscan, in, out, n, MPI_INT, MPI_SUM, comm);
        CALL(GATHER, Gather, gather, in, n, MPI_INT, out, n, MPI_INT, root, comm);
        CALL(GATHERV, Gatherv, gatherv, in, n, MPI_INT, out, counts, offsets, MPI_INT, root, comm);
        CALL(SCATTER, Scatter, scatter, in, n, MPI_INT, out, n, MPI_INT, root, comm);
        CALL(SCATTERV, Scatterv, scatterv, in, counts, offsets, MPI_INT, out, n, MPI_INT, root,
             comm);
        CALL(ALLGATHER, Allgather, allgather, in, n, MPI_INT, out, n, MPI_INT, comm);
        CALL(ALLGATHERV, Allgatherv, allgatherv, in, n, MPI_INT, out, counts, offsets, MPI_INT,
             comm);
        CALL(ALLTOALL, Alltoall, alltoall, in, n, MPI_INT, out, n, MPI_INT, comm);
        CALL(ALLTOALLV, Alltoallv, alltoallv, in, counts, offsets, MPI_INT, out, counts, offsets,
             MPI_INT, comm);
        CALL(ALLTOALLW, Alltoallw, alltoallw, in, counts, op->byte_offsets, op->types, out, counts,
             op->byte_offsets, op->types, comm);
        CALL(NEIGHBOR_ALLGATHER, Neighbor_allgather, neighbor_allgather, in, n, MPI_INT, out, n,
             MPI_INT, comm);
        CALL(NEIGHBOR_ALLGATHERV, Neighbor_allgatherv, neighbor_allgatherv, in, n, MPI_INT, out,
             counts, offsets, MPI_INT, comm);
        CALL(NEIGHBOR_ALLTOALL, Neighbor_alltoall, neighbor_alltoall, in, n, MPI_INT, out, n,
             MPI_INT, comm);
        CALL(NEIGHBOR_ALLTOALLV, Neighbor_alltoallv, neighbor_alltoallv, in, counts, offsets,
             MPI_INT, out, counts, offsets, MPI_INT, comm);
        CALL(NEIGHBOR_ALLTOALLW, Neighbor_alltoallw, neighbor_alltoallw, in, counts,
             op->displacements, op->types, out, counts, op->displacements, op->types, comm);
        CALL(REDUCE_SCATTER, Reduce_scatter, reduce_scatter, in, out, counts, MPI_INT, MPI_SUM,
             comm);
        CALL(REDUCE_SCATTER_BLOCK, Reduce_scatter_block, reduce_scatter_block, in, out, n, MPI_INT,
             MPI_SUM, comm);
    default:
        return MPI_ERR_ARG;
    }
}

static void add_operation(Trial *trial, Kind kind, Form form)
{
    Operation *op = &trial->operations[trial->operation_count];
    *op = (Operation){ kind, form, .id = trial->operation_count++, .request = MPI_REQUEST_NULL };
    op->root = rand_r(&trial->shared_seed) % trial->size;
    op->count = 1 + rand_r(&trial->shared_seed) % MAX_COUNT;
    for (int i = 0; i < trial->size; i++) {
        op->counts[i] = op->count;
        op->offsets[i] = i * op->count;
        op->byte_offsets[i] = op->offsets[i] * (int)sizeof(int);
        op->displacements[i] = op->byte_offsets[i];
        op->types[i] = MPI_INT;
    }
    if (form == PERSISTENT)
        CHECK(call_collective(op, trial->comm, trial->rank) == MPI_SUCCESS);
}

/* Fills `order` with a permutation of the operations that differs from rank to rank. */
static void shuffle_operations(Trial *trial, Operation **order)
{
    for (int i = 0; i < trial->operation_count; i++) {
        const int other = rand_r(&trial->private_seed) % (i + 1);
        if (other != i)
            order[i] = order[other];
        order[other] = &trial->operations[i];
    }
}

/* The other collectives are called in the same order on all ranks, as MPI requires. */
static void start_operations(Trial *trial)
{
    Operation *order[MAX_OPERATIONS], *next_ordered = trial->operations;
    shuffle_operations(trial, order);
    for (int i = 0; i < trial->operation_count; i++) {
        usleep(rand_r(&trial->private_seed) % 3);
        if (order[i]->form == PERSISTENT) {
            MPI_Start(&order[i]->request);
            continue;
        }
        while (next_ordered->form == PERSISTENT)
            next_ordered++;
        CHECK(call_collective(next_ordered++, trial->comm, trial->rank) == MPI_SUCCESS);
    }
}

static void run_round(Trial *trial)
{
    for (Operation *op = trial->operations; op < trial->operations + trial->operation_count; op++) {
        op->id += MAX_OPERATIONS;
        for (int i = 0; i < MAX_RANKS * MAX_COUNT; i++) {
            op->send[i] = get_input(op, trial->rank, i);
            op->receive[i] = UNWRITTEN;
        }
    }
    start_operations(trial);
    Operation *order[MAX_OPERATIONS];
    shuffle_operations(trial, order);
    for (int i = 0; i < trial->operation_count; i++) {
        MPI_Wait(&order[i]->request, MPI_STATUS_IGNORE);
        for (int j = 0; j < MAX_RANKS * MAX_COUNT; j++)
            CHECK(order[i]->receive[j] == get_expected(order[i], trial->rank, trial->size, j));
    }
}

static void run_trial(Trial *trial)
{
    for (int round = 0; round < 3; round++)
        run_round(trial);
    for (int i = 0; i < trial->operation_count; i++)
        if (trial->operations[i].form == PERSISTENT)
            MPI_Request_free(&trial->operations[i].request);
    trial->operation_count = 0;
}

/* Every rank is a neighbour, so a neighbourhood collective has the result of the ordinary one. */
static MPI_Comm create_complete_graph(MPI_Comm comm, int size)
{
    int ranks[MAX_RANKS];
    MPI_Comm graph;
    for (int i = 0; i < size; i++)
        ranks[i] = i;
    MPI_Dist_graph_create_adjacent(comm, size, ranks, MPI_UNWEIGHTED, size, ranks, MPI_UNWEIGHTED,
                                   MPI_INFO_NULL, 0, &graph);
    return graph;
}

static void run_tests(MPI_Comm comm, int rank, int size)
{
    CHECK(size <= MAX_RANKS);
    Trial trial = { create_complete_graph(comm, size), rank, size, .shared_seed = 1,
                    .private_seed = 2 + rank };
    for (int pair = 0; pair < KIND_COUNT * KIND_COUNT; pair++) {
        add_operation(&trial, pair / KIND_COUNT, PERSISTENT);
        add_operation(&trial, pair % KIND_COUNT, PERSISTENT);
        run_trial(&trial);
    }
    for (int i = 0; i < RANDOM_TRIALS; i++) {
        while (trial.operation_count < MAX_OPERATIONS) {
            const Kind kind = rand_r(&trial.shared_seed) % KIND_COUNT;
            add_operation(&trial, kind, rand_r(&trial.shared_seed) % (BLOCKING + 1));
        }
        run_trial(&trial);
    }
    MPI_Comm_free(&trial.comm);
    finish_checks();
}
