/* Reading and writing descriptors other than 0, 1 and 2. A call that would block on a pipe, socket
 * or event file lets the other threads run. */
#pragma once

#include <sys/uio.h>

/* Like readv() and writev(). `call_site` is the return address of the program's call. */
ssize_t transfer_read(int fd, const struct iovec *vectors, int vector_count, const void *call_site);
ssize_t transfer_write(int fd, const struct iovec *vectors, int vector_count,
                       const void *call_site);
