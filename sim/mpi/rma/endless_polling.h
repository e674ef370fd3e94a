/* Warns about loops that poll a remote window although nothing else can happen. */
#pragma once

#include "sim/mpi/rma/access.h"

/* True while operations are examined. Callers may skip rma_polling_record_change() otherwise. */
extern bool rma_polling_is_observed;

/* Counts `access`, which `thread` has just issued. May print one warning per run. */
void rma_polling_count_access(const Thread *thread, const RmaAccess *access);

/* Records that an operation has changed the memory of its target. */
void rma_polling_record_change(void);
