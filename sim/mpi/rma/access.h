/* Puts, gets and atomic updates. The target's memory is read and written in one step, at the
 * simulated time when the request arrives at the target. */
#pragma once

#include "sim/mpi/core/request.h"
#include "sim/mpi/objects/op.h"
#include "sim/mpi/rma/window.h"

/* A buffer that the operation does not use is zeroed. */
typedef struct {
    Buffer target;       /* at its address in the target's memory */
    Buffer result;       /* receives the previous contents of `target` */
    Buffer origin;       /* is written to, or combined into, `target` */
    const Op *op;        /* combines `origin` and `target`; nullptr for the unordered put and get */
    const void *compare; /* if not nullptr, `target` is updated only if it equals this value */
} RmaAccess;

/* Returns a started request to pass to rma_issue_access(). */
Request *rma_create_request(Call *call, Window *window);

/* Starts `access` on `rank`, which may be MPI_PROC_NULL. `request`, if not nullptr, completes when
 * the operation is locally complete. */
void rma_issue_access(Call *call, Window *window, int rank, const RmaAccess *access,
                      Request *request);
