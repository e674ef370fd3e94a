/* Combines the results of separate runs into the document of a sweep. */
#pragma once

#include "sim/config/options.h"
#include "sim/results/result.h"

/* Returns a new sweep document, without a verdict, that has one point per configuration in the
 * array `runs`, ranked by time less MPI initialization. Runs with equal configurations count as
 * repetitions.
 */
json_t *run_collection_build_document(const CommandLine *command_line, const json_t *runs);
