/* Orders volatile and atomic accesses, and logs loops that may be busy-waits, as
 * sim/runtime/polling/poll_instrumentation.h describes. */
#pragma once

#include "sim/cc/plugin/builder.h"

/* Must precede insert_work_counters(). */
void insert_polling_checks(function *function);
