/* Orders a program's volatile and atomic accesses by simulated time. The accesses themselves are
 * the host's instructions; instrumented code calls the runtime only after an interval of work. */
#pragma once

#include "sim/runtime/polling/poll_instrumentation.h"

extern PollControl __epsim_poll; // NOLINT(bugprone-reserved-identifier)

/* Must be called whenever the work budget is refilled, since the thresholds are relative to it. */
static inline void access_order_reset_thresholds(void)
{
    __epsim_poll.write_threshold = __epsim_poll.read_threshold = INT64_MAX;
}

struct Thread;

/* Each orders the access that the running `thread` is about to make at `call_site`. */
void access_order_sync_write(struct Thread *thread, const void *call_site);
void access_order_sync_read(struct Thread *thread, const void *call_site);
