/* MPI_Comm_join over a loopback connection between the two processes. */
// run: -n 2 --compute none
#include <mpi.h>
#include <netinet/in.h>

#include "../check.h"

static int connect_ranks(int rank)
{
    struct sockaddr_in address = { AF_INET, .sin_addr = { htonl(INADDR_LOOPBACK) } };
    const int fd = socket(AF_INET, SOCK_STREAM, 0);
    CHECK(fd >= 0);
    if (rank == 0) {
        CHECK(bind(fd, (struct sockaddr *)&address, sizeof address) == 0 && listen(fd, 1) == 0);
        getsockname(fd, (struct sockaddr *)&address, &(socklen_t){ sizeof address });
    }
    MPI_Bcast(&address, sizeof address, MPI_BYTE, 0, MPI_COMM_WORLD);
    if (rank == 0)
        return accept(fd, nullptr, nullptr);
    CHECK(connect(fd, (struct sockaddr *)&address, sizeof address) == 0);
    return fd;
}

int main(void)
{
    MPI_Init(nullptr, nullptr);
    int rank, peer_rank;
    MPI_Comm intercomm;
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    const int fd = connect_ranks(rank);
    CHECK(fd >= 0);
    for (int i = 0; i < 2; i++) {
        MPI_Comm_join(fd, &intercomm);
        MPI_Sendrecv(&rank, 1, MPI_INT, 0, 0, &peer_rank, 1, MPI_INT, 0, 0, intercomm,
                     MPI_STATUS_IGNORE);
        CHECK(peer_rank == 1 - rank);
        MPI_Comm_disconnect(&intercomm);

        /* The socket is quiescent again. */
        CHECK(send(fd, &rank, sizeof rank, 0) == sizeof rank);
        CHECK(recv(fd, &peer_rank, sizeof rank, 0) == sizeof rank && peer_rank == 1 - rank);
        MPI_Barrier(MPI_COMM_WORLD);
    }
    MPI_Comm_set_errhandler(MPI_COMM_SELF, MPI_ERRORS_RETURN);
    CHECK_ERROR(MPI_ERR_ARG, MPI_Comm_join(-1, &intercomm));
    MPI_Finalize();
    finish_checks();
}
