/* The running interval's copies and calls of uninstrumented code, by location, for --profile. No
 * loop's sample represents them. */
#pragma once

#include "sim/runtime/compute/code_site.h"
#include "sim/runtime/profile/source_location.h"
#include "sim/runtime/thread.h"

typedef struct {
    SourceLocation *location;
    const CodeSite *copy_site; /* nullptr for uninstrumented code */
    double copied_bytes, timed_ns, fault_ps;
} LibraryCall;

/* Calls from further locations are not recorded. The reader resets the count. */
static constexpr int MAX_LIBRARY_CALL_COUNT = 64;
extern LibraryCall library_calls[MAX_LIBRARY_CALL_COUNT];
extern int library_call_count;

/* Records that uninstrumented code has returned to `return_address`, in the open window. */
void library_calls_mark_return(int64_t window_index, const void *return_address);

/* Divides the times of the window that has just ended among its marked calls. Returns false if it
 * has none. */
bool library_calls_divide_window(int64_t window_index, double timed_ns, Picoseconds fault_ps);

/* Records a copy or fill at `return_address`. All of them share `site`. */
void library_calls_add_copy(const Thread *thread, const CodeSite *site, const void *return_address,
                            size_t size_bytes);
