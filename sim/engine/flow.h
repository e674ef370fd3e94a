/* Transfers whose share of each link is set by SimGrid's max-min solver. */
#pragma once

#include "sim/engine/fabric.h"

/* Starts a transfer of `size_bytes` at the current time; must be called in event context.
 * `completion_callback(data)` runs in event context when the last byte has arrived. `source` and
 * `destination` must be distinct and connected. */
void flow_start(Host *source, Host *destination, size_t size_bytes,
                void (*completion_callback)(void *data), void *data);
