/* The sentences of a sweep's verdict that need the points' profiles. */
#pragma once

#include "sim/results/result.h"

/* Each returns a sentence that the caller frees, or nullptr if there is nothing to say. */

/* Names the functions in which the critical path of `point` is longer than that of `best`. */
char *profile_verdict_describe_loss(const json_t *point, const json_t *best);

/* Names the call sites at which the critical path of `point` waits for a context's lock. */
char *profile_verdict_describe_lock_waits(const json_t *point);
