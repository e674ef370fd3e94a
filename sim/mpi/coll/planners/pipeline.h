/* Broadcasts that forward a message in segments. */
#pragma once

#include "sim/mpi/coll/schedule.h"

/* Both broadcast args->recv.data, which must be contiguous bytes, in s segments of n/s bytes.
 * Cost: (p + s - 2) (alpha + n/s beta) along a chain, and at most 2 (lg p + s - 1) (alpha + n/s
 * beta) down a binary tree. */
CollPlanner plan_segmented_chain, plan_segmented_binary_tree;
