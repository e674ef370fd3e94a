/* Decides which points may share a recording, and whether direct runs confirm its replays. */
#pragma once

#include "sim/sweep/trial.h"

/* Returns a key that is equal for trials whose processes get the same arguments, inputs and nodes.
 * Returns nullptr if `trial` must run its program. The caller frees the key. */
char *replay_policy_get_group_key(const SweepTrial *trial);

/* Returns true unless `trial` is sure to diverge from the run whose result is `recorded`. */
bool replay_policy_may_apply(const json_t *recorded, const SweepTrial *trial);

/* Returns true if the recorded runs `a` and `b` made the same calls and did the same work. */
bool replay_policy_is_same_execution(const json_t *a, const json_t *b);

/* Returns true if `replayed` reproduces the result `direct`. With measured compute, it must be the
 * replay of that very run. */
bool replay_policy_is_same_result(const json_t *direct, const json_t *replayed);

/* Returns a sentence about the replays among `points`, or nullptr if there is nothing to say. The
 * caller frees it. */
char *replay_policy_format_note(const json_t *points);
