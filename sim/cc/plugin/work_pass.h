/* Counts a function's work, as sim/base/instrumentation.h describes. */
#pragma once

#include "sim/cc/plugin/builder.h"

void insert_work_counters(function *function);
