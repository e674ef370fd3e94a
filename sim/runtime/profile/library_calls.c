#include "sim/runtime/profile/library_calls.h"

#include "sim/runtime/compute/compute_timer.h"

/* A mark reads the host's clock inside a timed window, so only a window's first calls have one. */
static constexpr int MAX_MARK_COUNT = 16;

/* The calls of uninstrumented code in one window. */
static struct {
    int64_t window_index;
    int count;
    const void *return_addresses[MAX_MARK_COUNT];
    int64_t end_ns[MAX_MARK_COUNT];
} marks;

LibraryCall library_calls[MAX_LIBRARY_CALL_COUNT];
int library_call_count;

/* Returns nullptr if the table is full. */
static LibraryCall *get_library_call(const Thread *thread, const CodeSite *copy_site,
                                     const void *return_address)
{
    SourceLocation *location = source_location_get(thread->process, return_address);
    for (int i = 0; i < library_call_count; i++)
        if (library_calls[i].location == location)
            return &library_calls[i];
    if (library_call_count == MAX_LIBRARY_CALL_COUNT)
        return nullptr;
    library_calls[library_call_count] = (LibraryCall){ location, .copy_site = copy_site };
    return &library_calls[library_call_count++];
}

void library_calls_mark_return(int64_t window_index, const void *return_address)
{
    if (marks.window_index != window_index)
        marks.count = 0;
    marks.window_index = window_index;
    if (marks.count == MAX_MARK_COUNT)
        return;
    marks.return_addresses[marks.count] = return_address;
    marks.end_ns[marks.count++] = compute_get_elapsed_ns();
}

bool library_calls_divide_window(int64_t window_index, double timed_ns, Picoseconds fault_ps)
{
    if (marks.window_index != window_index || marks.end_ns[marks.count - 1] <= 0)
        return false;
    for (int i = 0; i < marks.count; i++) {
        const double fraction = (double)(marks.end_ns[i] - (i > 0 ? marks.end_ns[i - 1] : 0)) /
                                (double)marks.end_ns[marks.count - 1];
        LibraryCall *call = get_library_call(thread_current, nullptr, marks.return_addresses[i]);
        if (call) {
            call->timed_ns += fraction * timed_ns;
            call->fault_ps += fraction * (double)fault_ps;
        }
    }
    return true;
}

void library_calls_add_copy(const Thread *thread, const CodeSite *site, const void *return_address,
                            size_t size_bytes)
{
    LibraryCall *call = get_library_call(thread, site, return_address);
    if (call)
        call->copied_bytes += (double)size_bytes;
}
