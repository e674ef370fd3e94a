/* Divides the time of a computation among its code sites, for --profile. */
#pragma once

#include "sim/runtime/compute/code_site.h"
#include "sim/runtime/thread.h"

typedef struct ComputeShares ComputeShares;

/* Returns the shares of the sites of the running `thread`'s interval, which must not have been
 * reset yet. `siteless_ps` is the core time that is not counted work at a site. `core_scale` is in
 * simulated picoseconds per host nanosecond. */
ComputeShares *compute_profile_take_shares(Thread *thread, double core_scale, double siteless_ps);

/* Adds the computation, which took `duration_ps`, to the path of `thread`. Frees `shares`. */
void compute_profile_record(Thread *thread, ComputeShares *shares, Picoseconds duration_ps);
