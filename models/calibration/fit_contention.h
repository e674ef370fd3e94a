/* Fits the contention curves, which are indexed by active context count, to the short-message rates
 * of multi-pair series. */
#pragma once

#include "models/calibration/measurements.h"

/* Up to this size, the cost of a message does not depend on its size. */
static constexpr int FIT_SHORT_MESSAGE_BYTES = 16;

/* A contention curve has a point for each power of two up to 16,384. */
static constexpr int MAX_CONTENTION_POINTS = 15;

/* Sets mpi.contention in `network`, whose NIC limits must not be set yet. `points` is the storage
 * for the curve. Returns true if any series measured the contention. */
bool fit_core_contention(NetworkParams *network, const Measurements *measurements,
                         CurvePoint *points);

/* Sets nic.contention in `network` from the series with more pairs than the fastest series.
 * `points` is the storage for the curve. */
void fit_nic_contention(NetworkParams *network, const Measurements *measurements,
                        CurvePoint *points);
