/* Identifies the files that the results of a sweep depend on, so that runs with different inputs
 * are never combined. */
#pragma once

#include "sim/sweep/grid.h"

/* Returns the paths of `programs`, their shared libraries, the platform files of `grid`, the
 * host file and standard input. The caller frees the vector. */
GStrv fingerprint_list_inputs(char *const *programs, const CommandLine *command_line,
                              const SweepGrid *grid);

/* Returns the existing files that the program or its subprocesses may read or write: each program
 * argument, including the VALUE of NAME=VALUE. The caller frees the vector. */
GStrv fingerprint_list_argument_files(const CommandLine *command_line);

/* Returns a new object that maps each of `paths`, escaped by g_strescape(), to its current stamp. A
 * result's "inputs" has the same form. */
json_t *fingerprint_read_stamps(char *const *paths);

/* Returns the escaped path of the first file of `stamps` that has changed, or nullptr. */
const char *fingerprint_find_changed_file(json_t *stamps);

/* Returns a new object that maps the path of each of the "inputs" of `points` to its SHA-256. */
json_t *fingerprint_hash_inputs(const json_t *points);

/* Returns the hexadecimal SHA-256 of the file `path`, or nullptr if the file cannot be read. The
 * caller frees the string. */
char *fingerprint_compute_sha256(const char *path);
