/* Under `auto` wiring a small job connects on demand and a large job does not, so connection set-up
 * delays only the runs that a projection starts from. A preconnected run repeats such a point under
 * `connectionless` wiring, which separates that delay from the rest of its time. */
#pragma once

#include "sim/sweep/trial.h"
#include "sim/sweep/workers/worker_pool.h"

/* Sets `preconnected` in each of `trials` that connection set-up may have delayed noticeably,
 * unless that run fails. The runs use the `build_argv` of `pool`. Returns as worker_pool_run()
 * does. */
bool preconnected_run_execute(WorkerPool *pool, const GPtrArray *trials, int job_count,
                              GError **error);
