#include "sim/runtime/profile/profiler.h"

#include <string.h>

#include "sim/runtime/process_list.h"
#include "sim/runtime/profile/wait_analysis.h"

/* Longer computation between two failed polls is work that overlaps the communication. */
static constexpr Picoseconds MAX_POLL_GAP_PS = MICROSECOND;

DECLARE_ATTACHMENT(Thread, ThreadProfile, thread_find_profile, thread_attach_profile)
DEFINE_ATTACHMENT(Thread, thread_find_profile)

GPtrArray *thread_profiles;

void profile_enable(void)
{
    thread_profiles = g_ptr_array_new();
}

static ProfileSite *get_call_site(const Thread *thread)
{
    ThreadProfile *profile = thread_find_profile(thread);
    const char *call_name = thread->call_name ?: "thread start";
    if (!profile->site || profile->call_site != thread->call_site ||
        profile->site->call_name != call_name) {
        profile->call_site = thread->call_site;
        profile->site =
            profile_site_get(source_location_get(thread->process, thread->call_site), call_name);
    }
    return profile->site;
}

static bool is_mpi_call(const ProfileSite *site)
{
    return site->call_name[0] == 'M';
}

static void end_polling(ThreadProfile *profile)
{
    path_unref(g_steal_pointer(&profile->poll_start_path));
    profile->is_polling = false;
}

void profile_add_work(Thread *thread, ProfileSite *site, ProfileActivity activity,
                      Picoseconds duration_ps)
{
    if (duration_ps <= 0)
        return;
    ThreadProfile *profile = thread_find_profile(thread);
    path_extend(&profile->path, thread, site, activity, path_get_end(profile->path) + duration_ps);
    profile->work_ps += duration_ps;
    profile->ideal_ps += duration_ps;
    site->work_ps += (double)duration_ps;
    site->process = site->process ? site->process : thread->process;
    site->has_several_processes |= site->process != thread->process;
    site->has_worker_threads |= thread->index > 0;
    if (profile->is_polling && duration_ps > MAX_POLL_GAP_PS && activity != PROFILE_SLEEP)
        end_polling(profile);
}

/* Returns the time that `thread` has added to `category` since the last call, up to `limit_ps`. */
static Picoseconds take_category_time(const Thread *thread, ThreadProfile *profile,
                                      TimeCategory category, Picoseconds limit_ps)
{
    const Picoseconds time_ps = thread->category_time_ps[category] - profile->seen_ps[category];
    profile->seen_ps[category] += time_ps;
    return CLAMP(time_ps, 0, limit_ps);
}

static void extend_path(ThreadProfile *profile, ProfileSite *site, ProfileActivity activity,
                        Picoseconds duration_ps)
{
    if (duration_ps > 0)
        path_extend(&profile->path, profile->thread, site, activity,
                    path_get_end(profile->path) + duration_ps);
}

/* Replaces the path by that of `dependence` if the thread had to wait for it. Returns true if so.
 */
static bool follow_dependence(ThreadProfile *profile, ProfileSite *site,
                              const Dependence *dependence, Picoseconds end_ps)
{
    const PathSegment *waiter_path = profile->is_polling ? profile->poll_start_path : profile->path;
    const Picoseconds start_ps = path_get_end(waiter_path);
    const Picoseconds enabled_ps = path_get_end(dependence->path);
    profile->ideal_ps = MAX(profile->ideal_ps, dependence->ideal_ps);
    if (dependence->ready_ps <= start_ps || enabled_ps > end_ps)
        return false;
    if (enabled_ps > start_ps) {
        profile->wait_ps[dependence->kind] += enabled_ps - start_ps;
        wait_analysis_record(profile->thread, site, dependence->kind, enabled_ps - start_ps,
                             waiter_path, dependence->path);
    }
    path_ref(dependence->path);
    path_unref(profile->path);
    profile->path = dependence->path;

    const Picoseconds ready_ps = MIN(dependence->ready_ps, end_ps);
    extend_path(profile, site, PROFILE_NETWORK_QUEUE,
                MIN(dependence->queue_ps, ready_ps - enabled_ps));
    path_extend(&profile->path, profile->thread, site,
                is_mpi_call(site) ? PROFILE_TRANSFER : PROFILE_THREAD_SYNC, ready_ps);
    return true;
}

static void add_mpi_time(ThreadProfile *profile, ProfileSite *site, Picoseconds end_ps,
                         bool has_waited)
{
    const Thread *thread = profile->thread;
    Picoseconds remaining_ps = MAX(0, end_ps - path_get_end(profile->path));
    const Picoseconds lock_ps = take_category_time(thread, profile, TIME_CONTEXT_LOCK, NEVER);
    if (lock_ps > 0) {
        profile->wait_ps[WAIT_CONTEXT_LOCK] += lock_ps;
        wait_analysis_record_local(site, WAIT_CONTEXT_LOCK, lock_ps);
        extend_path(profile, site, PROFILE_CONTEXT_LOCK, MIN(lock_ps, remaining_ps));
        remaining_ps -= MIN(lock_ps, remaining_ps);
    }
    extend_path(profile, site, PROFILE_TRANSFER,
                take_category_time(thread, profile, TIME_NETWORK, has_waited ? 0 : remaining_ps));
    path_extend(&profile->path, thread, site, PROFILE_MPI_OVERHEAD, end_ps);
}

/* A call that neither synchronizes nor communicates waits for time to pass. */
static void add_thread_call_time(Thread *thread, ProfileSite *site, Picoseconds end_ps)
{
    ThreadProfile *profile = thread_find_profile(thread);
    const Picoseconds remaining_ps = end_ps - path_get_end(profile->path);
    if (remaining_ps <= 0)
        return;
    if (strstr(site->call_name, "sleep")) {
        profile_add_work(thread, site, PROFILE_SLEEP, remaining_ps);
        return;
    }
    extend_path(profile, site, PROFILE_THREAD_SYNC, remaining_ps);
    profile->ideal_ps += remaining_ps;
}

/* Extends the path of `thread`, which is inside a call, to `end_ps`. */
static void record_call_time(Thread *thread, ThreadProfile *profile, Picoseconds end_ps)
{
    const Picoseconds duration_ps = end_ps - path_get_end(profile->path);
    if (duration_ps <= 0 && !profile->dependence)
        return;
    ProfileSite *site = get_call_site(thread);
    const Picoseconds startup_ps =
        take_category_time(thread, profile, TIME_STARTUP, MAX(duration_ps, 0));
    extend_path(profile, site, PROFILE_STARTUP, startup_ps);
    profile->startup_ps += startup_ps;

    bool has_waited = false;
    if (profile->dependence) {
        has_waited = follow_dependence(profile, site, profile->dependence,
                                       MAX(end_ps, path_get_end(profile->path)));
        dependence_clear(&profile->dependence);
        end_polling(profile);
    }
    extend_path(profile, site, PROFILE_STORAGE,
                take_category_time(thread, profile, TIME_STORAGE,
                                   MAX(0, end_ps - path_get_end(profile->path))));
    if (is_mpi_call(site)) {
        profile->mpi_ps += MAX(duration_ps, 0) - startup_ps;
        add_mpi_time(profile, site, end_ps, has_waited);
    } else {
        add_thread_call_time(thread, site, end_ps);
    }
}

[[gnu::noinline]] static void compact_paths(void)
{
    g_autofree PathSegment **paths = g_new(PathSegment *, thread_profiles->len);
    for (guint i = 0; i < thread_profiles->len; i++)
        paths[i] = ((ThreadProfile *)thread_profiles->pdata[i])->path;
    path_compact_all(paths, thread_profiles->len);
}

void profile_end_call(Thread *thread)
{
    ThreadProfile *profile = thread_find_profile(thread);
    const bool is_polling = thread->poll_state.poll_count > 0 &&
                            thread->poll_state.mpi_time_ps == thread_get_mpi_time(thread);
    if (is_polling && !profile->is_polling) {
        profile->is_polling = true;
        profile->poll_start_path = path_ref(profile->path);
    }
    record_call_time(thread, profile, thread->clock_ps);
    if (!is_polling && profile->is_polling)
        end_polling(profile);
    profile->is_idle_worker = false;
    if (path_needs_compaction())
        compact_paths();
}

Dependence profile_get_position(Thread *thread, Picoseconds time_ps)
{
    ThreadProfile *profile = thread_find_profile(thread);
    if (thread == thread_current && !thread->wait && thread->call_depth > 0)
        record_call_time(thread, profile, MIN(time_ps, thread->clock_ps));
    /* An event may ask about a thread that has run ahead. */
    PathSegment *path = profile->path;
    while (path_get_end(path) > time_ps)
        path = path->previous;
    const Picoseconds later_ps = path_get_end(profile->path) - path_get_end(path);
    return (Dependence){ path, time_ps, .ideal_ps = MAX(0, profile->ideal_ps - later_ps) };
}

Dependence *profile_capture_position(Thread *thread, WaitKind kind)
{
    Dependence position = profile_get_position(thread, thread->clock_ps);
    position.kind = kind;
    return dependence_copy(&position);
}

void profile_add_dependence(Thread *thread, const Dependence *dependence)
{
    dependence_merge(&thread_find_profile(thread)->dependence, dependence);
}

bool profile_was_polling(const Thread *thread, Picoseconds time_ps)
{
    const ThreadProfile *profile = thread_find_profile(thread);
    return profile->is_polling && path_get_end(profile->poll_start_path) < time_ps;
}

/* Synchronization between threads takes as long on an ideal network. */
static void add_sync_dependence(Thread *thread, Dependence dependence, WaitKind kind)
{
    dependence.ideal_ps += MAX(0, dependence.ready_ps - path_get_end(dependence.path));
    dependence.kind = kind;
    profile_add_dependence(thread, &dependence);
}

void profile_add_thread_dependence(Thread *thread, Thread *source, Picoseconds ready_ps,
                                   WaitKind kind)
{
    add_sync_dependence(thread, profile_get_position(source, ready_ps), kind);
}

void profile_release_barrier(Thread *thread, const Dependence *dependence, bool becomes_idle)
{
    ThreadProfile *profile = thread_find_profile(thread);
    add_sync_dependence(thread, *dependence, WAIT_PARALLEL_IMBALANCE);
    record_call_time(thread, profile, dependence->ready_ps);
    profile->is_idle_worker = becomes_idle;
}

void profile_begin_thread(Thread *thread, Thread *creator)
{
    ThreadProfile *profile = thread_attach_profile(thread, g_new0(ThreadProfile, 1));
    g_ptr_array_add(thread_profiles, profile);
    profile->thread = thread;
    profile->start_ps = thread->clock_ps;
    if (!creator)
        return;
    const Dependence position = profile_get_position(creator, thread->clock_ps);
    profile->path = path_ref(position.path);
    profile->ideal_ps = position.ideal_ps;
    add_thread_call_time(thread, get_call_site(creator), thread->clock_ps);
}

void profile_end_thread(Thread *thread, Thread *killer)
{
    if (killer && thread_find_profile(thread)->is_idle_worker)
        profile_add_thread_dependence(thread, killer, thread->clock_ps, WAIT_SERIAL_SECTION);
    profile_end_call(thread);
}

const PathSegment *profile_finish_run(Simulation *simulation)
{
    FOR_EACH_PROCESS (process, simulation)
        LIST_FOR_EACH (Thread, thread, &process->threads, link)
            profile_end_call(thread);
    ThreadProfile *last = thread_profiles->pdata[0];
    for (guint i = 1; i < thread_profiles->len; i++) {
        ThreadProfile *profile = thread_profiles->pdata[i];
        if (path_get_end(profile->path) > path_get_end(last->path))
            last = profile;
    }
    path_extend(&last->path, last->thread, get_call_site(last->thread), PROFILE_THREAD_SYNC,
                simulation->stats.time_ps);
    return last->path;
}
