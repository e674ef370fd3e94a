/* The pipes, sockets and locked files of simulated processes. The descriptors belong to the host,
 * but their peer may be another simulated thread. */
#pragma once

#include "sim/runtime/process.h"

typedef enum { PEER_SIMULATED, PEER_EXTERNAL, PEER_UNKNOWN } DescriptorPeer;

/* Records that the current process owns `fd`, which is then closed when the process ends. Does
 * nothing if `fd` is negative. Returns `fd`. */
int descriptor_register(int fd);

/* Like descriptor_register(), for a descriptor that has no name by which a process outside the
 * simulation could open its peer. */
int descriptor_register_anonymous(int fd);

/* Registers `copy_fd`, a duplicate of `fd`, if `fd` is registered. Returns `copy_fd`. */
int descriptor_register_copy(int fd, int copy_fd);

bool descriptor_is_registered(int fd);

/* Returns true if `matches` does for any registered descriptor and `data`. */
bool descriptor_find_registered(bool (*matches)(int fd, const void *data), const void *data);

/* Returns true if `other_fd` is a descriptor other than `fd` for the same file. */
bool descriptor_is_other_of_same_file(int fd, int other_fd);

/* Returns true if a writer has opened the FIFO that `fd` reads. */
bool descriptor_has_fifo_writer(int fd);

/* Returns what can make `fd` ready. */
DescriptorPeer descriptor_get_peer(int fd);

void descriptor_unregister(int fd);

/* Closes the descriptors that `process` has registered. Returns true if there were any. */
bool descriptor_close_owned(const Process *process);

/* Returns the host descriptor that corresponds to the current process's `fd`. */
int descriptor_get_host_fd(int fd);
