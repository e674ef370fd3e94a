#include "sim/mpi/comm/threadcomm.h"

#include "sim/mpi/comm/comm_create.h"

typedef struct ThreadComm {
    int thread_count;
    Comm **members;
    GHashTable *members_by_thread; /* the member assigned to each started thread */
    GPtrArray *waiting_threads;    /* the threads blocked in the barrier */
} ThreadComm;

Comm *threadcomm_new(Call *call, Comm *parent, int thread_count)
{
    g_autofree Comm **members = g_new(Comm *, MIN(thread_count, MAX_ENDPOINTS));
    comm_create_endpoints(call, parent, thread_count, members);
    if (call_has_failed(call))
        return nullptr;

    Comm *shared_comm = comm_create_with_id(members[0], members[0]->id);
    comm_create_handle(call->mpi, shared_comm);
    for (int i = 0; i < thread_count; i++) {
        members[i]->errors.handle = shared_comm->errors.handle;
        members[i]->endpoint->handle_count++;
    }
    shared_comm->threadcomm = g_new(ThreadComm, 1);
    *shared_comm->threadcomm =
        (ThreadComm){ thread_count, g_steal_pointer(&members), g_hash_table_new(nullptr, nullptr),
                      g_ptr_array_new() };
    return shared_comm;
}

static void describe_barrier([[maybe_unused]] const Wait *wait, GString *text)
{
    g_string_append(text, "the other threads of the thread communicator");
}

static void wait_at_barrier(Thread *thread, ThreadComm *threadcomm)
{
    if ((int)threadcomm->waiting_threads->len + 1 < threadcomm->thread_count) {
        g_ptr_array_add(threadcomm->waiting_threads, thread);
        thread_block(thread, &(Wait){ TIME_THREAD_WAIT, describe_barrier }, NEVER);
        return;
    }
    for (guint i = 0; i < threadcomm->waiting_threads->len; i++)
        thread_wake(threadcomm->waiting_threads->pdata[i], thread->clock_ps);
    g_ptr_array_set_size(threadcomm->waiting_threads, 0);
}

void threadcomm_start(Call *call, Comm *shared_comm)
{
    ThreadComm *threadcomm = shared_comm->threadcomm;
    thread_sync(call->thread);
    const int started_count = (int)g_hash_table_size(threadcomm->members_by_thread);
    if (started_count == threadcomm->thread_count ||
        threadcomm_get_member(shared_comm, call->thread)) {
        call_fail(call, MPI_ERR_COMM,
                  "the thread communicator was already started by this thread or by all %d threads",
                  threadcomm->thread_count);
        return;
    }
    g_hash_table_insert(threadcomm->members_by_thread, call->thread,
                        threadcomm->members[started_count]);
    call->mpi->active_threadcomm_count++;
    wait_at_barrier(call->thread, threadcomm);
}

void threadcomm_finish(Call *call, Comm *shared_comm)
{
    Comm *member = threadcomm_get_member(shared_comm, call->thread);
    if (!member) {
        call_fail(call, MPI_ERR_COMM, "this thread has not started the thread communicator");
        return;
    }
    attributes_clear(call, &member->attributes, shared_comm->errors.handle);
    thread_sync(call->thread);
    g_hash_table_remove(shared_comm->threadcomm->members_by_thread, call->thread);
    wait_at_barrier(call->thread, shared_comm->threadcomm);
    call->mpi->active_threadcomm_count--;
}

Comm *threadcomm_get_member(const Comm *shared_comm, const Thread *thread)
{
    return g_hash_table_lookup(shared_comm->threadcomm->members_by_thread, thread);
}

void threadcomm_free(Call *call, Comm *shared_comm)
{
    ThreadComm *threadcomm = shared_comm->threadcomm;
    if (g_hash_table_size(threadcomm->members_by_thread) > 0) {
        call_fail(call, MPI_ERR_COMM, "some threads have not called MPIX_Threadcomm_finish");
        return;
    }
    for (int i = 0; i < threadcomm->thread_count; i++) {
        threadcomm->members[i]->endpoint->handle_count--;
        comm_unref(threadcomm->members[i]);
    }
    g_free(threadcomm->members);
    g_hash_table_unref(threadcomm->members_by_thread);
    g_ptr_array_unref(threadcomm->waiting_threads);
    g_free(threadcomm);
    call->error_target = nullptr;
    comm_free_handle(call->mpi, shared_comm);
}
