/* Streams: ranks remain per process, and a peer is addressed by a rank and a stream index. */
// run: -N 2 --ppn 1 --compute none
#include "test_cases.h"

int main(int argc, char **argv)
{
    MPIX_Stream streams[2], queried_stream;
    MPI_Comm single_stream_comm, multiplex_comm;
    int received, relation;
    MPI_Init(&argc, &argv);
    const int rank = get_comm_rank(MPI_COMM_WORLD);
    for (int i = 0; i < 2; i++)
        MPIX_Stream_create(MPI_INFO_NULL, &streams[i]);

    MPIX_Stream_comm_create(MPI_COMM_WORLD, rank ? streams[0] : MPIX_STREAM_NULL,
                            &single_stream_comm);
    MPI_Comm_compare(MPI_COMM_WORLD, single_stream_comm, &relation);
    MPI_Sendrecv(&rank, 1, MPI_INT, !rank, 0, &received, 1, MPI_INT, !rank, 0, single_stream_comm,
                 MPI_STATUS_IGNORE);
    CHECK(relation == MPI_CONGRUENT && received == !rank);

    MPIX_Stream_comm_create_multiplex(MPI_COMM_WORLD, 2, streams, &multiplex_comm);
    MPIX_Comm_get_stream(multiplex_comm, 1, &queried_stream);
    CHECK(queried_stream == streams[1]);
    for (int pair = 0; pair < 4; pair++)
        MPIX_Stream_send(&pair, 1, MPI_INT, !rank, 0, multiplex_comm, pair / 2, pair % 2);
    for (int pair = 4; pair-- > 0;) {
        MPI_Request request;
        MPIX_Stream_irecv(&received, 1, MPI_INT, !rank, 0, multiplex_comm, pair / 2, pair % 2,
                          &request);
        MPIX_Stream_progress(streams[pair % 2]);
        MPI_Wait(&request, MPI_STATUS_IGNORE);
        CHECK(received == pair);
    }

    MPI_Comm_free(&single_stream_comm);
    MPI_Comm_free(&multiplex_comm);
    for (int i = 0; i < 2; i++)
        MPIX_Stream_free(&streams[i]);
    finish_checks();
    return MPI_Finalize();
}
