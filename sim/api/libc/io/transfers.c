#include "sim/api/libc/io/transfers.h"

#include <fcntl.h>
#include <limits.h>
#include <sys/eventfd.h>
#include <sys/socket.h>
#include <sys/stat.h>

#include "sim/api/libc/fortify.h"
#include "sim/api/libc/io/descriptor_wait.h"
#include "sim/api/libc/io/descriptors.h"
#include "sim/api/libc/io/file_time.h"
#include "sim/api/libc/paths/host_path.h"
#include "sim/api/libc/signals.h"
#include "sim/api/wrap.h"

typedef struct {
    int fd;
    bool is_write, is_socket;
    int flags;             /* MSG_* */
    struct msghdr message; /* its vectors are the part that remains */
    ssize_t total_bytes;
    int error_number;
} DescriptorTransfer;

/* Waits for `events` on `fd` for as long as the host's call would. Returns false on a timeout. */
static bool wait_for_descriptor(DescriptorWait request, int fd, short events, bool is_blocking)
{
    struct timeval limit = { 0 };
    is_blocking = is_blocking && !(fcntl(fd, F_GETFL) & O_NONBLOCK);
    if (is_blocking)
        getsockopt(fd, SOL_SOCKET, events == POLLIN ? SO_RCVTIMEO : SO_SNDTIMEO, &limit,
                   &(socklen_t){ sizeof limit });
    const struct timespec timeout = { limit.tv_sec, limit.tv_usec * 1000 };
    request.timeout = is_blocking && !limit.tv_sec && !limit.tv_usec ? nullptr : &timeout;
    request.descriptors = &(struct pollfd){ fd, events, 0 };
    request.descriptor_count = 1;
    return descriptor_wait(request);
}

/* Sets O_NONBLOCK on `fd` and returns its previous flags. */
static int disable_blocking(int fd)
{
    const int flags = fcntl(fd, F_GETFL);
    fcntl(fd, F_SETFL, flags | O_NONBLOCK);
    return flags;
}

static ssize_t transfer_once(DescriptorTransfer *transfer)
{
    const int fd = transfer->fd;
    struct msghdr *message = &transfer->message;
    if (transfer->is_socket)
        return transfer->is_write
                   ? sendmsg(fd, message, transfer->flags | MSG_DONTWAIT | MSG_NOSIGNAL)
                   : recvmsg(fd, message, transfer->flags | MSG_DONTWAIT);
    const int flags = disable_blocking(fd);
    const ssize_t byte_count =
        (transfer->is_write ? writev : readv)(fd, message->msg_iov, (int)message->msg_iovlen);
    fcntl(fd, F_SETFL, flags);
    return byte_count;
}

static void consume_vectors(struct msghdr *message, size_t byte_count)
{
    for (; message->msg_iovlen > 0 && byte_count >= message->msg_iov->iov_len;
         message->msg_iovlen--)
        byte_count -= message->msg_iov++->iov_len;
    if (message->msg_iovlen > 0) {
        message->msg_iov->iov_base = (char *)message->msg_iov->iov_base + byte_count;
        message->msg_iov->iov_len -= byte_count;
    }
}

static bool needs_all_bytes(const DescriptorTransfer *transfer)
{
    int type = 0;
    if ((transfer->flags & (MSG_WAITALL | MSG_PEEK)) == MSG_WAITALL)
        getsockopt(transfer->fd, SOL_SOCKET, SO_TYPE, &type, &(socklen_t){ sizeof type });
    return transfer->is_write || type == SOCK_STREAM;
}

static bool attempt_transfer(void *data)
{
    DescriptorTransfer *transfer = data;
    for (;;) {
        const ssize_t byte_count = transfer_once(transfer);
        transfer->error_number = byte_count < 0 ? errno : 0;
        if (byte_count < 0)
            return errno != EAGAIN;
        descriptor_notify_waiters();
        transfer->total_bytes += byte_count;
        consume_vectors(&transfer->message, byte_count);
        if (byte_count == 0 || transfer->message.msg_iovlen == 0 || !needs_all_bytes(transfer))
            return true;
        if (transfer->is_write) /* ancillary data accompanies only the first part */
            transfer->message.msg_controllen = 0;
    }
}

static ssize_t run_transfer(DescriptorTransfer *transfer, const char *call_name,
                            const void *call_site)
{
    if (transfer->message.msg_iovlen > IOV_MAX)
        return wrap_report_errno(transfer->is_socket ? EMSGSIZE : EINVAL);
    g_autofree struct iovec *vectors = transfer->message.msg_iov =
        g_memdup2(transfer->message.msg_iov, transfer->message.msg_iovlen * sizeof *vectors);
    const int saved_errno = errno;
    wait_for_descriptor(
        (DescriptorWait){ call_name, call_site, .attempt = attempt_transfer, .data = transfer },
        transfer->fd, transfer->is_write ? POLLOUT : POLLIN, !(transfer->flags & MSG_DONTWAIT));
    if (transfer->error_number == EPIPE && !(transfer->flags & MSG_NOSIGNAL))
        signals_raise(SIGPIPE);
    errno = saved_errno;
    return transfer->total_bytes ?: wrap_report_errno(transfer->error_number);
}

static ssize_t transfer_vectors(int fd, bool is_write, const struct iovec *vectors,
                                int vector_count, const void *call_site)
{
    struct stat status;
    if (fstat(fd, &status) != 0 || S_ISREG(status.st_mode) || S_ISBLK(status.st_mode)) {
        Thread *thread = thread_enter(is_write ? "write" : "read", call_site);
        return file_time_end_transfer(thread, fd,
                                      (is_write ? writev : readv)(fd, vectors, vector_count));
    }
    DescriptorTransfer transfer = { fd, is_write, S_ISSOCK(status.st_mode),
                                    .message = { .msg_iov = (struct iovec *)vectors,
                                                 .msg_iovlen = vector_count } };
    return run_transfer(&transfer, is_write ? "write" : "read", call_site);
}

ssize_t transfer_read(int fd, const struct iovec *vectors, int vector_count, const void *call_site)
{
    return transfer_vectors(fd, false, vectors, vector_count, call_site);
}

ssize_t transfer_write(int fd, const struct iovec *vectors, int vector_count, const void *call_site)
{
    return transfer_vectors(fd, true, vectors, vector_count, call_site);
}

WRAP(int, eventfd_read, (int fd, eventfd_t *value))
{
    return transfer_read(fd, &(struct iovec){ value, sizeof *value }, 1, CALLER) < 0 ? -1 : 0;
}

WRAP(int, eventfd_write, (int fd, eventfd_t value))
{
    return transfer_write(fd, &(struct iovec){ &value, sizeof value }, 1, CALLER) < 0 ? -1 : 0;
}

static ssize_t receive_message(int fd, struct msghdr *message, int flags, const void *call_site)
{
    DescriptorTransfer transfer = { fd, .is_socket = true, .flags = flags, .message = *message };
    const ssize_t byte_count = run_transfer(&transfer, "recv", call_site);
    message->msg_namelen = transfer.message.msg_namelen;
    message->msg_controllen = transfer.message.msg_controllen;
    message->msg_flags = transfer.message.msg_flags;
    return byte_count;
}

static ssize_t receive_from(int fd, struct iovec buffer, int flags, struct sockaddr *address,
                            socklen_t *address_bytes, const void *call_site)
{
    struct msghdr message = { address, address ? *address_bytes : 0, &buffer, .msg_iovlen = 1 };
    const ssize_t byte_count = receive_message(fd, &message, flags, call_site);
    if (address)
        *address_bytes = message.msg_namelen;
    return byte_count;
}

WRAP(ssize_t, recvmsg, (int fd, struct msghdr *message, int flags))
{
    return receive_message(fd, message, flags, CALLER);
}

WRAP(ssize_t, recvfrom,
     (int fd, void *buffer, size_t byte_count, int flags, struct sockaddr *address,
      socklen_t *address_bytes))
{
    return receive_from(fd, (struct iovec){ buffer, byte_count }, flags, address, address_bytes,
                        CALLER);
}

WRAP(ssize_t, __recvfrom_chk,
     (int fd, void *buffer, size_t byte_count, size_t capacity, int flags, struct sockaddr *address,
      socklen_t *address_bytes))
{
    fortify_check_size(byte_count, capacity);
    return receive_from(fd, (struct iovec){ buffer, byte_count }, flags, address, address_bytes,
                        CALLER);
}

WRAP(ssize_t, recv, (int fd, void *buffer, size_t byte_count, int flags))
{
    return receive_from(fd, (struct iovec){ buffer, byte_count }, flags, nullptr, nullptr, CALLER);
}

WRAP(ssize_t, __recv_chk, (int fd, void *buffer, size_t byte_count, size_t capacity, int flags))
{
    fortify_check_size(byte_count, capacity);
    return receive_from(fd, (struct iovec){ buffer, byte_count }, flags, nullptr, nullptr, CALLER);
}

static ssize_t send_message(int fd, struct msghdr message, int flags, const void *call_site)
{
    struct sockaddr_un storage;
    message.msg_name = (void *)host_path_resolve_address(message.msg_name, &message.msg_namelen,
                                                         PATH_LOOKUP, &storage);
    DescriptorTransfer transfer = { fd, .is_write = true, .is_socket = true, .flags = flags,
                                    .message = message };
    return run_transfer(&transfer, "send", call_site);
}

WRAP(ssize_t, sendmsg, (int fd, const struct msghdr *message, int flags))
{
    return send_message(fd, *message, flags, CALLER);
}

WRAP(ssize_t, sendto,
     (int fd, void *buffer, size_t byte_count, int flags, struct sockaddr *address,
      socklen_t address_bytes))
{
    struct iovec vector = { buffer, byte_count };
    return send_message(fd, (struct msghdr){ address, address_bytes, &vector, .msg_iovlen = 1 },
                        flags, CALLER);
}

WRAP(ssize_t, send, (int fd, void *buffer, size_t byte_count, int flags))
{
    struct iovec vector = { buffer, byte_count };
    return send_message(fd, (struct msghdr){ .msg_iov = &vector, .msg_iovlen = 1 }, flags, CALLER);
}

typedef struct {
    int fd, flags, result;
    struct sockaddr *address;
    socklen_t *address_bytes;
} AcceptCall;

static bool attempt_accept(void *data)
{
    AcceptCall *call = data;
    const int flags = disable_blocking(call->fd);
    call->result = accept4(call->fd, call->address, call->address_bytes, call->flags);
    fcntl(call->fd, F_SETFL, flags);
    return call->result >= 0 || errno != EAGAIN;
}

static int accept_connection(AcceptCall call, const void *call_site)
{
    const DescriptorWait request = { "accept", call_site, .attempt = attempt_accept,
                                     .data = &call };
    return wait_for_descriptor(request, call.fd, POLLIN, true) ? descriptor_register(call.result)
                                                               : wrap_report_errno(EAGAIN);
}

WRAP(int, accept4, (int fd, struct sockaddr *address, socklen_t *address_bytes, int flags))
{
    return accept_connection((AcceptCall){ fd, flags, -1, address, address_bytes }, CALLER);
}

WRAP(int, accept, (int fd, struct sockaddr *address, socklen_t *address_bytes))
{
    return accept_connection((AcceptCall){ fd, 0, -1, address, address_bytes }, CALLER);
}

typedef struct {
    int fd, result;
    const struct sockaddr *address;
    socklen_t address_bytes;
} ConnectCall;

/* A full backlog gives EAGAIN on a local socket, and leaves a TCP connection in progress. */
static bool attempt_connect(void *data)
{
    ConnectCall *call = data;
    const int flags = disable_blocking(call->fd);
    call->result = connect(call->fd, call->address, call->address_bytes);
    fcntl(call->fd, F_SETFL, flags);
    if (call->result == 0 || (flags & O_NONBLOCK))
        return true;
    return errno != EAGAIN && errno != EINPROGRESS && errno != EALREADY;
}

WRAP(int, connect, (int fd, const struct sockaddr *address, socklen_t address_bytes))
{
    struct sockaddr_un storage;
    address = host_path_resolve_address(address, &address_bytes, PATH_LOOKUP, &storage);
    ConnectCall call = { fd, -1, address, address_bytes };
    const DescriptorWait request = { "connect", CALLER, .attempt = attempt_connect, .data = &call };
    if (!wait_for_descriptor(request, fd, POLLOUT, true))
        return wrap_report_errno(EINPROGRESS);
    descriptor_notify_waiters();
    return call.result;
}

WRAP(int, shutdown, (int fd, int directions))
{
    thread_leave(descriptor_enter_call("shutdown", CALLER));
    descriptor_notify_waiters();
    return shutdown(fd, directions);
}
