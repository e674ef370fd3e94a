/* Finds the memory streams of a basic block inside a loop. */
#pragma once

#include "sim/cc/plugin/rematerializer.h"

#include "sim/base/instrumentation.h"

struct BlockStreams {
    std::vector<StreamInfo> streams;
    std::vector<tree> addresses; /* one per stream; defined by `computation` */
    gimple_seq computation = {}; /* valid at the start of the block, and free of side effects */
};

/* Requires loop structures and scalar evolutions. References whose address is loop-invariant, or
 * cannot be computed at the start of `block`, are omitted. `phi_values` is as for Rematerializer.
 */
BlockStreams find_block_streams(basic_block block, const NameMap &phi_values);
