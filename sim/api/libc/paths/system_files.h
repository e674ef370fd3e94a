/* The files of /proc and /sys that describe a process or its node. */
#pragma once

/* Returns nullptr if the host's file at the canonical, absolute `path` is also right for the
 * current process. Otherwise returns the path of a file with the simulated contents or, with a
 * warning, a path that does not exist. The caller frees the result. */
char *system_files_translate(const char *path);

/* Returns the target of the symbolic link `path` if it is the current process's /proc/self/exe, and
 * otherwise nullptr. The caller frees the result. */
char *system_files_read_link(const char *path);
