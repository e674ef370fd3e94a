/* Standard input, output and error. Output is written in complete lines, in order of simulated
 * time. Only rank 0 of the initial job reads the host's standard input. */
#pragma once

#include "sim/runtime/thread.h"

/* Returns the initial stream of `process` for `fd` (0, 1 or 2). Processes share these streams. */
FILE *streams_get_standard(const Process *process, int fd);

/* Returns 0, 1 or 2 if `stream` is a standard stream or its redirection, and otherwise -1. */
int streams_get_descriptor(const Process *process, const FILE *stream);

/* Implements write() for descriptors 1 and 2. Fails once a write to the host's stream has failed.
 */
ssize_t streams_write(Thread *thread, int fd, const void *data, size_t byte_count);

/* Flushes `fd` (0, 1 or 2) of `process`. Returns 0, or -1 with errno set if output has been lost.
 */
int streams_flush(Process *process, int fd);

/* Returns the errno value of the first failed write to the host's `fd` (1 or 2), or 0. */
int streams_get_host_error(int fd);

/* Writes the output of `thread` so far if standard input is a terminal. Must precede a read. */
void streams_show_prompt(Thread *thread);

/* Returns the host descriptor for `fd` (0, 1 or 2) of `process`; negative if `fd` is closed. */
int streams_get_host_descriptor(const Process *process, int fd);

/* Returns a descriptor for a pipe that is at end-of-file. The caller must not close it. */
int streams_get_empty_pipe(void);

/* Redirects `fd` (0, 1 or 2) of `process` to `file`. Takes ownership of `file`. */
void streams_redirect(Process *process, int fd, FILE *file);

/* Returns the file to which `fd` of `process` is redirected, or nullptr. */
FILE *streams_get_redirection(const Process *process, int fd);

/* Writes the queued lines whose time is at most engine_get_time(). */
void streams_flush_due_output(void);

/* Closes the other descriptors of an exiting process. May be nullptr. */
extern void (*streams_close_callback)(Process *process);

/* Writes the partial lines of the exiting `process`, flushes all open files, and calls
 * streams_close_callback. */
void streams_close(Process *process);

/* Writes all queued and partial lines, regardless of their time. */
void streams_flush_all(Simulation *simulation);
