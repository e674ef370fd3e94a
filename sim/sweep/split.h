/* Partitions of a node's cores into processes, threads and endpoints. */
#pragma once

#include <glib.h>

typedef struct {
    int ppn, thread_count;
    int endpoint_count; /* per process; 0 if unset */
} NodeSplit;

/* Appends to `splits`, an array of NodeSplit, the splits that `text` specifies: 2x8, 1x16x4,
 * 1x16x1/2/4, or "all" for the balanced splits of a node with `core_count` cores. With
 * `leave_endpoints_unset`, "all" sets each endpoint count to 0. */
bool split_parse(const char *text, int core_count, bool leave_endpoints_unset, GArray *splits,
                 GError **error);
