#include "sim/mpi/rma/window.h"

#include <stdckdint.h>

#include "sim/mpi/comm/agreement.h"
#include "sim/mpi/comm/comm_create.h"
#include "sim/runtime/memory/memory_tracker.h"
#include "sim/runtime/profile/dependence.h"

/* The assumed memory of a real library per window, and per member for its address and key. */
static constexpr int WINDOW_BYTES = 2048;
static constexpr int MEMBER_BYTES = 16;

static constexpr size_t PAGE_BYTES = 4096;
static constexpr unsigned MAX_CACHED_TARGETS = 64;

static const struct {
    const char *key, *default_value;
} known_hints[] = {
    { "no_locks", "false" },
    { "accumulate_ordering", "rar,raw,war,waw" },
    { "accumulate_ops", "same_op_no_op" },
    { "mpi_accumulate_granularity", "0" },
    { "same_size", "false" },
    { "same_disp_unit", "false" },
    { "alloc_shared_noncontig", "false" },
    { "mpi_memory_alloc_kinds", "mpi,system" },
};

void window_set_hints(Window *window, const Info *hints)
{
    for (size_t i = 0; hints && i < G_N_ELEMENTS(known_hints); i++) {
        const char *value = info_get(hints, known_hints[i].key);
        if (value && !window->hints)
            window->hints = info_new();
        if (value)
            info_set(window->hints, known_hints[i].key, value);
    }
}

Info *window_get_hints(const Window *window)
{
    Info *hints = info_new();
    for (size_t i = 0; i < G_N_ELEMENTS(known_hints); i++)
        info_set(hints, known_hints[i].key, known_hints[i].default_value);
    info_merge(&hints, window->hints);
    return hints;
}

typedef struct {
    Window *window;
    WindowSpec spec;
} WindowAgreementEntry;

static bool is_noncontiguous(const WindowSpec *spec)
{
    return info_is_true(spec->hints, "alloc_shared_noncontig");
}

/* Returns the offset of a member's segment in a shared window, if the previous segment ends at
 * offset `end`. */
static size_t get_segment_offset(const WindowSpec *spec, size_t end, size_t alignment_bytes)
{
    return is_noncontiguous(spec)
               ? end + (alignment_bytes - end % alignment_bytes) % alignment_bytes
               : end;
}

/* Returns an error class. */
static int allocate_shared_memory(WindowSharedState *shared, const RankMap *members,
                                  const WindowAgreementEntry *entries)
{
    const size_t alignment_bytes = MAX(PAGE_BYTES, rma_memory_get_alignment(entries[0].spec.hints));
    size_t end = 0;
    for (int rank = 0; rank < members->size; rank++) {
        if (members->members[rank]->process->slot.node != members->members[0]->process->slot.node)
            return MPI_ERR_RMA_SHARED;
        end = get_segment_offset(&entries[rank].spec, end, alignment_bytes);
        if (ckd_add(&end, end, entries[rank].spec.size_bytes) || end > G_MAXSSIZE)
            return MPI_ERR_NO_MEM;
    }
    shared->memory = rma_memory_new(end, alignment_bytes);
    if (!shared->memory.allocation)
        return MPI_ERR_NO_MEM;

    end = 0;
    for (int rank = 0; rank < members->size; rank++) {
        const WindowSpec *spec = &entries[rank].spec;
        const size_t start = get_segment_offset(spec, end, alignment_bytes);
        if (spec->size_bytes > 0 || !is_noncontiguous(spec))
            shared->regions[rank].base = shared->memory.base + start;
        end = start + spec->size_bytes;
    }
    return MPI_SUCCESS;
}

static void *create_shared_state(RankMap *members, void *agreement_entries)
{
    const WindowAgreementEntry *entries = agreement_entries;
    WindowSharedState *shared = g_malloc0(sizeof *shared + members->size * sizeof(WindowRegion));
    shared->reference_count = members->size;
    for (int rank = members->size - 1; rank >= 0; rank--) {
        const WindowSpec *spec = &entries[rank].spec;
        Window *window = entries[rank].window;
        window->shared = shared;
        window->local_region = &shared->regions[rank];
        *window->local_region = (WindowRegion){ .window = window,
                                                .base = spec->base,
                                                .size_bytes = spec->size_bytes,
                                                .disp_unit = spec->disp_unit };
        if (spec->size_bytes > 0)
            shared->first_nonempty_rank = rank;
        if (spec->flavor == MPI_WIN_FLAVOR_ALLOCATE && !window->memory.allocation)
            shared->error = MPI_ERR_NO_MEM;
    }
    if (entries[0].spec.flavor == MPI_WIN_FLAVOR_SHARED)
        shared->error = allocate_shared_memory(shared, members, entries);
    return shared;
}

/* `sign` is 1 to account the window's memory to the node and -1 to release it. */
static void account_memory(Thread *thread, const Window *window, int64_t sign)
{
    const int64_t table_entry_count =
        window->flavor == MPI_WIN_FLAVOR_DYNAMIC ? 0 : window->comm->local->size;
    memory_tracker_add_bytes(thread->process, MEMORY_MPI_OBJECTS,
                             sign * (WINDOW_BYTES + table_entry_count * MEMBER_BYTES),
                             thread->clock_ps);
    if (window->flavor != MPI_WIN_FLAVOR_CREATE)
        memory_tracker_record_heap_change(thread, sign * window->local_region->size_bytes);
}

static void free_window(Window *window)
{
    WindowSharedState *shared = window->shared;
    g_clear_pointer(&window->local_region->attached, g_tree_unref);
    if (--shared->reference_count == 0) {
        g_free(shared->memory.allocation);
        g_free(shared);
    }
    g_clear_pointer(&window->target_table, g_hash_table_unref);
    g_free(window->memory.allocation);
    errhandler_unref(window->errors.handler);
    info_free(window->hints);
    comm_unref(window->comm);
    g_free(window);
}

static void exchange_window_specs(Call *call, Window *window, WindowSpec spec)
{
    static const AgreementOps agreement_ops = { sizeof(WindowAgreementEntry), MEMBER_BYTES,
                                                create_shared_state, nullptr };
    if (spec.flavor == MPI_WIN_FLAVOR_ALLOCATE) {
        window->memory = rma_memory_new(spec.size_bytes, rma_memory_get_alignment(spec.hints));
        spec.base = window->memory.base;
    }
    agreement_release(agreement_join(call, window->comm, &agreement_ops,
                                     &(WindowAgreementEntry){ window, spec }));
    if (window->shared->error == MPI_ERR_RMA_SHARED)
        call_fail(call, MPI_ERR_RMA_SHARED,
                  "comm spans several nodes; split it with MPI_COMM_TYPE_SHARED first");
    else if (window->shared->error)
        call_fail(call, MPI_ERR_NO_MEM, "the host is out of memory for the window");
}

Window *window_create(Call *call, Comm *parent, WindowSpec spec)
{
    Window *window = g_new(Window, 1);
    *window = (Window){
        .comm = comm_clone(call, parent),
        .flavor = spec.flavor,
        .disp_unit = (int)MIN(spec.disp_unit, G_MAXINT),
        .model = MPI_WIN_UNIFIED,
    };
    window->comm->ordinal = ++call->mpi->created_comm_count;
    exchange_window_specs(call, window, spec);
    if (call_has_failed(call)) {
        free_window(window);
        return nullptr;
    }
    window_set_hints(window, spec.hints);
    window->errors =
        (ErrorTarget){ HANDLE_WIN, handle_add(&call->mpi->handles, HANDLE_WIN, window), nullptr };
    call->thread->process->shares_memory |= spec.flavor == MPI_WIN_FLAVOR_SHARED;
    call->thread->process->has_window = true;
    account_memory(call->thread, window, 1);
    return window;
}

void window_destroy(Call *call, Window *window)
{
    account_memory(call->thread, window, -1);
    handle_remove(&call->mpi->handles, window->errors.handle);
    dependence_clear(&window->control_dependence);
    free_window(window);
}

RmaTarget *window_get_target(Window *window, int rank)
{
    if (window->last_target && window->last_target->rank == rank)
        return window->last_target;
    if (!window->target_table)
        window->target_table = g_hash_table_new_full(nullptr, nullptr, nullptr, g_free);
    RmaTarget *target = g_hash_table_lookup(window->target_table, GINT_TO_POINTER(rank));
    if (!target) {
        target = g_new(RmaTarget, 1);
        *target = (RmaTarget){ .rank = rank };
        g_hash_table_insert(window->target_table, GINT_TO_POINTER(rank), target);
    }
    return window->last_target = target;
}

static gboolean is_target_idle([[maybe_unused]] void *key, void *value, [[maybe_unused]] void *data)
{
    const RmaTarget *target = value;
    const CompletionCounter *counter = &target->counters[RMA_COMPLETE_REMOTE];
    return !counter->pending_count && counter->completion_ps <= engine_get_time() &&
           !target->lock_type && !target->in_access_group && !target->post_count;
}

void window_evict_idle_targets(Window *window)
{
    if (!window->target_table ||
        g_hash_table_size(window->target_table) <= MAX_CACHED_TARGETS + 2U * window->lock_count)
        return;
    g_hash_table_foreach_remove(window->target_table, is_target_idle, nullptr);
    window->last_target = nullptr;
}

static int compare_addresses(const void *a, const void *b)
{
    return ((uintptr_t)a > (uintptr_t)b) - ((uintptr_t)a < (uintptr_t)b);
}

/* Returns the end of the last attached range that starts at or before `address`, or 0 if there is
 * none. */
static uintptr_t find_preceding_region_end(const WindowRegion *region, uintptr_t address)
{
    if (!region->attached)
        return 0;
    GTreeNode *next_node = g_tree_upper_bound(region->attached, (void *)address);
    GTreeNode *node =
        next_node ? g_tree_node_previous(next_node) : g_tree_node_last(region->attached);
    return node ? (uintptr_t)g_tree_node_value(node) : 0;
}

bool window_region_attach_memory(WindowRegion *region, const void *base, size_t size_bytes)
{
    const uintptr_t start = (uintptr_t)base;
    if (find_preceding_region_end(region, start + MAX(size_bytes, 1) - 1) > start)
        return false;
    if (!region->attached)
        region->attached = g_tree_new(compare_addresses);
    g_tree_insert(region->attached, (void *)base, (void *)(start + size_bytes));
    return true;
}

bool window_region_detach_memory(WindowRegion *region, const void *base)
{
    return region->attached && g_tree_remove(region->attached, base);
}

bool window_region_contains_range(const WindowRegion *region, MPI_Aint first_offset,
                                  MPI_Aint last_offset)
{
    if (!region->attached)
        return first_offset >= 0 && last_offset >= first_offset && last_offset < region->size_bytes;
    const uintptr_t end = find_preceding_region_end(region, first_offset);
    return end > (uintptr_t)first_offset &&
           (end > (uintptr_t)last_offset ||
            find_preceding_region_end(region, last_offset) > (uintptr_t)last_offset);
}
