/* OpenMP teams and their members: blocking, waking, and calls into the program. */
#pragma once

#include "sim/threads/omp/settings.h"

typedef struct OmpMember OmpMember;
typedef struct OmpTeam OmpTeam;

/* A function that the compiler has outlined, and its argument. */
typedef struct {
    void (*function)(void *data);
    void *data;
} OmpBody;

/* Tasks that are awaited together: the children of a task, a taskgroup, or all tasks of a team. */
typedef struct {
    int unfinished_count;
    List ready;
    Picoseconds finish_time_ps; /* of the last task to finish so far */
    OmpMember *waiter;          /* blocked until a task is ready or all tasks have finished */
} TaskSet;

/* State common to implicit and explicit tasks. */
typedef struct {
    OmpControls controls;
    TaskSet children;
    struct TaskGroup *group;           /* the innermost taskgroup */
    struct TaskReductions *reductions; /* the innermost task reductions */
    GHashTable *accesses;              /* dependences of the child tasks, by address */
    bool final, explicit;
} TaskScope;

/* The zero-based iteration range [begin, end). */
typedef struct {
    uint64_t begin, end;
} LoopChunk;

struct OmpMember {
    OmpTeam *team;
    int thread_num;
    Thread *thread;
    TaskScope implicit, *scope; /* `scope` belongs to the task that is running */
    bool waiting, idle;         /* `idle`: available to run any task */
    ListLink idle_link;
    uintptr_t allocator;   /* the default allocator; 0 selects the process's initial allocator */
    uint64_t single_count; /* single constructs encountered so far */
    struct Workshare *workshare;
    LoopChunk chunk;
    uint64_t chunk_count;
};

struct OmpTeam {
    OmpMember *parent; /* nullptr for a thread's initial one-member team */
    OmpTeam *root;
    int size, level, active_level;
    int busy_thread_count;        /* root only: includes all nested teams */
    int league_size, league_rank; /* root only */
    int reference_count;
    OmpBinding binding_clause; /* OMP_BIND_FALSE without a proc_bind clause */
    bool displays_affinity;
    OmpBody body;
    Picoseconds start_ps;

    TaskSet tasks;
    List idle_members;
    int arrived_count, finished_count; /* members at a barrier, and at the end of the region */
    uint64_t barrier_generation;
    Picoseconds last_arrival_ps, release_time_ps;
    struct Dependence *barrier_dependence; /* on the last arrival or task */
    bool ended, cancelled, loop_cancelled;

    uint64_t single_count;
    void *copyprivate_data; /* from the member that ran the single construct */
    struct Workshare *oldest_workshare;
    OmpMember members[];
};

typedef struct OmpThread {
    OmpMember *member;
    OmpMember *pending_member; /* worker only: its assignment in the next region */
    bool stop_requested;       /* worker only: its master thread has exited */
    GPtrArray *workers;        /* the Threads started by this thread, in order of use */
    unsigned busy_worker_count;
    const GArray *place;            /* the cores that OpenMP last bound the thread to, or nullptr */
    GHashTable *printed_affinities; /* by nesting level; may be nullptr */
} OmpThread;

DECLARE_ATTACHMENT(Thread, OmpThread, thread_find_omp, thread_attach_omp)

/* Returns a team of `size` members without threads, with a reference count of 1. `parent` may be
 * nullptr. */
OmpTeam *omp_team_new(OmpMember *parent, int size, const OmpControls *controls);

/* Returns the member that represents `thread` in its innermost team. */
OmpMember *thread_get_omp_member(Thread *thread);

/* Blocks `member` until member_wake(). If `idle` is true, any task that becomes ready also wakes
 * `member`. */
void member_wait(OmpMember *member, bool idle);

/* Wakes `member` at `time_ps`. Does nothing unless `member` is in member_wait(). */
void member_wake(OmpMember *member, Picoseconds time_ps);

/* Calls `body` as program code, between thread_leave() and thread_enter(). */
void member_call_body(OmpMember *member, OmpBody body);

/* Ends the run with an error that names `call_name` and the formatted reason. */
[[noreturn, gnu::format(printf, 2, 3)]]
void omp_reject_call(const char *call_name, const char *format, ...);

/* Ends the run if the compiler has passed `call_name` any of `flags` outside `known_flags`. */
static inline void omp_check_flags(const char *call_name, unsigned flags, unsigned known_flags)
{
    if (G_UNLIKELY(flags & ~known_flags))
        omp_reject_call(call_name, "the compiler passed the unknown flag %#x",
                        flags & ~known_flags);
}
