/* Signals. A process's handlers are never installed on the host, and run only when the process
 * signals itself. */
#pragma once

#include <signal.h>

/* Delivers the current thread's pending signals that `mask` does not block. Returns true if a
 * handler ran. */
bool signals_deliver_pending(const sigset_t *mask);

/* Sends `signal_number` to the current thread, like raise(). */
int signals_raise(int signal_number);
