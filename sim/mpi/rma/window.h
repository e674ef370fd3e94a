/* Windows: the per-member object, and the state that all members share. */
#pragma once

#include "sim/mpi/comm/comm.h"
#include "sim/mpi/rma/memory.h"

/* The memory that one member exposes, and its lock state. */
typedef struct {
    struct Window *window;
    char *base;
    MPI_Aint size_bytes, disp_unit;
    GTree *attached; /* for a dynamic window, maps each range's start to its end; else nullptr */

    int reader_count;
    bool has_writer; /* locked exclusively */
    List lock_queue; /* waiting lock requests */
    ListLink link;   /* in the shared `contended` list while `lock_queue` is not empty */
} WindowRegion;

/* One instance per window, so that a member's cost does not grow with the number of ranks. */
typedef struct {
    int reference_count;     /* members that have not freed the window */
    int error;               /* the MPI error class if creation failed */
    RmaMemory memory;        /* a shared window's memory */
    int first_nonempty_rank; /* the lowest rank that exposes any bytes, or 0 */

    int lock_all_count, writer_count; /* holders of MPI_Win_lock_all and exclusive locks */
    List lock_all_queue;              /* waiting MPI_Win_lock_all requests */
    List contended;
    int overtake_count; /* readers that overtook waiting writers since the last exclusive lock */

    WindowRegion regions[]; /* by rank */
} WindowSharedState;

/* An operation is locally complete when its origin buffers may be reused. */
typedef enum {
    RMA_COMPLETE_LOCAL,
    RMA_COMPLETE_REMOTE,
    RMA_COMPLETION_LEVEL_COUNT
} RmaCompletionLevel;

typedef struct {
    int pending_count;
    Picoseconds completion_ps; /* the latest completion; may be ahead of the engine's clock */
} CompletionCounter;

typedef enum { RMA_LOCK_NONE, RMA_LOCK_NOCHECK, RMA_LOCK_SHARED, RMA_LOCK_EXCLUSIVE } LockType;

/* An origin's state for one target. */
typedef struct {
    int rank;
    CompletionCounter counters[RMA_COMPLETION_LEVEL_COUNT];
    LockType lock_type;
    bool in_access_group; /* in the group of MPI_Win_start */
    int post_count;       /* post messages received and not yet consumed by a start */
} RmaTarget;

typedef struct Window {
    Comm *comm; /* a private duplicate; comm->name is the window's name */
    WindowSharedState *shared;
    WindowRegion *local_region;
    int flavor;
    int disp_unit, model; /* storage for the attribute values */
    RmaMemory memory;     /* allocated by MPI_Win_allocate */
    ErrorTarget errors;   /* errors.handle is the program's MPI_Win */
    Attributes attributes;
    Info *hints;

    bool in_fence_epoch; /* the last synchronisation was a fence that allows accesses */
    bool fence_used;     /* an access has used that fence epoch */
    LockType lock_all_type;
    int lock_count;         /* locks held, including MPI_Win_lock_all */
    GArray *access_group;   /* target ranks from MPI_Win_start to MPI_Win_complete; else nullptr */
    bool in_exposure_epoch; /* between MPI_Win_post and MPI_Win_wait */
    int pending_complete_count; /* origins of the exposure epoch that have not completed */

    GHashTable *target_table; /* RmaTarget by rank, for the targets in use */
    RmaTarget *last_target;
    CompletionCounter counters[RMA_COMPLETION_LEVEL_COUNT];
    uint64_t operation_count;  /* issued so far */
    uint64_t flushed_count;    /* issued before the last flush */
    size_t staged_bytes;       /* copies of origin data in flight */
    int control_message_count; /* sent by this member and still in flight */
    List waits;
    struct Dependence *control_dependence; /* of the latest control message that has arrived */
} Window;

typedef struct {
    int flavor;
    void *base; /* with MPI_WIN_FLAVOR_CREATE */
    MPI_Aint size_bytes, disp_unit;
    const Info *hints;
} WindowSpec;

/* Collective over `parent`. Returns a window with its handle, or nullptr if `call` has failed. */
Window *window_create(Call *call, Comm *parent, WindowSpec spec);

/* Frees `window` and invalidates its handle. No member may have a packet in flight. */
void window_destroy(Call *call, Window *window);

/* Stores the entries of `hints` that the standard defines for windows. */
void window_set_hints(Window *window, const Info *hints);

/* Returns every standard window hint with its current value. The caller frees the result. */
Info *window_get_hints(const Window *window);

/* Returns the state for target `rank`, creating it on first use. The result stays valid until
 * window_evict_idle_targets() finds the target idle. */
RmaTarget *window_get_target(Window *window, int rank);

/* Frees the state of idle targets if `window` has accumulated many targets. */
void window_evict_idle_targets(Window *window);

/* For dynamic windows. Attaching returns false if the range overlaps an attached range; detaching
 * returns false if no range starts at `base`. */
bool window_region_attach_memory(WindowRegion *region, const void *base, size_t size_bytes);
bool window_region_detach_memory(WindowRegion *region, const void *base);

/* Returns true if `region` exposes the bytes from `first_offset` to `last_offset` inclusive. In a
 * dynamic window a datatype may span several attached ranges, so only those two bytes are checked.
 */
bool window_region_contains_range(const WindowRegion *region, MPI_Aint first_offset,
                                  MPI_Aint last_offset);
