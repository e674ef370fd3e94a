/* The duration of a collective on any number of nodes, in a bounded time on the host. */
#pragma once

#include "sim/estimate/estimator.h"

/* Returns the seconds until the last rank ends `call` if all start together, with the algorithm and
 * the factors that `policy` selects. A call with too many steps to evaluate is extrapolated from
 * the same algorithm on fewer nodes. */
double collective_time_estimate(const UniformCluster *cluster, const CollPolicy *policy,
                                CollectiveCall call);
