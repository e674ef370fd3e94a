/* Named process sets: built-in sets and sets defined at launch. */
#pragma once

#include "sim/mpi/comm/group.h"
#include "sim/mpi/core/call.h"

/* The levels of hardware domains that processes can share, largest first. */
typedef enum { LEVEL_NODE, LEVEL_PACKAGE, LEVEL_NUMA, LEVEL_CORE, LEVEL_COUNT } HardwareLevel;

/* Returns an ID that is equal for processes in the same domain at `level`. */
int64_t hardware_get_domain_id(const Process *process, HardwareLevel level);

/* Returns true if all cores that `process` is bound to are in one domain at `level`. */
bool hardware_is_bound_within_domain(const Process *process, HardwareLevel level);

/* Returns true if config->psets are well formed and their ranks are below the process count;
 * otherwise sets `error`. */
bool psets_check_config(const RunConfig *config, GError **error);

/* With `sign` 1, charges the process of `thread` for fetching and storing the replicated set
 * definitions. With `sign` -1, releases that memory. */
void psets_account_definitions(Thread *thread, int sign);

/* Enumerate the sets that contain `process`. */
int psets_get_count(Process *process);
const char *psets_get_name(Process *process, int index);

/* Returns the set `name` as seen by the caller, or nullptr if no such set exists. Charges the
 * lookup time if definitions are not replicated. The job owns the result. */
RankMap *psets_find(Call *call, const char *name);
