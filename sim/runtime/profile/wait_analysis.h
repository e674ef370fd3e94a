/* Charges waiting to the code that caused it. Two paths agree up to their last synchronization; the
 * sites at which the late path has spent more time since then share the wait in proportion. */
#pragma once

#include "sim/runtime/profile/path.h"

/* Records that `thread`, whose path is `waiter_path`, waited `duration_ps` at `site` for the end of
 * `late_path`. */
void wait_analysis_record(const Thread *thread, ProfileSite *site, WaitKind kind,
                          Picoseconds duration_ps, const PathSegment *waiter_path,
                          const PathSegment *late_path);

/* Records waiting at `site` that is charged to `site` itself. */
void wait_analysis_record_local(ProfileSite *site, WaitKind kind, Picoseconds duration_ps);
