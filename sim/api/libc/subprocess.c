/* system(), popen() and posix_spawn(). Their child processes are real, and inherit the standard
 * streams of the simulated process. */
#include <fcntl.h>
#include <spawn.h>
#include <stdlib.h>
#include <unistd.h>

#include "sim/api/libc/paths/node_scratch.h"
#include "sim/api/wrap.h"
#include "sim/base/diag.h"
#include "sim/runtime/libc/file_observer.h"
#include "sim/runtime/libc/streams.h"

typedef struct {
    const char *name;
    const void *call_site;
    /* Makes the call. It runs in another host thread, so it must not use the simulator. */
    void (*start)(void *call);
    bool is_synchronous;
    const char *command, *mode;
    typeof(&posix_spawn) spawn;
    pid_t *pid;
    const posix_spawn_file_actions_t *actions;
    const posix_spawnattr_t *attributes;
    char *const *argv, *const *environment;

    int status, error_number;
    FILE *stream;
} SubprocessCall;

/* Installs the redirections of `process` on the host's descriptors, and stores copies of the
 * replaced ones, or -1, in `saved_fds`. */
static void redirect_descriptors(Process *process, int saved_fds[3])
{
    for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++) {
        const int host_fd = streams_get_host_descriptor(process, fd);
        saved_fds[fd] = host_fd == fd ? -1 : fcntl(fd, F_DUPFD_CLOEXEC, 0);
        if (saved_fds[fd] >= 0)
            dup2(host_fd < 0 ? streams_get_empty_pipe() : host_fd, fd);
    }
}

static void restore_descriptors(const int saved_fds[3])
{
    for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
        if (saved_fds[fd] >= 0) {
            dup2(saved_fds[fd], fd);
            close(saved_fds[fd]);
        }
}

static int check_file_access(const ObservedAccess *access, const void *node_name)
{
    PathUse use = host_path_get_open_use(access->flags);
    g_autofree char *path = host_path_canonicalize(access->directory, access->path, &use);
    return node_scratch_admit_subprocess(node_name, path, use, access->flags);
}

/* Returns false if the subprocess could not be kept to its node's /tmp and /dev/shm. */
static bool start_on_node(SubprocessCall *call, const char *node_name)
{
    const ObservationPolicy policy = { check_file_access, node_name,
                                       node_scratch_has_foreign_entries(node_name) };
    if (call->is_synchronous)
        node_scratch_begin_exchanges(node_name);
    const bool is_observed = file_observer_call(call->start, call, policy);
    node_scratch_end_exchanges();
    return is_observed;
}

static void run_call(SubprocessCall *call)
{
    Thread *thread = thread_enter(call->name, call->call_site);
    const Simulation *simulation = thread->process->simulation;
    thread_sync(thread);
    streams_flush_due_output();
    process_restore_libc_context(thread->process);
    int saved_fds[3];
    bool sees_node_files = true;
    redirect_descriptors(thread->process, saved_fds);
    if (simulation->machine->node_count > 1)
        sees_node_files = start_on_node(call, thread->process->slot.node->name);
    else if (simulation->config->json_path)
        file_observer_call(call->start, call, (ObservationPolicy){ 0 });
    else
        call->start(call);
    restore_descriptors(saved_fds);
    if (!sees_node_files)
        diag_warn_once("the subprocess of %s sees the host's /tmp and /dev/shm, not its node's, "
                       "because a seccomp filter with a listener cannot be installed",
                       call->name);
    thread_leave(thread);
    errno = call->error_number ?: errno;
}

static void start_system(void *data)
{
    SubprocessCall *call = data;
    call->status = system(call->command); // NOLINT(bugprone-command-processor)
    call->error_number = call->status == -1 ? errno : 0;
}

WRAP(int, system, (const char *command))
{
    SubprocessCall call = { "system", CALLER, start_system, true, .command = command };
    run_call(&call);
    return call.status;
}

static void start_popen(void *data)
{
    SubprocessCall *call = data;
    call->stream = popen(call->command, call->mode); // NOLINT(bugprone-command-processor)
    call->error_number = call->stream ? 0 : errno;
}

WRAP(FILE *, popen, (const char *command, const char *mode))
{
    SubprocessCall call = { "popen", CALLER, start_popen, .command = command, .mode = mode };
    run_call(&call);
    return call.stream;
}

static void start_spawn(void *data)
{
    SubprocessCall *call = data;
    call->status = call->spawn(call->pid, call->command, call->actions, call->attributes,
                               call->argv, call->environment);
}

#define WRAP_SPAWN(name)                                                                        \
    WRAP(int, name,                                                                             \
         (pid_t * pid, const char *program, const posix_spawn_file_actions_t *actions,          \
          const posix_spawnattr_t *attributes, char *const *argv, char *const *environment))    \
    {                                                                                           \
        SubprocessCall call = { #name,   CALLER,     start_spawn, false,                        \
                                program, nullptr,    name,        pid,                          \
                                actions, attributes, argv,        .environment = environment }; \
        run_call(&call);                                                                        \
        return call.status;                                                                     \
    }

WRAP_SPAWN(posix_spawn)
WRAP_SPAWN(posix_spawnp)
