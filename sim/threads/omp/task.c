#include "sim/threads/omp/task.h"

#include <string.h>

#include "sim/runtime/profile/profiler.h"
#include "sim/threads/omp/dependences.h"

/* Above this many unfinished tasks per thread, new tasks run undeferred, as in libgomp. */
static constexpr int MAX_TASKS_PER_THREAD = 64;

typedef struct TaskGroup {
    TaskSet tasks;
    struct TaskGroup *outer;
    struct TaskReductions *outer_reductions;
    bool cancelled, is_implicit;
} TaskGroup;

typedef enum { TASK_SET_TEAM, TASK_SET_PARENT, TASK_SET_GROUP, TASK_SET_COUNT } TaskSetKind;

typedef struct {
    TaskScope scope;
    OmpBody body;
    OmpTeam *team;
    TaskSet *sets[TASK_SET_COUNT]; /* the TASK_SET_GROUP entry may be nullptr */
    ListLink links[TASK_SET_COUNT];
    DependenceNode *dependence_node; /* nullptr without dependences */
    Picoseconds ready_time_ps;
    /* A task finishes when its body has returned and the event of a detach clause is fulfilled. */
    Picoseconds end_time_ps; /* of the earlier of the two */
    bool body_returned, awaits_event;
    bool deferred, blocked, finished;
    bool has_constructed_data; /* the body must run despite cancellation, to destroy the data */
    char data[];
} OmpTask;

static void profile_barrier_input(OmpTeam *team, Picoseconds time_ps)
{
    const Dependence position = profile_get_position(thread_current, time_ps);
    dependence_merge(&team->barrier_dependence, &position);
}

static void profile_barrier_release(OmpTeam *team)
{
    team->barrier_dependence->ready_ps = team->release_time_ps;
    for (int i = 0; i < team->size; i++)
        profile_release_barrier(team->members[i].thread, team->barrier_dependence,
                                team->ended && i > 0);
    dependence_clear(&team->barrier_dependence);
}

static void try_release_barrier(OmpTeam *team)
{
    const bool is_final = team->finished_count == team->size;
    if (team->tasks.unfinished_count > 0 || (team->arrived_count < team->size && !is_final))
        return;
    team->release_time_ps = MAX(team->last_arrival_ps, team->tasks.finish_time_ps) +
                            process_get_tree_latency(team->members[0].thread->process, team->size);
    team->ended = is_final;
    if (profile_is_on())
        profile_barrier_release(team);
    team->arrived_count = 0;
    team->barrier_generation++;
    team->loop_cancelled = false;
    for (int i = 0; i < (is_final ? 1 : team->size); i++)
        member_wake(&team->members[i], team->release_time_ps);
}

static void mark_task_ready(void *data, Picoseconds time_ps)
{
    OmpTask *task = data;
    task->blocked = false;
    task->ready_time_ps = MAX(task->ready_time_ps, time_ps);
    for (TaskSetKind kind = 0; kind < TASK_SET_COUNT; kind++) {
        TaskSet *set = task->sets[kind];
        if (set && task->deferred)
            list_append(&set->ready, &task->links[kind]);
        if (set && set->waiter)
            member_wake(set->waiter, task->ready_time_ps);
    }
    OmpMember *idle_member = LIST_FIRST_ITEM(&task->team->idle_members, OmpMember, idle_link);
    if (idle_member && task->deferred)
        member_wake(idle_member,
                    task->ready_time_ps +
                        idle_member->thread->process->slot.node->params->shm.latency_ps);
}

static void clear_accesses(TaskScope *scope)
{
    g_clear_pointer(&scope->accesses, g_hash_table_unref);
}

/* Children refer to their parent until they finish. */
static void free_task_if_unused(TaskScope *scope)
{
    OmpTask *task = CONTAINER_OF(scope, OmpTask, scope);
    if (scope->explicit && task->finished && scope->children.unfinished_count == 0)
        g_free(task);
}

static void finish_task(OmpTask *task, Picoseconds time_ps)
{
    if (task->dependence_node)
        dependences_finish_task(task->dependence_node, time_ps, mark_task_ready);
    for (TaskSetKind kind = 0; kind < TASK_SET_COUNT; kind++) {
        TaskSet *set = task->sets[kind];
        if (!set)
            continue;
        set->finish_time_ps = MAX(set->finish_time_ps, time_ps);
        if (--set->unfinished_count == 0 && set->waiter)
            member_wake(set->waiter, set->finish_time_ps);
    }
    if (profile_is_on() && task->team->size > 1)
        profile_barrier_input(task->team, time_ps);
    try_release_barrier(task->team);
    g_assert(task->sets[TASK_SET_PARENT]);
    free_task_if_unused(CONTAINER_OF(task->sets[TASK_SET_PARENT], TaskScope, children));
    clear_accesses(&task->scope);
    task->finished = true;
    free_task_if_unused(&task->scope);
}

static void run_descendant_or_wait(OmpMember *member, TaskSet *group);

static bool is_cancelled(const OmpMember *member)
{
    return member->team->cancelled || task_group_is_cancelled(member);
}

static void run_task(OmpMember *member, OmpTask *task)
{
    TaskScope *suspended_scope = member->scope;
    member->scope = &task->scope;
    thread_charge_wait(member->thread, task->ready_time_ps);
    if (task->body.function && (task->has_constructed_data || !is_cancelled(member)))
        member_call_body(member, task->body);
    member->scope = suspended_scope;
    /* Successors must compete for a mutexinoutset dependence in the order of simulated time. */
    if (task->dependence_node)
        thread_order_relaxed_access(member->thread);
    /* As in libgomp, the creator of an undeferred task also waits for the task's event. */
    while (task->awaits_event && !task->deferred)
        run_descendant_or_wait(member, nullptr);
    if (!task->deferred)
        thread_charge_wait(member->thread, task->end_time_ps);
    task->body_returned = true;
    task->end_time_ps = MAX(task->end_time_ps, member->thread->clock_ps);
    if (!task->awaits_event)
        finish_task(task, task->end_time_ps);
}

void task_fulfill_event(Thread *thread, void *event)
{
    OmpTask *task = event;
    thread_order_shared_access(thread);
    GHashTable *events = process_get_omp_settings(thread->process)->pending_events;
    if (!events || !g_hash_table_remove(events, event))
        omp_reject_call("omp_fulfill_event", "the event is invalid or already fulfilled");
    task->awaits_event = false;
    task->end_time_ps = MAX(task->end_time_ps, thread_get_visibility_time(thread));
    OmpMember *creator = task->sets[TASK_SET_PARENT]->waiter;
    if (task->body_returned)
        finish_task(task, task->end_time_ps);
    else if (!task->deferred && creator)
        member_wake(creator, task->end_time_ps);
}

/* Runs one task of `set`. Returns false only if no task was ready on entry: another thread may
 * still take the task first. */
static bool run_ready_task(OmpMember *member, TaskSet *set, TaskSetKind kind)
{
    if (!set->ready.first)
        return false;
    thread_order_relaxed_access(member->thread);
    /* Work stealing takes the oldest task, likely the largest; a parent takes the newest. */
    ListLink *link = kind == TASK_SET_TEAM ? set->ready.first : set->ready.last;
    if (link) {
        OmpTask *task = CONTAINER_OF(link - kind, OmpTask, links);
        for (TaskSetKind set_kind = 0; set_kind < TASK_SET_COUNT; set_kind++)
            if (task->sets[set_kind])
                list_remove(&task->sets[set_kind]->ready, &task->links[set_kind]);
        run_task(member, task);
    }
    return true;
}

/* Runs one descendant of the current task, or blocks until a descendant is ready or all have
 * finished. `group` may be nullptr. */
static void run_descendant_or_wait(OmpMember *member, TaskSet *group)
{
    TaskSet *children = &member->scope->children;
    if ((group && run_ready_task(member, group, TASK_SET_GROUP)) ||
        run_ready_task(member, children, TASK_SET_PARENT))
        return;
    children->waiter = member;
    if (group)
        group->waiter = member;
    member_wait(member, false);
    children->waiter = nullptr;
    if (group)
        group->waiter = nullptr;
}

/* GCC expects the handle in the program's variable, and in the first word of the task's data. */
static void create_event(OmpMember *member, OmpTask *task, const TaskSpec *spec)
{
    ProcessOmp *omp = process_get_omp_settings(member->thread->process);
    if (!omp->pending_events)
        omp->pending_events = g_hash_table_new(nullptr, nullptr);
    g_hash_table_add(omp->pending_events, task);
    task->awaits_event = true;
    *spec->event = task;
    if (spec->body.data)
        *(void **)spec->body.data = task;
}

typedef struct {
    const TaskSpec *spec;
    void *destination;
} CopyCall;

static void call_copy_function(void *data)
{
    const CopyCall *call = data;
    call->spec->copy(call->destination, call->spec->body.data);
}

static void *copy_data(OmpMember *member, OmpTask *task, const TaskSpec *spec)
{
    char *data = task->data + -(uintptr_t)task->data % spec->data_alignment;
    /* The copy function is the program's code: in C++ it calls copy constructors. */
    if (spec->copy)
        member_call_body(member, (OmpBody){ call_copy_function, &(CopyCall){ spec, data } });
    else if (spec->data_bytes > 0)
        memcpy(data, spec->body.data, spec->data_bytes);
    if (spec->bounds)
        memcpy(data, spec->bounds, 2 * sizeof *spec->bounds);
    return data;
}

static void add_dependences(TaskScope *parent, OmpTask *task, void **dependences)
{
    const intptr_t unknown_kind = dependences_find_unknown_kind(dependences);
    if (unknown_kind)
        omp_reject_call("a depend clause", "the dependence kind %td is unknown%s", unknown_kind,
                        unknown_kind < 0 ? "; the depend object is not initialized" : "");
    task->dependence_node = dependences_add_task(&parent->accesses, task, dependences);
    task->blocked = task->dependence_node->blocked;
    task->ready_time_ps = MAX(task->ready_time_ps, task->dependence_node->ready_time_ps);
}

static OmpTask *create_task(OmpMember *member, const TaskSpec *spec)
{
    TaskScope *parent = member->scope;
    OmpTeam *team = member->team;
    OmpTask *task = g_malloc(sizeof *task + spec->data_bytes + spec->data_alignment);
    *task = (OmpTask){
        .scope = { .controls = parent->controls,
                   .group = parent->group,
                   .reductions = parent->reductions,
                   .final = spec->final || parent->final,
                   .explicit = true },
        .team = team,
        .sets = { &team->tasks, &parent->children,
                  parent->group ? &parent->group->tasks : nullptr },
        .has_constructed_data = spec->copy != nullptr,
        .deferred =
            spec->deferrable && !parent->final && team->parent &&
            (spec->event || team->tasks.unfinished_count <= MAX_TASKS_PER_THREAD * team->size),
    };
    if (spec->event)
        create_event(member, task, spec);
    task->body = (OmpBody){ spec->body.function, copy_data(member, task, spec) };
    task->ready_time_ps = member->thread->clock_ps;
    for (TaskSetKind kind = 0; kind < TASK_SET_COUNT; kind++)
        if (task->sets[kind])
            task->sets[kind]->unfinished_count++;
    if (spec->dependences)
        add_dependences(parent, task, spec->dependences);
    return task;
}

void task_spawn(OmpMember *member, const TaskSpec *spec)
{
    if (spec->deferrable && !member->scope->final)
        thread_order_relaxed_access(member->thread);
    if (!spec->event && is_cancelled(member))
        return;
    OmpTask *task = create_task(member, spec);
    if (task->deferred) {
        if (!task->blocked)
            mark_task_ready(task, task->ready_time_ps);
        return;
    }
    while (task->blocked)
        run_descendant_or_wait(member, nullptr);
    run_task(member, task);
}

void task_wait_children(OmpMember *member)
{
    TaskScope *scope = member->scope;
    while (scope->children.unfinished_count > 0)
        run_descendant_or_wait(member, nullptr);
    thread_charge_wait(member->thread, scope->children.finish_time_ps);
    clear_accesses(scope);
}

void task_spawn_empty(OmpMember *member, void **dependences, bool nowait)
{
    if (dependences)
        task_spawn(
            member,
            &(TaskSpec){ .data_alignment = 1, .deferrable = nowait, .dependences = dependences });
}

bool task_yield(OmpMember *member)
{
    return run_ready_task(member, &member->scope->children, TASK_SET_PARENT);
}

void task_group_begin(OmpMember *member, bool is_implicit)
{
    TaskGroup *group = g_new(TaskGroup, 1);
    *group = (TaskGroup){ .outer = member->scope->group,
                          .outer_reductions = member->scope->reductions,
                          .is_implicit = is_implicit };
    member->scope->group = group;
}

void task_group_end(OmpMember *member)
{
    TaskGroup *group = member->scope->group;
    while (group->tasks.unfinished_count > 0)
        run_descendant_or_wait(member, &group->tasks);
    thread_charge_wait(member->thread, group->tasks.finish_time_ps);
    member->scope->group = group->outer;
    member->scope->reductions = group->outer_reductions;
    g_free(group);
}

static TaskGroup *find_cancellable_group(const OmpMember *member)
{
    TaskGroup *group = member->scope->group;
    return group && group->is_implicit && group->outer ? group->outer : group;
}

void task_group_cancel(OmpMember *member)
{
    if (member->scope->group)
        find_cancellable_group(member)->cancelled = true;
}

bool task_group_is_cancelled(const OmpMember *member)
{
    return member->scope->group && find_cancellable_group(member)->cancelled;
}

static void record_barrier_arrival(OmpMember *member, int *arrival_count)
{
    OmpTeam *team = member->team;
    clear_accesses(member->scope);
    team->last_arrival_ps = MAX(team->last_arrival_ps, member->thread->clock_ps);
    ++*arrival_count;
    if (profile_is_on())
        profile_barrier_input(team, member->thread->clock_ps);
    try_release_barrier(team);
}

static void run_team_task_or_wait(OmpMember *member)
{
    if (!run_ready_task(member, &member->team->tasks, TASK_SET_TEAM))
        member_wait(member, true);
}

bool team_wait_barrier(OmpMember *member)
{
    OmpTeam *team = member->team;
    const uint64_t generation = team->barrier_generation;
    if (!team->cancelled)
        record_barrier_arrival(member, &team->arrived_count);
    while (team->barrier_generation == generation && !team->cancelled)
        run_team_task_or_wait(member);
    thread_charge_wait(member->thread, team->release_time_ps);
    return team->barrier_generation == generation;
}

void team_wait_final_barrier(OmpMember *member)
{
    OmpTeam *team = member->team;
    record_barrier_arrival(member, &team->finished_count);
    while (!team->ended)
        run_team_task_or_wait(member);
    thread_charge_wait(member->thread, team->release_time_ps);
}

void team_cancel_region(OmpMember *member)
{
    OmpTeam *team = member->team;
    team->cancelled = true;
    for (int i = 0; i < team->size; i++)
        member_wake(&team->members[i], thread_get_visibility_time(member->thread));
}
