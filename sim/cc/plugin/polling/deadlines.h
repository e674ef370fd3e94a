/* Recognizes timeouts such as `MPI_Wtime() - start < limit`. */
#pragma once

#include "sim/cc/plugin/gcc_headers.h"

/* If the comparison `statement` is the only use of a timer's result, returns an expression for the
 * time in seconds at which its outcome changes. Otherwise returns null. */
tree match_deadline(gimple *statement);
