/* Linux's NUMA memory policies, over the NUMA nodes of the simulated node. Policies are recorded
 * and reported, but do not change predicted times. */
#pragma once

#include <stddef.h>

/* Like mbind(). */
long memory_policy_bind_range(void *start, size_t bytes, int mode, const unsigned long *mask,
                              unsigned long max_node);

/* Like the program's syscall(), but also simulates the system calls for memory policies. */
long memory_policy_dispatch_syscall(long number, long a, long b, long c, long d, long e, long f);
