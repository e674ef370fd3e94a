#include "sim/mpi/dynamic/ports.h"

#include "sim/mpi/core/progress.h"

/* A leader that is blocked on a port. */
typedef struct {
    Wait wait;
    ListLink link;
    const char *port_name;
    Thread *thread;
    Endpoint *endpoint, *peer;
    bool woken;
} PortWaiter;

typedef struct {
    List waiters[2]; /* connecting, accepting */
} Port;

static GHashTable *get_or_create_table(GHashTable **table)
{
    if (!*table)
        *table = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    return *table;
}

const char *port_open(MpiShared *shared)
{
    char *name = g_strdup_printf("epsim-port-%" G_GUINT64_FORMAT, mpi_allocate_id(shared));
    g_hash_table_insert(get_or_create_table(&shared->ports), name, g_new0(Port, 1));
    return name;
}

static void wait_for_lookup(Thread *thread)
{
    thread_advance_clock(thread, TIME_NETWORK,
                         thread->clock_ps + thread->process->slot.node->params->mpi.lookup_time_ps);
    thread_sync(thread);
}

static void wake_waiter(List *waiters, PortWaiter *waiter, Endpoint *peer, Picoseconds time_ps)
{
    list_remove(waiters, &waiter->link);
    waiter->peer = peer;
    waiter->woken = true;
    thread_wake(waiter->thread, time_ps);
}

bool port_close(Call *call, const char *name)
{
    thread_sync(call->thread);
    Port *port = g_hash_table_lookup(get_or_create_table(&call->mpi->shared->ports), name);
    for (int side = 0; port && side < 2; side++)
        LIST_FOR_EACH (PortWaiter, waiter, &port->waiters[side], link)
            wake_waiter(&port->waiters[side], waiter, nullptr, call->thread->clock_ps);
    return g_hash_table_remove(call->mpi->shared->ports, name);
}

static void describe_waiter(const Wait *wait, GString *text)
{
    g_string_append_printf(text, "a peer on port %s", ((const PortWaiter *)wait)->port_name);
}

static Endpoint *wait_for_peer(Call *call, Port *port, PortWaiter *self, bool accepting)
{
    PortWaiter *peer_waiter = LIST_FIRST_ITEM(&port->waiters[!accepting], PortWaiter, link);
    if (peer_waiter) {
        wake_waiter(&port->waiters[!accepting], peer_waiter, self->endpoint,
                    call->thread->clock_ps);
        return peer_waiter->endpoint;
    }
    list_append(&port->waiters[accepting], &self->link);
    while (!self->woken)
        progress_block_thread(call->thread, self->endpoint, &self->wait);
    return self->peer;
}

IntercommSetup *port_connect_leaders(Call *call, const char *name, Comm *local_comm, bool accepting)
{
    wait_for_lookup(call->thread);
    Port *port = g_hash_table_lookup(get_or_create_table(&call->mpi->shared->ports), name);
    PortWaiter self = { .wait = { TIME_NETWORK, describe_waiter },
                        .port_name = name,
                        .thread = call->thread,
                        .endpoint = local_comm->endpoint };
    Endpoint *peer = port ? wait_for_peer(call, port, &self, accepting) : nullptr;
    if (!peer) {
        call_fail(call, MPI_ERR_PORT, "the port '%s' is not open", name);
        return nullptr;
    }
    return intercomm_setup_negotiate(call, local_comm->local, local_comm->endpoint, peer, 0, name);
}

const char *service_lookup(Call *call, const char *service_name)
{
    wait_for_lookup(call->thread);
    return g_hash_table_lookup(get_or_create_table(&call->mpi->shared->services), service_name);
}

bool service_publish(Call *call, const char *service_name, const char *port_name)
{
    return !service_lookup(call, service_name) &&
           g_hash_table_insert(call->mpi->shared->services, g_strdup(service_name),
                               g_strdup(port_name));
}

bool service_unpublish(Call *call, const char *service_name, const char *port_name)
{
    return g_strcmp0(service_lookup(call, service_name), port_name) == 0 &&
           g_hash_table_remove(call->mpi->shared->services, service_name);
}
