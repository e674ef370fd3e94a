/* Times a recorded collective with the simulator's cost models, but without processes or data, and
 * attributes its critical path to the cost factors. A fit needs thousands of such times. */
#pragma once

#include "models/calibration/fit_factors.h"
#include "models/scaling/exchange.h"
#include "sim/estimate/pattern.h"
#include "sim/platform/node/node_topology.h"

/* Identical nodes, whose routes depend only on the distance between their indexes. */
typedef struct {
    const NodeParams *params;
    const Topology *topology;
    const NetworkProfile *network;
    double node_stride;        /* between the indexes of a communicator's nodes */
    double communicator_count; /* that run the same collective on a node at once */
} UniformCluster;

/* Returns the routes of nodes with one link each to a non-blocking switch. */
NetworkProfile estimator_create_flat_network(double route_latency_s, double link_bytes_per_s);

/* Returns the time at which each rank of `pattern` ends, if all start at 0. The caller frees the
 * array. */
double *estimator_compute_end_times(const UniformCluster *cluster, const RecordedPattern *pattern,
                                    const CostFactors *factors);

/* Returns the mean duration over the ranks of `pattern` under `factors`. The ranks start at
 * `start_times_s`, by rank, or together if that is nullptr. */
CostTerms estimator_compute_terms(const UniformCluster *cluster, const RecordedPattern *pattern,
                                  const CostFactors *factors, const double *start_times_s);
