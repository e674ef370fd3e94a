/* Writes and reads the computation of an EVENT_INTERVAL. */
#pragma once

#include "sim/replay/event_log.h"
#include "sim/runtime/compute/work_summary.h"

/* Under --compute none, only summary->work is stored. */
void interval_codec_write(ThreadLog *log, const WorkSummary *summary);
const WorkSummary *interval_codec_read(ThreadLog *log);
