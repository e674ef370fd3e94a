/* Locks on files and streams. To the host kernel, all simulated callers are the same thread. */
#pragma once

/* Returns true if the current process may hold record locks on the file of `fd`. */
bool file_locks_are_held(int fd);

/* Releases the current process's record locks on the file of `fd`, as closing `fd` does. */
void file_locks_release(int fd);
