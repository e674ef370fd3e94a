/* Encodes a trace summary for the page's script. trace_data.js is the decoder. */
#pragma once

#include <jansson.h>

#include "traces/analysis/summary.h"

/* Returns a new JSON object. Times are in picoseconds. */
json_t *timeline_data_encode(const TraceSummary *summary);
