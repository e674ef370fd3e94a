/* MPI_Comm_join. The first process to call it opens a port and sends the port's name through the
 * socket, where the second finds it. */
#include <errno.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <sys/socket.h>

#include "sim/api/mpi/core/args.h"
#include "sim/api/mpi/core/entry.h"
#include "sim/mpi/dynamic/ports.h"

static constexpr ssize_t PORT_NAME_BYTES = 32;

/* Nagle's algorithm could delay the name until after the peer has looked for it. */
static bool send_port_name(int fd, const char name[PORT_NAME_BYTES])
{
    int no_delay = 0;
    getsockopt(fd, IPPROTO_TCP, TCP_NODELAY, &no_delay, &(socklen_t){ sizeof no_delay });
    setsockopt(fd, IPPROTO_TCP, TCP_NODELAY, &(int){ 1 }, sizeof(int));
    const bool is_sent =
        send(fd, name, PORT_NAME_BYTES, MSG_DONTWAIT | MSG_NOSIGNAL) == PORT_NAME_BYTES;
    setsockopt(fd, IPPROTO_TCP, TCP_NODELAY, &no_delay, sizeof no_delay);
    return is_sent;
}

/* Stores the port in `name`. Returns true if the caller opened the port. */
static bool exchange_port_name(Call *call, int fd, char name[PORT_NAME_BYTES])
{
    thread_sync(call->thread);
    const ssize_t received_bytes = recv(fd, name, PORT_NAME_BYTES, MSG_DONTWAIT);
    const bool is_first = received_bytes < 0 && errno == EAGAIN;
    if (is_first)
        g_strlcpy(name, port_open(call->mpi->shared), PORT_NAME_BYTES);
    if (is_first ? !send_port_name(fd, name) : received_bytes != PORT_NAME_BYTES)
        call_fail(call, MPI_ERR_ARG, "fd is %d, which is not a connected, quiescent socket", fd);
    return is_first;
}

static void join_peer(Call *call, int fd, MPI_Comm *intercomm)
{
    Comm *self = check_comm(call, MPI_COMM_SELF);
    CHECK_POINTER(call, intercomm);
    if (call_has_failed(call))
        return;
    char name[PORT_NAME_BYTES + 1] = {};
    const bool is_first = exchange_port_name(call, fd, name);
    IntercommSetup *setup =
        call_has_failed(call) ? nullptr : port_connect_leaders(call, name, self, is_first);
    *intercomm = comm_create_handle(call->mpi, intercomm_setup_broadcast(call, self, 0, setup));
    if (is_first)
        port_close(call, name);
}

ENTRY(MPI_Comm_join, (int fd, MPI_Comm *intercomm), join_peer(call, fd, intercomm))
