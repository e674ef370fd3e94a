/* The recorder of --profile, which observes a run and never changes it. It extends each thread's
 * critical path at the end of every call and computation. Call these functions only if
 * profile_is_on(). */
#pragma once

#include "sim/runtime/profile/dependence.h"
#include "sim/runtime/profile/path.h"

typedef struct {
    const Thread *thread;
    PathSegment *path;
    Picoseconds start_ps, work_ps, mpi_ps, startup_ps;
    Picoseconds ideal_ps; /* the path's end without start-up, if communication took no time */
    Picoseconds wait_ps[WAIT_KIND_COUNT];

    /* Private to profiler.c. */
    Picoseconds seen_ps[TIME_CATEGORY_COUNT]; /* the part of category_time_ps that is on a path */
    Dependence *dependence;                   /* what the current call has waited for */
    const void *call_site; /* the return address of the latest call, which is at `site` */
    ProfileSite *site;
    bool is_idle_worker;
    bool is_polling;
    PathSegment *poll_start_path; /* `path` before a sequence of failed polls */
} ThreadProfile;

/* Of ThreadProfile *, for all threads in order of creation; nullptr without --profile. */
extern GPtrArray *thread_profiles;

static inline bool profile_is_on(void)
{
    return G_UNLIKELY(thread_profiles != nullptr);
}

/* Turns profiling on. Must precede the first thread. */
void profile_enable(void);

/* `creator` is the running thread that starts `thread`, or nullptr. */
void profile_begin_thread(Thread *thread, Thread *creator);

/* Ends the path of `thread`, which exits, or which the running thread `killer` terminates. */
void profile_end_thread(Thread *thread, Thread *killer);

/* Records the time of the current call of `thread`, up to the thread's clock. */
void profile_end_call(Thread *thread);

/* Extends the path of `thread` by `duration_ps` of the program's work. */
void profile_add_work(Thread *thread, ProfileSite *site, ProfileActivity activity,
                      Picoseconds duration_ps);

/* Returns the dependence on what `thread` has done up to `time_ps`, ready at `time_ps`. It holds no
 * reference: copy or merge it before any other call. */
Dependence profile_get_position(Thread *thread, Picoseconds time_ps);

/* Returns profile_get_position() at the clock of `thread`, as a new dependence of `kind`. */
Dependence *profile_capture_position(Thread *thread, WaitKind kind);

/* Records that the current call of `thread` cannot return before `dependence` is ready. */
void profile_add_dependence(Thread *thread, const Dependence *dependence);

/* Returns true if `thread` has been in a sequence of failed polls since before `time_ps`. */
bool profile_was_polling(const Thread *thread, Picoseconds time_ps);

/* Records that `thread` cannot continue before `ready_ps`, because of the running thread `source`.
 */
void profile_add_thread_dependence(Thread *thread, Thread *source, Picoseconds ready_ps,
                                   WaitKind kind);

/* Records that `thread` waits in an OpenMP barrier until `dependence` is ready. If `becomes_idle`,
 * it then waits for the next parallel region. */
void profile_release_barrier(Thread *thread, const Dependence *dependence, bool becomes_idle);

/* Ends the paths of all live threads, and returns the critical path of the run. */
const PathSegment *profile_finish_run(Simulation *simulation);
