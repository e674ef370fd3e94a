/* Times code that the compiler plugin has not seen, such as prebuilt libraries, on the host. */
#pragma once

#include "sim/runtime/thread.h"

typedef struct {
    double duration_ns;
    Picoseconds fault_ps; /* the page faults that a real node would take too */
} TimedWindow;

/* Returns a key for the code that runs between the calls that return to the two addresses. */
uint64_t uninstrumented_get_key(const void *previous_call_site, const void *call_site);

/* Reads the timer for a window of `thread` that ran the code `key` and counted `work`, and removes
 * the host's page faults and interrupts from the reading. */
TimedWindow uninstrumented_measure_window(Thread *thread, uint64_t key, int64_t work);
