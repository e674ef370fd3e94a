/* Queries about the simulated node, and about the caller's IDs, limits and CPU affinity. */
#pragma once

#include "sim/runtime/process.h"

/* Returns the core of the current thread, like sched_getcpu(). */
int system_info_get_current_core(void);

/* Appends the cores that the current thread may run on to `text`, as in "0-3,8". */
void system_info_append_allowed_cores(GString *text);

/* Returns the RAM of the current node less the memory that its processes are using. */
int64_t system_info_get_free_bytes(void);

/* Returns the CPU time of all threads of `process`. */
Picoseconds system_info_get_cpu_time(const Process *process);
