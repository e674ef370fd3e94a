/* Linux's futex system call between the threads of one process. The C++ library builds futures,
 * latches, semaphores, atomic waits and the guards of local statics on it. */
#pragma once

#include <time.h>

#include "sim/runtime/thread.h"

/* Returns true if `operation` is FUTEX_WAIT or FUTEX_WAKE, or the bitset form of either with
 * `bitset` equal to FUTEX_BITSET_MATCH_ANY. */
bool futex_is_supported(int operation, uint32_t bitset);

/* Performs a supported `operation` on `word`. `timeout` may be nullptr. Returns the system call's
 * result, or a negated errno value. */
int futex_run_operation(Thread *thread, uint32_t *word, int operation, uint32_t value,
                        const struct timespec *timeout);
