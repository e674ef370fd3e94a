/* A stamp identifies one version of a regular file by its size and status change time. */
#pragma once

#include <stdint.h>
#include <sys/stat.h>

/* Returns the stamp of the file with `status`, or "none" if the file is not a regular file. The
 * caller frees the string. */
char *file_stamp_format(const struct stat *status);

/* The same for `path`, which need not exist. */
char *file_stamp_read(const char *path);

/* Returns the current time by the clock of file timestamps. */
int64_t file_stamp_read_clock_ns(void);

/* Returns true if the file version `stamp` was created between `start_ns` and now. */
bool file_stamp_is_since(const char *stamp, int64_t start_ns);
