#include "sim/threads/omp/team.h"

#include "sim/runtime/failure/crash.h"
#include "sim/runtime/profile/profiler.h"

DEFINE_ATTACHMENT(Thread, thread_find_omp)

OmpTeam *omp_team_new(OmpMember *parent, int size, const OmpControls *controls)
{
    OmpTeam *team = g_malloc(sizeof *team + size * sizeof *team->members);
    *team = (OmpTeam){ .parent = parent,
                       .root = parent ? parent->team->root : team,
                       .size = size,
                       .level = parent ? parent->team->level + 1 : 0,
                       .active_level = parent ? parent->team->active_level + (size > 1) : 0,
                       .busy_thread_count = 1,
                       .league_size = 1,
                       .reference_count = 1 };
    for (int i = 0; i < size; i++) {
        OmpMember *member = &team->members[i];
        *member = (OmpMember){ .team = team,
                               .thread_num = i,
                               .allocator = parent ? parent->allocator : 0,
                               .implicit = { .controls = *controls },
                               .scope = &member->implicit };
    }
    return team;
}

OmpMember *thread_get_omp_member(Thread *thread)
{
    if (G_UNLIKELY(!thread_find_omp(thread))) {
        thread_attach_omp(thread, g_new0(OmpThread, 1));
        thread_find_omp(thread)->member =
            omp_team_new(nullptr, 1, &process_get_omp_settings(thread->process)->initial_controls)
                ->members;
        thread_find_omp(thread)->member->thread = thread;
    }
    return thread_find_omp(thread)->member;
}

static void remove_from_idle_list(OmpMember *member)
{
    if (member->idle)
        list_remove(&member->team->idle_members, &member->idle_link);
    member->idle = false;
}

void member_wait(OmpMember *member, bool idle)
{
    static const Wait wait = { .category = TIME_THREAD_WAIT };
    member->waiting = true;
    member->idle = idle;
    if (idle)
        list_append(&member->team->idle_members, &member->idle_link);
    thread_block(member->thread, &wait, NEVER);
    member->waiting = false;
    remove_from_idle_list(member);
}

void member_wake(OmpMember *member, Picoseconds time_ps)
{
    if (member->waiting) {
        remove_from_idle_list(member);
        if (profile_is_on())
            profile_add_thread_dependence(member->thread, thread_current, time_ps,
                                          WAIT_THREAD_SYNC);
        thread_wake(member->thread, time_ps);
    }
}

void member_call_body(OmpMember *member, OmpBody body)
{
    Thread *thread = member->thread;
    const char *call_name = thread->call_name;
    const void *call_site = thread->call_site;
    Tracer *tracer = thread->process->simulation->tracer;
    const SourceNames *outer_region = nullptr;
    if (G_UNLIKELY(thread->trace))
        outer_region = trace_set_region(
            tracer, thread->trace,
            source_location_name_call(thread->process, (const char *)body.function + 1),
            thread->clock_ps);
    thread_leave(thread);
    body.function(body.data);
    thread_enter(call_name, call_site);
    if (G_UNLIKELY(thread->trace))
        trace_set_region(tracer, thread->trace, outer_region, thread->clock_ps);
}

void omp_reject_call(const char *call_name, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    const char *reason = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    crash_reject_call(call_name, thread_current->call_depth ? thread_current->call_site : nullptr,
                      reason);
}
