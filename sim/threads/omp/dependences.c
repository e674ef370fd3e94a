/* Consecutive in, inoutset or mutexinoutset accesses to an address form a set, whose tasks are not
 * ordered among themselves. A join node succeeds all tasks of a set, so that two consecutive sets
 * need a linear number of edges. */
#include "sim/threads/omp/dependences.h"

/* The values are GCC's GOMP_DEPEND_* constants. */
typedef enum : intptr_t {
    DEPEND_NONE,
    DEPEND_IN,
    DEPEND_OUT,
    DEPEND_INOUT,
    DEPEND_MUTEXINOUTSET,
    DEPEND_INOUTSET
} DependenceKind;

typedef struct {
    void *address;
    DependenceKind kind;
} DependItem;

typedef struct {
    DependenceKind kind;         /* of the current set */
    DependenceKind pending_kind; /* of the task that is being added */
    /* The writer or join node of the current set, and of the set before it. */
    DependenceNode *current, *previous;
} AccessHistory;

/* The short format is {count, writes, addresses...}. The long format is {0, count, writes, mutually
 * exclusive updates, reads, addresses..., depend objects...}. */
static size_t count_dependences(void **dependences)
{
    return (size_t)(dependences[0] ? dependences[0] : dependences[1]);
}

static DependItem get_dependence(void **dependences, size_t index)
{
    const size_t *header = (const size_t *)dependences;
    if (header[0] != 0)
        return (DependItem){ dependences[2 + index], index < header[1] ? DEPEND_OUT : DEPEND_IN };
    void *item = dependences[5 + index];
    if (index < header[2])
        return (DependItem){ item, DEPEND_OUT };
    if (index < header[2] + header[3])
        return (DependItem){ item, DEPEND_MUTEXINOUTSET };
    if (index < header[2] + header[3] + header[4])
        return (DependItem){ item, DEPEND_IN };
    const DependItem *object = item;
    return (DependItem){ object->address,
                         object->kind == DEPEND_INOUT ? DEPEND_OUT : object->kind };
}

intptr_t dependences_find_unknown_kind(void **dependences)
{
    for (size_t i = 0; i < count_dependences(dependences); i++) {
        const DependenceKind kind = get_dependence(dependences, i).kind;
        if (kind < DEPEND_IN || kind > DEPEND_INOUTSET)
            return kind == DEPEND_NONE ? -1 : kind;
    }
    return 0;
}

static void add_edge(DependenceNode *successor, DependenceNode *predecessor)
{
    if (!predecessor)
        return;
    if (predecessor->finished) {
        successor->ready_time_ps = MAX(successor->ready_time_ps, predecessor->ready_time_ps);
        return;
    }
    if (!predecessor->successors)
        predecessor->successors = g_ptr_array_new();
    g_ptr_array_add(predecessor->successors, successor);
    successor->predecessor_count++;
}

/* A join node counts its open set as a predecessor, and holds a reference to itself until it has
 * finished. */
static DependenceNode *open_set(void)
{
    DependenceNode *join = g_rc_box_new0(DependenceNode);
    join->predecessor_count = 1;
    return join;
}

/* The join node of an open set has no successors, so no task can be unblocked. */
static void close_set(AccessHistory *access)
{
    DependenceNode *join = access->current;
    if (join && !join->task && --join->predecessor_count == 0) {
        join->finished = true;
        g_rc_box_release(join);
    }
    g_clear_pointer(&access->previous, g_rc_box_release);
    access->previous = access->current;
    access->current = nullptr;
}

static void free_access(void *data)
{
    AccessHistory *access = data;
    close_set(access);
    g_clear_pointer(&access->previous, g_rc_box_release);
    g_free(access);
}

/* Two different kinds on one address together conflict with every kind, as a write does. */
static void merge_pending_access(GHashTable *accesses, DependItem dependence)
{
    AccessHistory *access = g_hash_table_lookup(accesses, dependence.address);
    if (!access) {
        access = g_new0(AccessHistory, 1);
        g_hash_table_insert(accesses, dependence.address, access);
    }
    const bool is_mixed = access->pending_kind && access->pending_kind != dependence.kind;
    access->pending_kind = is_mixed ? DEPEND_OUT : dependence.kind;
}

static void commit_pending_access(GHashTable *accesses, void *address, DependenceNode *node)
{
    AccessHistory *access = g_hash_table_lookup(accesses, address);
    const DependenceKind kind = access->pending_kind;
    if (kind == DEPEND_NONE)
        return;
    access->pending_kind = DEPEND_NONE;
    if (kind == DEPEND_OUT || kind != access->kind) {
        close_set(access);
        access->kind = kind;
        access->current = g_rc_box_acquire(kind == DEPEND_OUT ? node : open_set());
    }
    add_edge(node, access->previous);
    if (kind != DEPEND_OUT)
        add_edge(access->current, node);
    if (kind == DEPEND_MUTEXINOUTSET) {
        if (!node->exclusive_sets)
            node->exclusive_sets = g_ptr_array_new();
        g_ptr_array_add(node->exclusive_sets, access->current);
    }
}

/* Locks all exclusive sets of `node` or none, which cannot deadlock. On failure, queues `node` at a
 * locked set. */
static bool try_lock_sets(DependenceNode *node)
{
    const unsigned set_count = node->exclusive_sets ? node->exclusive_sets->len : 0;
    for (unsigned i = 0; i < set_count; i++) {
        DependenceNode *join = node->exclusive_sets->pdata[i];
        if (join->locked) {
            g_queue_push_tail(&join->lock_waiters, node);
            return false;
        }
    }
    for (unsigned i = 0; i < set_count; i++) {
        DependenceNode *join = node->exclusive_sets->pdata[i];
        join->locked = true;
        node->ready_time_ps = MAX(node->ready_time_ps, join->ready_time_ps);
    }
    return true;
}

/* GCC passes omp_all_memory as a write to the null address, so every task with a dependence also
 * reads that address. */
DependenceNode *dependences_add_task(GHashTable **accesses, void *task, void **dependences)
{
    const size_t dependence_count = count_dependences(dependences);
    if (!*accesses)
        *accesses = g_hash_table_new_full(nullptr, nullptr, nullptr, free_access);
    DependenceNode *node = g_rc_box_new0(DependenceNode);
    node->task = task;
    if (dependence_count == 0)
        return node;
    merge_pending_access(*accesses, (DependItem){ nullptr, DEPEND_IN });
    for (size_t i = 0; i < dependence_count; i++)
        merge_pending_access(*accesses, get_dependence(dependences, i));
    commit_pending_access(*accesses, nullptr, node);
    for (size_t i = 0; i < dependence_count; i++)
        commit_pending_access(*accesses, get_dependence(dependences, i).address, node);
    node->blocked = node->predecessor_count > 0 || !try_lock_sets(node);
    return node;
}

static void try_unblock_node(DependenceNode *node, UnblockTaskFunction *unblock_task)
{
    node->blocked = !try_lock_sets(node);
    if (!node->blocked)
        unblock_task(node->task, node->ready_time_ps);
}

static void unlock_sets(GPtrArray *sets, Picoseconds time_ps, UnblockTaskFunction *unblock_task)
{
    for (unsigned i = 0; i < sets->len; i++) {
        DependenceNode *join = sets->pdata[i];
        join->locked = false;
        join->ready_time_ps = MAX(join->ready_time_ps, time_ps);
    }
    for (unsigned i = 0; i < sets->len; i++) {
        DependenceNode *join = sets->pdata[i];
        while (!join->locked && !g_queue_is_empty(&join->lock_waiters))
            try_unblock_node(g_queue_pop_head(&join->lock_waiters), unblock_task);
    }
}

/* Recurses one level at most, since a join node's successors are tasks. */
// NOLINTNEXTLINE(misc-no-recursion)
void dependences_finish_task(DependenceNode *node, Picoseconds time_ps,
                             UnblockTaskFunction *unblock_task)
{
    node->finished = true;
    node->ready_time_ps = time_ps;
    if (node->exclusive_sets)
        unlock_sets(node->exclusive_sets, time_ps, unblock_task);
    for (unsigned i = 0; node->successors && i < node->successors->len; i++) {
        DependenceNode *successor = node->successors->pdata[i];
        successor->ready_time_ps = MAX(successor->ready_time_ps, time_ps);
        if (--successor->predecessor_count > 0)
            continue;
        if (successor->task)
            try_unblock_node(successor, unblock_task);
        else
            dependences_finish_task(successor, successor->ready_time_ps, unblock_task);
    }
    g_clear_pointer(&node->exclusive_sets, g_ptr_array_unref);
    g_clear_pointer(&node->successors, g_ptr_array_unref);
    g_rc_box_release(node);
}
