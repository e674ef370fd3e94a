// run: -n 1 --compute none
// run: -N 2 --ppn 2 --compute none
// run: -N 3 --ppn 3 --compute none
/* Tests every collective in every form: with short and long messages, with MPI_IN_PLACE, and on an
 * intercommunicator. */
#include <stdbool.h>

#include "forms.h"
#include "run_on_both_comms.h"

enum { MAX_RANKS = 32, LONG_COUNT = 9000 };

typedef struct {
    MPI_Comm comm;
    int rank, peer_count;
    bool is_intercomm, in_place;
    int form, count;
    int root;              /* the `root` argument of the call */
    bool is_root, is_leaf; /* a leaf sends to or receives from the root */
    int root_rank;
    int *send_buffer, *recv_buffer;
    int counts[MAX_RANKS], displacements[MAX_RANKS];
} CollectiveTrial;

static int get_test_value(int source, int destination, int index)
{
    return 1 + source * 1000 + destination * 37 + index;
}

static void fill_block(int *block, int count, int source, int destination)
{
    for (int i = 0; i < count; i++)
        block[i] = get_test_value(source, destination, i);
}

static void check_and_clear_block(int *block, int count, int source, int destination)
{
    for (int i = 0; i < count; i++) {
        CHECK(block[i] == get_test_value(source, destination, i));
        block[i] = 0;
    }
}

static void check_and_clear_sum(int *block, int count, int rank_count, int destination)
{
    for (int i = 0; i < count; i++) {
        CHECK(block[i] == rank_count * get_test_value(0, destination, i) +
                              rank_count * (rank_count - 1) / 2 * 1000);
        block[i] = 0;
    }
}

/* With `is_v_variant`, displacements descend and every third block is one element shorter. */
static void set_block_layout(CollectiveTrial *trial, bool is_v_variant, int shift)
{
    for (int peer = 0; peer < trial->peer_count; peer++) {
        trial->counts[peer] = trial->count - (is_v_variant && (peer + shift) % 3 == 0);
        trial->displacements[peer] =
            (is_v_variant ? trial->peer_count - 1 - peer : peer) * trial->count;
    }
}

static int get_own_count(const CollectiveTrial *trial, bool is_v_variant)
{
    return trial->count - (is_v_variant && trial->rank % 3 == 0);
}

static void test_bcast(CollectiveTrial *trial)
{
    if (trial->is_root)
        fill_block(trial->recv_buffer, trial->count, trial->rank, 0);
    RUN_COLLECTIVE(trial->form, Bcast, Ibcast, trial->recv_buffer, trial->count, MPI_INT,
                   trial->root, trial->comm);
    if (trial->is_leaf)
        check_and_clear_block(trial->recv_buffer, trial->count, trial->root_rank, 0);
}

static void test_gather(CollectiveTrial *trial, bool is_v_variant, bool is_allgather)
{
    set_block_layout(trial, is_v_variant, 0);
    const int own_count = get_own_count(trial, is_v_variant);
    const bool is_receiver = is_allgather || trial->is_root,
               in_place = trial->in_place && is_receiver;
    const void *send_buffer = in_place ? MPI_IN_PLACE : trial->send_buffer;
    fill_block(in_place ? trial->recv_buffer + trial->displacements[trial->rank]
                        : trial->send_buffer,
               own_count, trial->rank, 0);
    if (is_allgather && is_v_variant)
        RUN_COLLECTIVE(trial->form, Allgatherv, Iallgatherv, send_buffer, own_count, MPI_INT,
                       trial->recv_buffer, trial->counts, trial->displacements, MPI_INT,
                       trial->comm);
    else if (is_allgather)
        RUN_COLLECTIVE(trial->form, Allgather, Iallgather, send_buffer, own_count, MPI_INT,
                       trial->recv_buffer, own_count, MPI_INT, trial->comm);
    else if (is_v_variant)
        RUN_COLLECTIVE(trial->form, Gatherv, Igatherv, send_buffer, own_count, MPI_INT,
                       trial->recv_buffer, trial->counts, trial->displacements, MPI_INT,
                       trial->root, trial->comm);
    else
        RUN_COLLECTIVE(trial->form, Gather, Igather, send_buffer, own_count, MPI_INT,
                       trial->recv_buffer, own_count, MPI_INT, trial->root, trial->comm);
    for (int peer = 0; is_receiver && peer < trial->peer_count; peer++)
        check_and_clear_block(trial->recv_buffer + trial->displacements[peer], trial->counts[peer],
                              peer, 0);
}

static void test_scatter(CollectiveTrial *trial, bool is_v_variant)
{
    set_block_layout(trial, is_v_variant, 0);
    const int own_count = get_own_count(trial, is_v_variant);
    void *recv_buffer = trial->in_place && trial->is_root ? MPI_IN_PLACE : trial->recv_buffer;
    for (int peer = 0; trial->is_root && peer < trial->peer_count; peer++)
        fill_block(trial->send_buffer + trial->displacements[peer], trial->counts[peer],
                   trial->rank, peer);
    if (is_v_variant)
        RUN_COLLECTIVE(trial->form, Scatterv, Iscatterv, trial->send_buffer, trial->counts,
                       trial->displacements, MPI_INT, recv_buffer, own_count, MPI_INT, trial->root,
                       trial->comm);
    else
        RUN_COLLECTIVE(trial->form, Scatter, Iscatter, trial->send_buffer, own_count, MPI_INT,
                       recv_buffer, own_count, MPI_INT, trial->root, trial->comm);
    if (trial->is_leaf && recv_buffer != MPI_IN_PLACE)
        check_and_clear_block(trial->recv_buffer, own_count, trial->root_rank, trial->rank);
}

static void test_alltoall(CollectiveTrial *trial, char suffix)
{
    const void *send_buffer = trial->in_place ? MPI_IN_PLACE : trial->send_buffer;
    MPI_Datatype types[MAX_RANKS];
    int byte_displacements[MAX_RANKS];
    set_block_layout(trial, suffix != ' ', trial->rank);
    for (int peer = 0; peer < trial->peer_count; peer++) {
        fill_block((trial->in_place ? trial->recv_buffer : trial->send_buffer) +
                       trial->displacements[peer],
                   trial->counts[peer], trial->rank, peer);
        types[peer] = MPI_INT;
        byte_displacements[peer] = trial->displacements[peer] * (int)sizeof(int);
    }
    if (suffix == 'w')
        RUN_COLLECTIVE(trial->form, Alltoallw, Ialltoallw, send_buffer, trial->counts,
                       byte_displacements, types, trial->recv_buffer, trial->counts,
                       byte_displacements, types, trial->comm);
    else if (suffix == 'v')
        RUN_COLLECTIVE(trial->form, Alltoallv, Ialltoallv, send_buffer, trial->counts,
                       trial->displacements, MPI_INT, trial->recv_buffer, trial->counts,
                       trial->displacements, MPI_INT, trial->comm);
    else
        RUN_COLLECTIVE(trial->form, Alltoall, Ialltoall, send_buffer, trial->count, MPI_INT,
                       trial->recv_buffer, trial->count, MPI_INT, trial->comm);
    for (int peer = 0; peer < trial->peer_count; peer++)
        check_and_clear_block(trial->recv_buffer + trial->displacements[peer], trial->counts[peer],
                              peer, trial->rank);
}

/* Fills the rank's input buffer and returns the `sendbuf` argument. */
static const void *prepare_operand(CollectiveTrial *trial, bool in_place)
{
    fill_block(in_place ? trial->recv_buffer : trial->send_buffer, trial->count, trial->rank, 0);
    return in_place ? MPI_IN_PLACE : trial->send_buffer;
}

static void test_reductions(CollectiveTrial *trial)
{
    RUN_COLLECTIVE(trial->form, Reduce, Ireduce,
                   prepare_operand(trial, trial->in_place && trial->is_root), trial->recv_buffer,
                   trial->count, MPI_INT, MPI_SUM, trial->root, trial->comm);
    check_and_clear_sum(trial->recv_buffer, trial->is_root ? trial->count : 0, trial->peer_count,
                        0);
    RUN_COLLECTIVE(trial->form, Allreduce, Iallreduce, prepare_operand(trial, trial->in_place),
                   trial->recv_buffer, trial->count, MPI_INT, MPI_SUM, trial->comm);
    check_and_clear_sum(trial->recv_buffer, trial->count, trial->peer_count, 0);
    if (trial->is_intercomm)
        return;
    RUN_COLLECTIVE(trial->form, Scan, Iscan, prepare_operand(trial, trial->in_place),
                   trial->recv_buffer, trial->count, MPI_INT, MPI_SUM, trial->comm);
    check_and_clear_sum(trial->recv_buffer, trial->count, trial->rank + 1, 0);
    RUN_COLLECTIVE(trial->form, Exscan, Iexscan, prepare_operand(trial, trial->in_place),
                   trial->recv_buffer, trial->count, MPI_INT, MPI_SUM, trial->comm);
    check_and_clear_sum(trial->recv_buffer, trial->rank ? trial->count : 0, trial->rank, 0);
}

/* On an intercommunicator, the counts of both groups must have the same sum. */
static void test_reduce_scatter(CollectiveTrial *trial, bool is_v_variant)
{
    int size, total_count = 0;
    MPI_Comm_size(trial->comm, &size);
    for (int rank = 0; rank < size; rank++) {
        trial->counts[rank] = trial->is_intercomm ? trial->peer_count
                                                  : trial->count - (is_v_variant && rank % 3 == 0);
        trial->displacements[rank] = total_count;
        total_count += trial->counts[rank];
    }
    const void *send_buffer = trial->in_place ? MPI_IN_PLACE : trial->send_buffer;
    fill_block(trial->in_place ? trial->recv_buffer : trial->send_buffer, total_count, trial->rank,
               0);
    if (is_v_variant)
        RUN_COLLECTIVE(trial->form, Reduce_scatter, Ireduce_scatter, send_buffer,
                       trial->recv_buffer, trial->counts, MPI_INT, MPI_SUM, trial->comm);
    else
        RUN_COLLECTIVE(trial->form, Reduce_scatter_block, Ireduce_scatter_block, send_buffer,
                       trial->recv_buffer, trial->counts[0], MPI_INT, MPI_SUM, trial->comm);
    for (int i = 0; i < trial->counts[trial->rank]; i++)
        trial->recv_buffer[i] -= trial->peer_count * trial->displacements[trial->rank];
    check_and_clear_sum(trial->recv_buffer, trial->counts[trial->rank], trial->peer_count, 0);
}

static void test_all_collectives(CollectiveTrial *trial)
{
    for (trial->form = 0; trial->form < FORM_COUNT; trial->form++) {
        trial->count =
            trial->form == trial->in_place + trial->is_intercomm ? LONG_COUNT : 1 + trial->form;
        RUN_COLLECTIVE(trial->form, Barrier, Ibarrier, trial->comm);
        test_bcast(trial);
        for (int is_v_variant = 0; is_v_variant < 2; is_v_variant++) {
            test_gather(trial, is_v_variant, false);
            test_gather(trial, is_v_variant, true);
            test_scatter(trial, is_v_variant);
            test_reduce_scatter(trial, is_v_variant);
        }
        for (const char *suffix = " vw"; *suffix; suffix++)
            test_alltoall(trial, *suffix);
        test_reductions(trial);
    }
}

/* The first third of the ranks forms one group, whose last rank is the root. */
static void test_on_intercomm(CollectiveTrial *trial, MPI_Comm comm, int rank, int size)
{
    const int root_group_size = (size + 2) / 3;
    MPI_Comm local_comm;
    MPI_Comm_split(comm, rank < root_group_size, rank, &local_comm);
    MPI_Intercomm_create(local_comm, 0, comm, rank < root_group_size ? root_group_size : 0, 0,
                         &trial->comm);
    MPI_Comm_rank(trial->comm, &trial->rank);
    MPI_Comm_remote_size(trial->comm, &trial->peer_count);
    trial->is_intercomm = true;
    trial->in_place = false;
    trial->root_rank = root_group_size - 1;
    trial->is_root = rank == trial->root_rank;
    trial->is_leaf = rank >= root_group_size;
    trial->root = trial->is_root ? MPI_ROOT : trial->is_leaf ? trial->root_rank : MPI_PROC_NULL;
    test_all_collectives(trial);
    MPI_Comm_free(&trial->comm);
    MPI_Comm_free(&local_comm);
}

static void run_tests(MPI_Comm comm, int rank, int size)
{
    CollectiveTrial trial = { .comm = comm, .rank = rank, .peer_count = size, .is_leaf = true };
    trial.root = trial.root_rank = size / 2;
    trial.is_root = rank == trial.root;
    trial.send_buffer = calloc(size * LONG_COUNT, sizeof(int));
    trial.recv_buffer = calloc(size * LONG_COUNT, sizeof(int));
    test_all_collectives(&trial);
    trial.in_place = true;
    test_all_collectives(&trial);
    if (size > 1)
        test_on_intercomm(&trial, comm, rank, size);
    free(trial.send_buffer);
    free(trial.recv_buffer);
    finish_checks();
}
