/* Dynamic processes: spawning, ports and published names. */
#include "sim/api/mpi/core/args.h"
#include "sim/api/mpi/core/args_objects.h"
#include "sim/api/mpi/core/entry.h"
#include "sim/mpi/dynamic/ports.h"
#include "sim/mpi/dynamic/spawn.h"

static Comm *check_comm_and_root(Call *call, MPI_Comm handle, int root, const MPI_Comm *newcomm)
{
    Comm *comm = check_intracomm(call, handle);
    if (comm)
        check_leader_rank(call, comm->local, root, "root", MPI_ERR_ROOT);
    CHECK_POINTER(call, newcomm);
    return call_has_failed(call) ? nullptr : comm;
}

/* The arguments that are significant only at the root. */
typedef struct {
    int count;
    const char *const *commands;
    char ***argvs;
    const int *maxprocs;
    const MPI_Info *infos;
} SpawnArguments;

static IntercommSetup *spawn_as_root(Call *call, Comm *comm, SpawnArguments args)
{
    if (args.count < 1)
        call_fail(call, MPI_ERR_COUNT, "count is %d", args.count);
    check_pointer(call, args.commands, "array_of_commands");
    check_pointer(call, args.maxprocs, "array_of_maxprocs");
    if (call_has_failed(call))
        return nullptr;

    g_autofree SpawnCommand *commands = g_new(SpawnCommand, args.count);
    for (int i = 0; i < args.count; i++) {
        commands[i] = (SpawnCommand){ args.commands[i], args.argvs ? args.argvs[i] : nullptr,
                                      args.maxprocs[i],
                                      args.infos ? check_hints(call, args.infos[i]) : nullptr };
        check_pointer(call, commands[i].command, "command");
        if (commands[i].process_count < 1)
            call_fail(call, MPI_ERR_ARG, "maxprocs is %d", commands[i].process_count);
    }
    return call_has_failed(call) ? nullptr : spawn_job(call, comm, commands, args.count);
}

static void spawn_processes(Call *call, SpawnArguments args, int root, MPI_Comm handle,
                            MPI_Comm *intercomm, int *errcodes)
{
    Comm *comm = check_comm_and_root(call, handle, root, intercomm);
    if (!comm)
        return;
    Comm *new_intercomm = intercomm_setup_broadcast(
        call, comm, root, comm->rank == root ? spawn_as_root(call, comm, args) : nullptr);
    *intercomm = comm_create_handle(call->mpi, new_intercomm);

    /* After a failure, only the root knows the length of `errcodes`. */
    int errcode_count = new_intercomm ? new_intercomm->remote->size : 0;
    for (int i = 0; call->error == MPI_ERR_SPAWN && comm->rank == root && i < args.count; i++)
        errcode_count += args.maxprocs[i];
    for (int i = 0; errcodes != MPI_ERRCODES_IGNORE && i < errcode_count; i++)
        errcodes[i] = call->error;
}

static void get_parent(Call *call, MPI_Comm *parent)
{
    CHECK_POINTER(call, parent);
    if (!call_has_failed(call))
        *parent = call->mpi->parent ? call->mpi->parent->errors.handle : MPI_COMM_NULL;
}

static void accept_or_connect(Call *call, bool is_accept, const char *port_name, MPI_Info info,
                              int root, MPI_Comm handle, MPI_Comm *newcomm)
{
    Comm *comm = check_comm_and_root(call, handle, root, newcomm);
    if (!comm)
        return;
    IntercommSetup *setup = nullptr;
    if (comm->rank == root) {
        CHECK_POINTER(call, port_name);
        check_hints(call, info);
        setup = call_has_failed(call) ? nullptr
                                      : port_connect_leaders(call, port_name, comm, is_accept);
    }
    *newcomm = comm_create_handle(call->mpi, intercomm_setup_broadcast(call, comm, root, setup));
}

static void open_port(Call *call, MPI_Info info, char *port_name)
{
    check_hints(call, info);
    CHECK_POINTER(call, port_name);
    if (!call_has_failed(call))
        g_strlcpy(port_name, port_open(call->mpi->shared), MPI_MAX_PORT_NAME);
}

static void close_port(Call *call, const char *port_name)
{
    CHECK_POINTER(call, port_name);
    if (!call_has_failed(call) && !port_close(call, port_name))
        call_fail(call, MPI_ERR_PORT, "the port '%s' is not open", port_name);
}

static bool check_service_args(Call *call, const char *service_name, MPI_Info info,
                               const char *port_name)
{
    CHECK_POINTER(call, service_name);
    check_hints(call, info);
    CHECK_POINTER(call, port_name);
    return !call_has_failed(call);
}

static void publish_name(Call *call, const char *service, MPI_Info info, const char *port)
{
    if (check_service_args(call, service, info, port) && !service_publish(call, service, port))
        call_fail(call, MPI_ERR_SERVICE, "service_name '%s' is already published", service);
}

static void unpublish_name(Call *call, const char *service, MPI_Info info, const char *port)
{
    if (check_service_args(call, service, info, port) && !service_unpublish(call, service, port))
        call_fail(call, MPI_ERR_SERVICE, "service_name '%s' is not published with port_name '%s'",
                  service, port);
}

static void lookup_name(Call *call, const char *service, MPI_Info info, char *port)
{
    const char *published_port =
        check_service_args(call, service, info, port) ? service_lookup(call, service) : nullptr;
    if (published_port)
        g_strlcpy(port, published_port, MPI_MAX_PORT_NAME);
    else if (!call_has_failed(call))
        call_fail(call, MPI_ERR_NAME, "service_name '%s' is not published", service);
}

ENTRY(MPI_Comm_spawn,
      (const char *command, char *argv[], int maxprocs, MPI_Info info, int root, MPI_Comm comm,
       MPI_Comm *intercomm, int array_of_errcodes[]),
      spawn_processes(call, (SpawnArguments){ 1, &command, &argv, &maxprocs, &info }, root, comm,
                      intercomm, array_of_errcodes))
ENTRY(MPI_Comm_spawn_multiple,
      (int count, char *array_of_commands[], char **array_of_argv[], const int array_of_maxprocs[],
       const MPI_Info array_of_info[], int root, MPI_Comm comm, MPI_Comm *intercomm,
       int array_of_errcodes[]),
      spawn_processes(call,
                      (SpawnArguments){ count, (const char *const *)array_of_commands,
                                        array_of_argv, array_of_maxprocs, array_of_info },
                      root, comm, intercomm, array_of_errcodes))
ENTRY(MPI_Comm_get_parent, (MPI_Comm * parent), get_parent(call, parent))
ENTRY(MPI_Comm_accept,
      (const char *port_name, MPI_Info info, int root, MPI_Comm comm, MPI_Comm *newcomm),
      accept_or_connect(call, true, port_name, info, root, comm, newcomm))
ENTRY(MPI_Comm_connect,
      (const char *port_name, MPI_Info info, int root, MPI_Comm comm, MPI_Comm *newcomm),
      accept_or_connect(call, false, port_name, info, root, comm, newcomm))
ENTRY(MPI_Open_port, (MPI_Info info, char *port_name), open_port(call, info, port_name))
ENTRY(MPI_Close_port, (const char *port_name), close_port(call, port_name))
ENTRY(MPI_Publish_name, (const char *service_name, MPI_Info info, const char *port_name),
      publish_name(call, service_name, info, port_name))
ENTRY(MPI_Unpublish_name, (const char *service_name, MPI_Info info, const char *port_name),
      unpublish_name(call, service_name, info, port_name))
ENTRY(MPI_Lookup_name, (const char *service_name, MPI_Info info, char *port_name),
      lookup_name(call, service_name, info, port_name))
