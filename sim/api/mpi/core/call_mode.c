#include "sim/api/mpi/core/call_mode.h"

void check_call_mode(Call *call, CallMode mode)
{
    if (mode.kind != CALL_BLOCKING)
        check_pointer(call, mode.request, "request");
}

void call_submit_request(Call *call, CallMode mode, Request *request)
{
    if (mode.kind == CALL_BLOCKING)
        call_wait_request(call, call_start_request(call, request), mode.status);
    else if (mode.kind == CALL_NONBLOCKING)
        *mode.request = request_create_handle(call, call_start_request(call, request));
    else
        *mode.request = request_create_persistent_handle(call, request);
}
