/* Records the input files of a run: the regular files that its programs and their subprocesses
 * open, or find missing, and do not write. */
#pragma once

#include <stdio.h>

/* Records that a program opened `path`, relative to `directory_fd`, as `fd`, or failed with errno
 * if `fd` is negative. Preserves errno and returns `fd`. */
int input_files_record(int fd, int directory_fd, const char *path);

/* The same for `stream`, which may be nullptr. Returns `stream`. */
FILE *input_files_record_stream(FILE *stream, const char *path);

/* Records that a program has replaced `path`, relative to `directory_fd`, without opening it. */
void input_files_record_output(int directory_fd, const char *path);

/* Records that a subprocess is about to open the absolute `path` with `flags`. Ignores the files of
 * the operating system. Thread-safe. */
void input_files_record_subprocess(const char *path, int flags);

/* Records that files of a subprocess were missed, since `cause` gave `error_number`. Thread-safe.
 */
void input_files_record_unobserved(const char *cause, int error_number);

/* Calls `visit` with the absolute path and the stamp (see file_stamp.h) of each input file, as it
 * was first opened, in the order of the paths. Returns why files were missed, or nullptr. */
const char *input_files_visit(void (*visit)(const char *path, const char *stamp, void *data),
                              void *data);
