/* A send and a receive combined into one request. */
#pragma once

#include "sim/mpi/core/request.h"

/* Takes ownership of the inactive requests `send` and `receive`. The combined request reports the
 * status of `receive`. `send` starts first, so in SEND_COPIED mode it may share the buffer of
 * `receive`. */
Request *sendrecv_create_request(Request *send, Request *receive);
