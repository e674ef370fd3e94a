/* The loops and calls of the program to which a profile attributes time. */
#pragma once

#include "sim/runtime/profile/source_location.h"

/* What a thread does. The first three are the program's work. */
typedef enum {
    PROFILE_COMPUTE,
    PROFILE_MEMORY_STALL, /* computation beyond its core time */
    PROFILE_SLEEP,
    PROFILE_MPI_OVERHEAD,
    PROFILE_TRANSFER,
    PROFILE_NETWORK_QUEUE, /* a transfer's time beyond that on an idle network */
    PROFILE_CONTEXT_LOCK,
    PROFILE_THREAD_SYNC,
    PROFILE_STORAGE,
    PROFILE_STARTUP,
    PROFILE_ACTIVITY_COUNT,
} ProfileActivity;

static inline bool profile_activity_is_work(ProfileActivity activity)
{
    return activity <= PROFILE_SLEEP;
}

typedef enum {
    WAIT_LATE_SENDER,
    WAIT_LATE_RECEIVER,
    WAIT_COLLECTIVE,
    WAIT_PARALLEL_IMBALANCE,
    WAIT_SERIAL_SECTION,
    WAIT_THREAD_SYNC, /* a mutex, condition variable, task, join or flag */
    WAIT_WINDOW_LOCK,
    WAIT_CONTEXT_LOCK,
    WAIT_KIND_COUNT,
} WaitKind;

/* The waiting of one kind at one site, summed over threads. */
typedef struct {
    double total_ps;
    double pending_ps;  /* the part that is not yet in `causes` */
    GHashTable *causes; /* maps a ProfileSite to a double: the waiting that it caused, in ps */
} WaitTotals;

typedef struct {
    SourceLocation *location;
    const char *call_name; /* nullptr for computation */
    int index;             /* in profile_sites */

    double work_ps;         /* summed over threads */
    const Process *process; /* the first that worked here */
    bool has_several_processes, has_worker_threads;
    WaitTotals waits[WAIT_KIND_COUNT];
    double caused_ps[WAIT_KIND_COUNT]; /* for a serial section, only in the site's own process */

    /* Private to wait_analysis.c. */
    double delay_ps;
    bool is_listed, is_remote;
} ProfileSite;

/* Of ProfileSite *, in order of first use. */
extern GPtrArray *profile_sites;

/* Returns the site of the call `call_name`, which must be a string literal, or of computation if
 * `call_name` is nullptr. The result is never freed. */
ProfileSite *profile_site_get(SourceLocation *location, const char *call_name);
