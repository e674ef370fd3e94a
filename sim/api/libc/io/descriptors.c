#include "sim/api/libc/io/descriptors.h"

#include <fcntl.h>
#include <netinet/in.h>
#include <poll.h>
#include <string.h>
#include <sys/eventfd.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "sim/api/wrap.h"
#include "sim/runtime/libc/streams.h"

typedef struct {
    const Process *owner; /* nullptr if the descriptor is not registered */
    dev_t device;
    ino_t inode;
    bool is_anonymous;
} Registration;

static GArray *registrations; /* indexed by descriptor */

/* The inode reveals a descriptor that the C library has closed and reused, as closedir() does. */
static Registration *find_registration(int fd, struct stat *status)
{
    if ((guint)fd >= registrations->len)
        return nullptr;
    Registration *entry = &g_array_index(registrations, Registration, fd);
    const bool is_current = entry->owner && fstat(fd, status) == 0 &&
                            status->st_dev == entry->device && status->st_ino == entry->inode;
    return is_current ? entry : nullptr;
}

bool descriptor_is_registered(int fd)
{
    return find_registration(fd, &(struct stat){ 0 });
}

void descriptor_unregister(int fd)
{
    if (descriptor_is_registered(fd))
        g_array_index(registrations, Registration, fd).owner = nullptr;
}

bool descriptor_close_owned(const Process *process)
{
    bool has_closed = false;
    for (guint fd = 0; fd < registrations->len; fd++) {
        Registration *entry = &g_array_index(registrations, Registration, fd);
        if (entry->owner != process)
            continue;
        if (descriptor_is_registered(fd))
            close(fd);
        entry->owner = nullptr;
        has_closed = true;
    }
    return has_closed;
}

int descriptor_get_host_fd(int fd)
{
    return fd >= STDIN_FILENO && fd <= STDERR_FILENO
               ? streams_get_host_descriptor(thread_current->process, fd)
               : fd;
}

[[gnu::constructor]] static void initialize_registrations(void)
{
    registrations = g_array_new(false, true, sizeof(Registration));
}

static int add_registration(int fd, bool is_anonymous)
{
    struct stat status;
    if (fd <= STDERR_FILENO || descriptor_is_registered(fd) || fstat(fd, &status) != 0)
        return fd;
    g_array_set_size(registrations, MAX(registrations->len, (guint)fd + 1));
    g_array_index(registrations, Registration, fd) =
        (Registration){ thread_current->process, status.st_dev, status.st_ino, is_anonymous };
    return fd;
}

int descriptor_register(int fd)
{
    return add_registration(fd, false);
}

int descriptor_register_anonymous(int fd)
{
    return add_registration(fd, true);
}

int descriptor_register_copy(int fd, int copy_fd)
{
    const Registration *entry = find_registration(fd, &(struct stat){ 0 });
    return entry ? add_registration(copy_fd, entry->is_anonymous) : copy_fd;
}

static bool has_child_processes(void)
{
    return waitid(P_ALL, 0, &(siginfo_t){ 0 }, WEXITED | WNOHANG | WNOWAIT) == 0;
}

bool descriptor_find_registered(bool (*matches)(int fd, const void *data), const void *data)
{
    for (guint fd = 0; fd < registrations->len; fd++)
        if (descriptor_is_registered(fd) && matches(fd, data))
            return true;
    return false;
}

bool descriptor_is_other_of_same_file(int fd, int other_fd)
{
    struct stat status, other_status;
    return fd != other_fd && fstat(fd, &status) == 0 && fstat(other_fd, &other_status) == 0 &&
           status.st_dev == other_status.st_dev && status.st_ino == other_status.st_ino;
}

/* On an empty FIFO, tee() returns 0 if there is no writer, and fails with EAGAIN if there is one.
 */
bool descriptor_has_fifo_writer(int fd)
{
    int fds[2];
    if (poll(&(struct pollfd){ fd, POLLIN, 0 }, 1, 0) > 0 || pipe(fds) != 0)
        return true;
    const bool has_writer = tee(fd, fds[1], 1, SPLICE_F_NONBLOCK) != 0;
    close(fds[0]);
    close(fds[1]);
    return has_writer;
}

static bool is_other_fifo_end(int other_fd, const void *fd)
{
    return descriptor_is_other_of_same_file(*(const int *)fd, other_fd);
}

/* Any process, inside or outside the simulation, may still open a FIFO. */
static DescriptorPeer get_fifo_peer(int fd)
{
    const int access_mode = fcntl(fd, F_GETFL) & O_ACCMODE;
    const bool is_connected =
        access_mode == O_WRONLY || (access_mode == O_RDONLY && descriptor_has_fifo_writer(fd));
    return is_connected && !descriptor_find_registered(is_other_fifo_end, &fd) ? PEER_EXTERNAL
                                                                               : PEER_UNKNOWN;
}

/* IPv4 has the port at the same offset. An unconnected socket's `remote` is zeroed. */
typedef struct {
    struct sockaddr_in6 local, remote;
} SocketAddresses;

static SocketAddresses get_addresses(int fd)
{
    SocketAddresses addresses = { 0 };
    getsockname(fd, (struct sockaddr *)&addresses.local, &(socklen_t){ sizeof addresses.local });
    getpeername(fd, (struct sockaddr *)&addresses.remote, &(socklen_t){ sizeof addresses.remote });
    return addresses;
}

static bool has_remote_port(int other_fd, const void *data)
{
    const SocketAddresses *addresses = data, other = get_addresses(other_fd);
    return other.local.sin6_family != AF_UNIX &&
           other.local.sin6_port == addresses->remote.sin6_port;
}

static bool is_other_socket_end(int other_fd, const void *addresses)
{
    const SocketAddresses other = get_addresses(other_fd);
    return memcmp(&(SocketAddresses){ other.remote, other.local }, addresses, sizeof other) == 0;
}

static DescriptorPeer get_socket_peer(int fd)
{
    const SocketAddresses addresses = get_addresses(fd);
    struct ucred peer = { 0 };
    if (addresses.remote.sin6_family == AF_UNSPEC)
        return PEER_UNKNOWN;
    if (addresses.remote.sin6_family == AF_UNIX) {
        getsockopt(fd, SOL_SOCKET, SO_PEERCRED, &peer, &(socklen_t){ sizeof peer });
        return peer.pid == getpid() ? PEER_SIMULATED : peer.pid ? PEER_EXTERNAL : PEER_UNKNOWN;
    }
    if (descriptor_find_registered(is_other_socket_end, &addresses) && !has_child_processes())
        return PEER_SIMULATED;
    return descriptor_find_registered(has_remote_port, &addresses) ? PEER_UNKNOWN : PEER_EXTERNAL;
}

DescriptorPeer descriptor_get_peer(int fd)
{
    struct stat status;
    const Registration *entry = find_registration(fd, &status);
    if (!entry)
        return PEER_EXTERNAL;
    if (entry->is_anonymous)
        return has_child_processes() ? PEER_EXTERNAL : PEER_SIMULATED;
    if (S_ISFIFO(status.st_mode))
        return get_fifo_peer(fd);
    return S_ISSOCK(status.st_mode) ? get_socket_peer(fd) : PEER_UNKNOWN;
}

static int register_pair(int result, const int fds[2])
{
    for (int i = 0; result == 0 && i < 2; i++)
        descriptor_register_anonymous(fds[i]);
    return result;
}

WRAP(int, pipe, (int fds[2]))
{
    return register_pair(pipe(fds), fds);
}

WRAP(int, pipe2, (int fds[2], int flags))
{
    return register_pair(pipe2(fds, flags), fds);
}

WRAP(int, socketpair, (int domain, int type, int protocol, int fds[2]))
{
    return register_pair(socketpair(domain, type, protocol, fds), fds);
}

WRAP(int, eventfd, (unsigned value, int flags))
{
    return descriptor_register_anonymous(eventfd(value, flags));
}

WRAP(int, socket, (int domain, int type, int protocol))
{
    return descriptor_register(socket(domain, type, protocol));
}
