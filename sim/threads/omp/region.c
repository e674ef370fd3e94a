#include "sim/threads/omp/region.h"

#include "sim/runtime/profile/profiler.h"
#include "sim/threads/keys.h"
#include "sim/threads/omp/affinity.h"
#include "sim/threads/omp/task.h"
#include "sim/threads/pthread.h"

static void unref_team(OmpTeam *team)
{
    if (--team->reference_count == 0) {
        workshare_free_all(team);
        g_free(team);
    }
}

static void begin_implicit_task(OmpMember *member)
{
    thread_find_omp(member->thread)->member = member;
    thread_charge_wait(member->thread, member->team->start_ps);
    affinity_bind_member(member);
    if (member->team->displays_affinity)
        affinity_print_if_changed(member);
}

static void end_implicit_task(OmpMember *member, OmpMember *outer)
{
    team_wait_final_barrier(member);
    thread_find_omp(member->thread)->member = outer;
    unref_team(member->team);
}

static void run_implicit_task(OmpMember *member)
{
    OmpMember *outer = thread_find_omp(member->thread)->member;
    begin_implicit_task(member);
    member_call_body(member, member->team->body);
    end_implicit_task(member, outer);
}

void region_stop_workers(Thread *thread)
{
    GPtrArray *workers = g_steal_pointer(&thread_find_omp(thread)->workers);
    for (unsigned i = 0; workers && i < workers->len; i++) {
        Thread *worker = workers->pdata[i];
        thread_find_omp(worker)->stop_requested = true;
        thread_wake(worker, thread->clock_ps);
    }
    g_clear_pointer(&workers, g_ptr_array_unref);
}

/* Between regions, a worker is blocked in the final barrier of the previous region. */
static void run_worker([[maybe_unused]] void *data)
{
    static const Wait idle_wait = { .category = TIME_THREAD_WAIT };
    Thread *thread = thread_enter("the end of omp parallel", nullptr);
    while (!thread_find_omp(thread)->stop_requested) {
        OmpMember *member = g_steal_pointer(&thread_find_omp(thread)->pending_member);
        if (member) {
            thread->call_site = (const char *)member->team->body.function + 1;
            run_implicit_task(member);
        } else {
            thread_block(thread, &idle_wait, NEVER);
        }
    }
    region_stop_workers(thread);
    thread_leave(thread);
    key_destroy_values(thread);
}

/* A worker gets the same thread number in every region, which preserves threadprivate data. */
static Thread *acquire_worker(Thread *master)
{
    OmpThread *omp = thread_find_omp(master);
    if (!omp->workers) {
        omp->workers = g_ptr_array_new();
        thread_get_pthread(master)->exit_callback = region_stop_workers;
    }
    if (omp->busy_worker_count == omp->workers->len) {
        Thread *worker = pthread_launch_worker(
            master, process_get_omp_settings(master->process)->stack_bytes, run_worker, nullptr);
        thread_attach_omp(worker, g_new0(OmpThread, 1));
        g_ptr_array_add(omp->workers, worker);
    }
    return omp->workers->pdata[omp->busy_worker_count++];
}

static int compute_team_size(const OmpMember *parent, unsigned num_threads)
{
    const OmpControls *controls = &parent->scope->controls;
    if (parent->team->active_level >= controls->max_active_levels)
        return 1;
    int size = num_threads > 0 ? (int)MIN(num_threads, INT_MAX) : controls->thread_count;
    if (controls->dynamic)
        size = MIN(size, parent->thread->process->slot.core_count);
    const int available_count = controls->thread_limit - parent->team->root->busy_thread_count;
    return MIN(size, 1 + MAX(available_count, 0));
}

static OmpControls derive_inner_controls(const OmpMember *parent)
{
    const GArray *thread_counts =
        process_get_omp_settings(parent->thread->process)->thread_counts_by_level;
    const unsigned level = parent->team->level + 1;
    OmpControls controls = parent->scope->controls;
    if (level < thread_counts->len)
        controls.thread_count = g_array_index(thread_counts, int, level);
    return controls;
}

static OmpTeam *create_team(OmpMember *parent, const RegionSpec *spec)
{
    const OmpControls controls = derive_inner_controls(parent);
    const int size = compute_team_size(parent, spec->num_threads);
    OmpTeam *team = omp_team_new(parent, size, &controls);
    team->body = spec->body;
    team->binding_clause = spec->flags;
    team->displays_affinity = process_get_omp_settings(parent->thread->process)->display_affinity;
    team->reference_count = size;
    if (spec->reductions)
        reduction_register(team->members, spec->reductions,
                           reduction_allocate_copies(spec->reductions, size));
    for (int i = 0; i < size; i++) {
        team->members[i].thread = i == 0 ? parent->thread : acquire_worker(parent->thread);
        team->members[i].implicit.reductions = spec->reductions;
        if (spec->loop)
            workshare_enter_loop(&team->members[i], spec->loop);
    }
    return team;
}

static void record_fork(const Thread *master, const OmpTeam *team)
{
    g_autofree TraceId *threads = g_new(TraceId, team->size);
    for (int i = 0; i < team->size; i++)
        threads[i] = team->members[i].thread->trace;
    trace_begin_team(
        master->process->simulation->tracer,
        source_location_name_call(master->process, (const char *)team->body.function + 1), threads,
        team->size, master->clock_ps, team->start_ps);
}

/* The workers stay blocked in the final barrier, so the master records their end of the team. */
static void record_join(const Thread *master, int worker_count)
{
    Tracer *tracer = master->process->simulation->tracer;
    const OmpThread *omp = thread_find_omp(master);
    for (int i = 0; i < worker_count; i++) {
        const Thread *worker = omp->workers->pdata[omp->busy_worker_count + i];
        trace_end_team(tracer, worker->trace, master->clock_ps);
    }
    trace_end_team(tracer, master->trace, master->clock_ps);
}

static bool records_teams(const Thread *thread)
{
    return G_UNLIKELY(thread->trace) && trace_records_groups(thread->process->simulation->tracer);
}

OmpMember *region_begin_parallel(Thread *thread, const RegionSpec *spec)
{
    if (spec->flags > OMP_BIND_SPREAD)
        omp_reject_call("GOMP_parallel", "the compiler passed the unknown flag %#x", spec->flags);
    OmpTeam *team = create_team(thread_get_omp_member(thread), spec);
    team->start_ps = thread->clock_ps + process_get_tree_latency(thread->process, team->size);
    for (int i = 1; i < team->size; i++) {
        thread_find_omp(team->members[i].thread)->pending_member = &team->members[i];
        if (profile_is_on())
            profile_add_thread_dependence(team->members[i].thread, thread, team->start_ps,
                                          WAIT_SERIAL_SECTION);
        thread_wake(team->members[i].thread, team->start_ps);
    }
    if (records_teams(thread))
        record_fork(thread, team);
    team->root->busy_thread_count += team->size - 1;
    begin_implicit_task(team->members);
    return team->members;
}

void region_end_parallel(Thread *thread)
{
    OmpMember *member = thread_get_omp_member(thread);
    OmpMember *parent = member->team->parent;
    const int worker_count = member->team->size - 1;
    end_implicit_task(member, parent);
    parent->team->root->busy_thread_count -= worker_count;
    thread_find_omp(thread)->busy_worker_count -= worker_count;
    if (records_teams(thread))
        record_join(thread, worker_count);
}

int region_run_parallel(Thread *thread, const RegionSpec *spec)
{
    OmpMember *member = region_begin_parallel(thread, spec);
    const int size = member->team->size;
    member_call_body(member, spec->body);
    region_end_parallel(thread);
    return size;
}

void region_run_initial(Thread *thread, OmpBody body, int thread_limit)
{
    OmpControls controls = process_get_omp_settings(thread->process)->initial_controls;
    if (thread_limit > 0)
        controls.thread_limit = thread_limit;
    OmpTeam *team = omp_team_new(nullptr, 1, &controls);
    team->body = body;
    team->members[0].thread = thread;
    run_implicit_task(&team->members[0]);
}
