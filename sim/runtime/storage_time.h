/* Applies the storage model to the file accesses of a run. */
#pragma once

#include "models/cost/storage.h"
#include "sim/runtime/thread.h"

/* Issues `access` from the node of `process` at the engine's time, and returns its completion time.
 */
Picoseconds storage_time_issue_access(Process *process, StorageAccess access);

/* Issues `access` at the clock of `thread`, and advances that clock to the completion time. */
void storage_time_charge_access(Thread *thread, StorageAccess access);
