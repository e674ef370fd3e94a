/* How an entry point submits its request. The blocking, nonblocking and persistent forms of an
 * operation differ only in their CallMode. */
#pragma once

#include "sim/api/mpi/core/args.h"
#include "sim/mpi/core/progress.h"

typedef struct {
    enum { CALL_BLOCKING, CALL_NONBLOCKING, CALL_PERSISTENT } kind;
    MPI_Status *status;
    MPI_Request *request;
} CallMode;

#define BLOCKING(status) ((CallMode){ CALL_BLOCKING, status, nullptr })
#define NONBLOCKING(request) ((CallMode){ CALL_NONBLOCKING, nullptr, request })
#define PERSISTENT(request) ((CallMode){ CALL_PERSISTENT, nullptr, request })

/* Fails the call with MPI_ERR_ARG if `mode` needs a request pointer and that pointer is nullptr. */
void check_call_mode(Call *call, CallMode mode);

/* Takes ownership of `request`, which must not have been started. Depending on `mode`, starts it
 * and waits for completion, starts it and stores its handle, or stores a persistent handle. */
void call_submit_request(Call *call, CallMode mode, Request *request);
