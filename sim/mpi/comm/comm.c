#include "sim/mpi/comm/comm.h"

#include "sim/runtime/memory/memory_tracker.h"

DECLARE_ATTACHMENT(Thread, Context, thread_find_context, thread_attach_context)
DEFINE_ATTACHMENT(Thread, thread_find_context)

/* Assumed size of a communicator in a real MPI library, excluding its rank map. */
static constexpr size_t COMM_BYTES = 1024;

static size_t get_modeled_bytes(const Comm *comm)
{
    const bool first_in_process =
        comm->rank == 0 || comm->local->members[comm->rank - 1]->process != comm->endpoint->process;
    if (!first_in_process)
        return COMM_BYTES;
    return COMM_BYTES + rank_map_get_table_bytes(comm->local) +
           (comm_is_inter(comm) ? rank_map_get_table_bytes(comm->remote) : 0);
}

static const TraceComm *get_trace_comm(Tracer *tracer, Membership membership)
{
    RankMap *local = membership.local, *remote = membership.remote;
    /* Every MPI_COMM_SELF has the same ID. The sum is equal in both groups of an intercommunicator.
     */
    const uint64_t key = membership.id + rank_map_get_fingerprint(local) +
                         (remote ? rank_map_get_fingerprint(remote) : 0);
    const TraceComm *trace = trace_find_comm(tracer, key);
    if (trace)
        return trace;
    const int remote_count = remote ? remote->size : 0;
    g_autofree TraceId *processes = g_new(TraceId, local->size + remote_count);
    for (int rank = 0; rank < local->size; rank++)
        processes[rank] = local->members[rank]->process->trace;
    for (int rank = 0; rank < remote_count; rank++)
        processes[local->size + rank] = remote->members[rank]->process->trace;
    return trace_create_comm(tracer, key, processes, local->size, remote_count);
}

Comm *comm_new(Membership membership, struct Session *session, Errhandler *handler)
{
    Comm *comm = g_new(Comm, 1);
    *comm = (Comm){
        .ref_count = 1,
        .rank = membership.rank,
        .id = membership.id,
        .endpoint = endpoint_ref(membership.local->members[membership.rank]),
        .local = rank_map_ref(membership.local),
        .remote = rank_map_ref(membership.remote ? membership.remote : membership.local),
        .session = session,
        .errors = { HANDLE_COMM, MPI_COMM_NULL, errhandler_ref(handler) },
    };
    Tracer *tracer = comm->endpoint->process->simulation->tracer;
    if (trace_records_groups(tracer))
        comm->trace = get_trace_comm(tracer, membership);
    return comm;
}

static void destroy_comm(Comm *comm)
{
    errhandler_unref(comm->errors.handler);
    info_free(comm->hints);
    g_free(comm->name);
    g_clear_pointer(&comm->topology, g_rc_box_release);
    g_clear_pointer(&comm->streams, g_ptr_array_unref);
    endpoint_unref(comm->endpoint);
    rank_map_unref(comm->local);
    rank_map_unref(comm->remote);
    g_free(comm);
}

void comm_unref(Comm *comm)
{
    if (G_UNLIKELY(--comm->ref_count == 0))
        destroy_comm(comm);
}

MPI_Comm comm_create_handle(MpiProcess *mpi, Comm *comm)
{
    if (!comm)
        return MPI_COMM_NULL;
    /* MPICH keeps intercommunicators and the results of MPI_Comm_idup on its first VCI. */
    const bool gets_context =
        !(comm->is_from_idup || comm_is_inter(comm)) ||
        mpi->process->slot.node->params->mpi.context_communicators == CONTEXT_COMMS_ALL;
    comm->ordinal = gets_context ? ++mpi->created_comm_count : 0;
    comm->endpoint->handle_count++;
    comm->accounted_bytes = get_modeled_bytes(comm);
    memory_tracker_add_bytes(mpi->process, MEMORY_MPI_OBJECTS, comm->accounted_bytes,
                             process_get_current_time(mpi->process));
    comm->errors.handle = handle_add(&mpi->handles, HANDLE_COMM, comm);
    return comm->errors.handle;
}

void comm_free_handle(MpiProcess *mpi, Comm *comm)
{
    memory_tracker_add_bytes(mpi->process, MEMORY_MPI_OBJECTS, -comm->accounted_bytes,
                             process_get_current_time(mpi->process));
    handle_remove(&mpi->handles, comm->errors.handle);
    comm->endpoint->handle_count--;
    if (comm == mpi->parent)
        mpi->parent = nullptr;
    comm_unref(comm);
}

static Context *get_assigned_context(MpiProcess *mpi, unsigned index)
{
    if (!mpi->assigned_contexts)
        mpi->assigned_contexts = g_ptr_array_new();
    GPtrArray *contexts = mpi->assigned_contexts;
    if (index >= contexts->len)
        g_ptr_array_set_size(contexts, index + 1);
    if (!contexts->pdata[index])
        contexts->pdata[index] =
            context_acquire(mpi->process, index, process_get_current_time(mpi->process));
    return contexts->pdata[index];
}

static void assign_thread_context(MpiProcess *mpi, Thread *thread)
{
    Simulation *simulation = mpi->process->simulation;
    const RunConfig *config = simulation->config;
    const bool round_robin =
        config->endpoint_count > 1 && config->context_mapping == CONTEXT_PER_THREAD;
    const int index = round_robin ? mpi->assigned_thread_count % config->endpoint_count : 0;
    thread_attach_context(thread,
                          index ? get_assigned_context(mpi, index) : mpi->endpoint->context);
    if (mpi->assigned_thread_count++ > 0)
        simulation->stats.threads_communicated = true;
}

Context *comm_get_context(Comm *comm, Thread *thread)
{
    MpiProcess *mpi = process_find_mpi(thread->process);
    if (G_UNLIKELY(comm->streams))
        return ((Endpoint *)comm->streams->pdata[0])->context;
    if (mpi->created_endpoint_count > 1 || mpi->open_session_count == 0)
        return comm->endpoint->context;
    if (G_UNLIKELY(!thread_find_context(thread)))
        assign_thread_context(mpi, thread);

    const RunConfig *config = thread->process->simulation->config;
    if (G_LIKELY(config->context_mapping == CONTEXT_PER_THREAD))
        return thread_find_context(thread);
    return get_assigned_context(
        mpi,
        comm->ordinal % (config->endpoint_count ? config->endpoint_count : config->thread_count));
}

void comm_release_contexts(MpiProcess *mpi, Picoseconds time_ps)
{
    g_autoptr(GPtrArray) contexts = g_steal_pointer(&mpi->assigned_contexts);
    for (guint i = 0; contexts && i < contexts->len; i++)
        if (contexts->pdata[i])
            context_release(contexts->pdata[i], time_ps);
    LIST_FOR_EACH (Thread, thread, &mpi->process->threads, link)
        thread_attach_context(thread, nullptr);
    mpi->assigned_thread_count = 0;
}

void comm_set_name(Comm *comm, const char *name)
{
    g_free(comm->name);
    comm->name = g_strchomp(g_strndup(name, MPI_MAX_OBJECT_NAME - 1));
}

void comm_describe(const Comm *comm, GString *text)
{
    if (comm->name && *comm->name)
        g_string_append(text, comm->name);
    else
        g_string_append_printf(text, "%scommunicator #%" G_GUINT64_FORMAT " of %d ranks",
                               comm_is_inter(comm) ? "inter" : "", comm->id, comm->local->size);
}

static const char *const assertion_keys[] = {
    "mpi_assert_no_any_tag",
    "mpi_assert_no_any_source",
    "mpi_assert_exact_length",
    "mpi_assert_allow_overtaking",
    "mpi_assert_strict_persistent_collective_ordering",
};

void comm_set_hints(Comm *comm, const Info *hints)
{
    for (size_t i = 0; i < G_N_ELEMENTS(assertion_keys); i++) {
        if (!info_get(hints, assertion_keys[i]))
            continue;
        if (!comm->hints)
            comm->hints = info_new();
        info_set(comm->hints, assertion_keys[i], info_get(hints, assertion_keys[i]));
    }
}

Info *comm_get_hints(const Comm *comm)
{
    Info *hints = info_new();
    for (size_t i = 0; i < G_N_ELEMENTS(assertion_keys); i++)
        info_set(hints, assertion_keys[i],
                 info_is_true(comm->hints, assertion_keys[i]) ? "true" : "false");
    info_set(hints, "mpi_memory_alloc_kinds", "mpi,system");
    return hints;
}
