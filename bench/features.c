/* One MPI feature at a time, for timing the simulator. All but those under EPSIM build with SMPI.
 *
 *     features NAME ROUNDS SIZE
 */
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "feature.h"

#define WORLD MPI_COMM_WORLD

static int rank, rank_count, size, next, previous;
static long *out, *in; /* `size` words per block, allocated on first use */

/* Changes every page of `out`, so that a simulator gains nothing by skipping equal pages. */
static void prepare_buffers(size_t block_count)
{
    enum { WORDS_PER_HALF_PAGE = 256 };
    static long round;
    const size_t word_count = block_count * size;
    if (!out) {
        out = memset(malloc(word_count * sizeof *out), 1, word_count * sizeof *out);
        in = malloc(word_count * sizeof *in);
    }
    round++;
    for (size_t i = 0; i < word_count; i += WORDS_PER_HALF_PAGE)
        out[i] = round + rank;
}

#define COLLECTIVE(name, block_count, ...) \
    static void run_##name(void)           \
    {                                      \
        prepare_buffers(block_count);      \
        __VA_ARGS__;                       \
    }

COLLECTIVE(barrier, 1, MPI_Barrier(WORLD))
COLLECTIVE(bcast, 1, MPI_Bcast(out, size, MPI_LONG, 0, WORLD))
COLLECTIVE(reduce, 1, MPI_Reduce(out, in, size, MPI_LONG, MPI_SUM, 0, WORLD))
COLLECTIVE(allreduce, 1, MPI_Allreduce(out, in, size, MPI_LONG, MPI_SUM, WORLD))
COLLECTIVE(scan, 1, MPI_Scan(out, in, size, MPI_LONG, MPI_SUM, WORLD))
COLLECTIVE(gather, rank_count, MPI_Gather(out, size, MPI_LONG, in, size, MPI_LONG, 0, WORLD))
COLLECTIVE(scatter, rank_count, MPI_Scatter(out, size, MPI_LONG, in, size, MPI_LONG, 0, WORLD))
COLLECTIVE(allgather, rank_count, MPI_Allgather(out, size, MPI_LONG, in, size, MPI_LONG, WORLD))
COLLECTIVE(alltoall, rank_count, MPI_Alltoall(out, size, MPI_LONG, in, size, MPI_LONG, WORLD))
COLLECTIVE(reduce_scatter, rank_count,
           MPI_Reduce_scatter_block(out, in, size, MPI_LONG, MPI_SUM, WORLD))
COLLECTIVE(ring, 1,
           MPI_Sendrecv(out, size, MPI_LONG, next, 0, in, size, MPI_LONG, previous, 0, WORLD,
                        MPI_STATUS_IGNORE))

static void run_strided(void)
{
    MPI_Datatype column;
    prepare_buffers(2);
    MPI_Type_vector(size, 1, 2, MPI_LONG, &column);
    MPI_Type_commit(&column);
    MPI_Sendrecv(out, 1, column, next, 0, in, 1, column, previous, 0, WORLD, MPI_STATUS_IGNORE);
    MPI_Type_free(&column);
}

static void run_put(void)
{
    MPI_Win window;
    prepare_buffers(1);
    MPI_Win_create(in, size * (MPI_Aint)sizeof *in, sizeof *in, MPI_INFO_NULL, WORLD, &window);
    for (int epoch = 0; epoch < 10; epoch++) {
        MPI_Win_fence(0, window);
        MPI_Put(out, size, MPI_LONG, next, 0, size, MPI_LONG, window);
    }
    MPI_Win_fence(0, window);
    MPI_Win_free(&window);
}

static void run_polling(void)
{
    MPI_Request request;
    prepare_buffers(1);
    MPI_Irecv(in, size, MPI_LONG, previous, 0, WORLD, &request);
    MPI_Send(out, size, MPI_LONG, next, 0, WORLD);
    for (int done = 0; !done;)
        MPI_Test(&request, &done, MPI_STATUS_IGNORE);
}

/* A halo exchange of one column of a large global array, with a loop on MPI_Testall. */
static void run_testall(void)
{
    enum { SIDE = 1024 };
    static long grid[SIDE][SIDE];
    MPI_Datatype column;
    MPI_Request requests[2];
    MPI_Type_vector(size < SIDE ? size : SIDE, 1, SIDE, MPI_LONG, &column);
    MPI_Type_commit(&column);
    grid[0][1]++;
    MPI_Irecv(&grid[0][0], 1, column, previous, 0, WORLD, &requests[0]);
    MPI_Isend(&grid[0][1], 1, column, next, 0, WORLD, &requests[1]);
    for (int done = 0; !done;)
        MPI_Testall(2, requests, &done, MPI_STATUSES_IGNORE);
    MPI_Type_free(&column);
}

/* Completes `size` receives one at a time. */
static void run_waitany(void)
{
    MPI_Request *requests = malloc(size * sizeof *requests);
    prepare_buffers(1);
    for (int tag = 0; tag < size; tag++)
        MPI_Irecv(&in[tag], 1, MPI_LONG, previous, tag, WORLD, &requests[tag]);
    for (int tag = 0; tag < size; tag++)
        MPI_Send(&out[tag], 1, MPI_LONG, next, tag, WORLD);
    for (int i = 0, index; i < size; i++)
        MPI_Waitany(size, requests, &index, MPI_STATUS_IGNORE);
    free(requests);
}

/* `size` messages wait in the queue, and wildcard receives take the latest first. */
static void run_queue(void)
{
    MPI_Request *requests = malloc(size * sizeof *requests);
    prepare_buffers(1);
    for (int tag = 0; tag < size; tag++)
        MPI_Isend(&out[tag], 1, MPI_LONG, next, tag, WORLD, &requests[tag]);
    for (int tag = size; tag-- > 0;)
        MPI_Recv(&in[tag], 1, MPI_LONG, MPI_ANY_SOURCE, tag, WORLD, MPI_STATUS_IGNORE);
    MPI_Waitall(size, requests, MPI_STATUSES_IGNORE);
    free(requests);
}

/* The communicators are kept, so that their number grows with the rounds. */
static void run_split(void)
{
    MPI_Comm part;
    MPI_Comm_split(WORLD, rank % size, -rank, &part);
}

#ifdef EPSIM
/* One thread per endpoint sends its rank around a ring; an allreduce checks the sum. */
static void run_endpoints(void)
{
    MPI_Comm handles[size];
    MPI_Comm_create_endpoints(WORLD, size, MPI_INFO_NULL, handles);
#pragma omp parallel for num_threads(size)
    for (int i = 0; i < size; i++) {
        const long endpoint_count = (long)rank_count * size, endpoint_rank = (long)rank * size + i;
        long received;
        MPI_Sendrecv(&endpoint_rank, 1, MPI_LONG, (int)((endpoint_rank + 1) % endpoint_count), 0,
                     &received, 1, MPI_LONG,
                     (int)((endpoint_rank + endpoint_count - 1) % endpoint_count), 0, handles[i],
                     MPI_STATUS_IGNORE);
        MPI_Allreduce(MPI_IN_PLACE, &received, 1, MPI_LONG, MPI_SUM, handles[i]);
        if (received != endpoint_count * (endpoint_count - 1) / 2)
            MPI_Abort(WORLD, 1);
        MPI_Comm_free(&handles[i]);
    }
}

/* A communicator for each of the caller's sets. */
static void run_sets(void)
{
    MPI_Session session;
    char **names;
    MPI_Session_init(MPI_INFO_NULL, MPI_ERRORS_ARE_FATAL, &session);
    MPI_Session_get_names(session, &names);
    for (char **name = names; *name; name++) {
        MPI_Group group;
        MPI_Comm comm;
        MPI_Group_from_session_pset(session, *name, &group);
        MPI_Comm_create_from_group(group, *name, MPI_INFO_NULL, MPI_ERRORS_ARE_FATAL, &comm);
        MPI_Comm_free(&comm);
        MPI_Group_free(&group);
    }
    free(names);
    MPI_Session_finalize(&session);
}
#endif

int main(int argc, char **argv)
{
    const Feature features[] = {
        FEATURE(barrier),
        FEATURE(bcast),
        FEATURE(reduce),
        FEATURE(allreduce),
        FEATURE(scan),
        FEATURE(gather),
        FEATURE(scatter),
        FEATURE(allgather),
        FEATURE(alltoall),
        FEATURE(reduce_scatter),
        FEATURE(ring),
        FEATURE(strided),
        FEATURE(put),
        FEATURE(polling),
        FEATURE(queue),
        FEATURE(split),
        FEATURE(testall),
        FEATURE(waitany),
#ifdef EPSIM
        FEATURE(endpoints),
        FEATURE(sets),
#endif
        { 0 },
    };
    int level;
    MPI_Init_thread(&argc, &argv, MPI_THREAD_MULTIPLE, &level);
    MPI_Comm_rank(WORLD, &rank);
    MPI_Comm_size(WORLD, &rank_count);
    next = (rank + 1) % rank_count;
    previous = (rank + rank_count - 1) % rank_count;
    const Feature *feature = argc == 4 ? find_feature(features, argv[1]) : NULL;
    if (feature) {
        size = atoi(argv[3]);
        for (int round = atoi(argv[2]); round > 0; round--)
            feature->run();
        return MPI_Finalize();
    }
    fprintf(stderr, "usage: features NAME ROUNDS SIZE\n");
    return MPI_Abort(WORLD, 2);
}
