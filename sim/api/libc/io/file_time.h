/* The simulated time of POSIX file access, which is 0 unless the platform sets a storage bandwidth.
 * Charging preserves errno. */
#pragma once

#include <stdio.h>

#include "sim/runtime/thread.h"

/* Charges the current thread for one request without data, if `fd` is a file in storage. */
void file_time_charge_metadata(int fd, const char *call_name, const void *call_site);

/* Ends a read or write of `fd` that began with thread_enter() and returned `byte_count`. Returns
 * `byte_count`. */
ssize_t file_time_end_transfer(Thread *thread, int fd, ssize_t byte_count);

/* Charges for opening `stream`, which may be nullptr, and returns `stream`. */
FILE *file_time_open_stream(FILE *stream, const void *call_site);

/* Charges for the uncharged data of `stream`, and for closing it. Must precede fclose(). Returns
 * EOF if buffered output could not be written, and otherwise 0. */
int file_time_close_stream(FILE *stream, const void *call_site);
