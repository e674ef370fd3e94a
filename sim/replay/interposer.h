/* Binds the program's imports from libepsim to thunks while a run is recorded. Other runs have no
 * thunks, and so no cost. */
#pragma once

#include "sim/replay/argument_codec.h"

/* Makes the recorded `call`. The program's stack pointer is `program_frame` at `call_site`. */
typedef Word CallRecorder(Invocation *call, const void *call_site, uintptr_t program_frame);

/* What the thunks of functions without a signature have seen. */
typedef struct {
    const char *unlisted_name; /* the first function called that is not on the allow-list */
    uint64_t shared_read_count, shared_write_count;
    bool has_exchange; /* the program has an atomic write that also reads */
    bool has_opened_file;
} ImportUse;

extern ImportUse interposer_use;

/* Must precede the loading of the program. */
void interposer_install(CallRecorder *record_call);
