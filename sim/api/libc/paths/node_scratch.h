/* Makes the entries that a run creates directly in /tmp and /dev/shm local to a node. The first
 * node to create NAME gets the host's NAME, and any other node NAME.epsim-nodes/NODE. The entries
 * that the user has put there are shared by all nodes. */
#pragma once

#include <dirent.h>

#include "sim/api/libc/paths/host_path.h"

/* Returns the current node's copy of the canonical, absolute `path`, or nullptr if the node uses
 * `path` itself. The caller frees the result. */
char *node_scratch_translate(const char *path, PathUse use);

/* Returns "/tmp/" or "/dev/shm/" if the host's `path`, relative to `directory_fd`, is that
 * directory and the run has several nodes, and otherwise nullptr. Preserves errno. */
const char *node_scratch_find_root(int directory_fd, const char *path);

/* Converts `listed`, an entry of the host's directory `root`, to what the current node sees.
 * Returns false if the node has no such entry. Preserves errno. */
bool node_scratch_translate_listing(const char *root, struct dirent *listed);

/* Returns true if a node other than `node_name` has the host's entry of any name. */
bool node_scratch_has_foreign_entries(const char *node_name);

/* A subprocess's paths cannot be translated. Between these two calls, during which no simulated
 * thread may run, the copies of `node_name` instead take the place of the host's entries on demand.
 */
void node_scratch_begin_exchanges(const char *node_name);
void node_scratch_end_exchanges(void);

/* Prepares the canonical, absolute `path` for a subprocess on `node_name`, which is about to access
 * it like an open() with `flags`. Returns 0, or the errno with which the access must fail. Stops
 * the run if the node's entry cannot be provided. Thread-safe. */
int node_scratch_admit_subprocess(const char *node_name, const char *path, PathUse use, int flags);

/* Records for later runs which entries are local to a node. Called once, when the run has ended. */
void node_scratch_finish_run(void);
