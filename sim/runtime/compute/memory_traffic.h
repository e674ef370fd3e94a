/* Passes the running thread's sampled accesses through its cache model. Each function adds the
 * resulting traffic to `site`, and returns the time of the page faults that the accesses cause. */
#pragma once

#include "sim/runtime/compute/rate_probe.h"
#include "sim/runtime/thread.h"

/* Records a window of `work` that started at `sample`. */
Picoseconds traffic_record_window(Thread *thread, CodeSite *site, const BlockSample *sample,
                                  int64_t work);

/* Records a memcpy, or a memset if `source` is nullptr. */
Picoseconds traffic_record_copy(Thread *thread, CodeSite *site, const void *destination,
                                const void *source, size_t size_bytes);
