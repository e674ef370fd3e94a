/* The points at which a program affects the runtime other than through the arguments of an entry
 * point. A recorder observes them, and a replayer supplies them in place of the program. */
#pragma once

#include "models/cost/storage.h"
#include "sim/runtime/thread.h"

typedef enum {
    HEAP_CHANGE,   /* the small blocks have changed by enough to be timestamped */
    HEAP_ALLOCATE, /* of a block of at least RESIDENCY_MIN_BYTES */
    HEAP_RELEASE,
} HeapEventKind;

typedef struct {
    HeapEventKind kind;
    void *block;   /* nullptr for HEAP_CHANGE */
    int64_t bytes; /* the size of `block`, or the signed change */
} HeapEvent;

typedef struct {
    /* Required. Called when `thread` has been created, by thread_current unless it is a main
     * thread. */
    void (*start_thread)(Thread *thread);
    /* Required. Replaces compute_charge() in an outermost thread_enter() whose frame is at `frame`.
     * Returns the frame address to account for. */
    uintptr_t (*charge_interval)(Thread *thread, const void *call_site, uintptr_t frame);
    /* Required. Replaces host_pages_count_untouched(). */
    size_t (*count_untouched_pages)(uintptr_t first_page, size_t page_count, const uint8_t *flags);

    /* Only for a recorder. The heap hooks bracket the accounting of `event`. */
    void (*begin_heap_event)(Thread *thread, HeapEvent event);
    void (*end_heap_event)(Thread *thread);
    void (*access_storage)(Thread *thread, StorageAccess access);
    void (*reject_recording)(const char *reason);

    /* Only for a replayer: these replace loading the program and running its main(). */
    struct Image *(*create_image)(const Process *process);
    void (*run_main)(void);
} ProgramHooks;

/* nullptr unless the run is recorded or replayed. */
extern const ProgramHooks *program_hooks;

/* Calls the optional `hook` of program_hooks. */
#define CALL_PROGRAM_HOOK(hook, ...) \
    (G_UNLIKELY(program_hooks) && program_hooks->hook ? program_hooks->hook(__VA_ARGS__) : (void)0)
