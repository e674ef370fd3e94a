/* The standard streams and their descriptors. Other files are passed through to the host. */
#pragma once

#include <stdio.h>

/* Makes `file`, unless it is nullptr, the current process's standard stream `fd`. Takes ownership
 * of `file` and returns it. */
FILE *standard_streams_redirect(int fd, FILE *file);

/* Like fdopen(), for a descriptor other than 0, 1 and 2. */
FILE *standard_streams_open_descriptor(int fd, const char *mode);

/* Releases the locks and timers that depend on `fd`, which the current process is about to close,
 * and wakes the threads that may be waiting for that. Preserves errno. */
void standard_streams_prepare_close(int fd);
