#include "sim/api/libc/io/file_locks.h"

#include <fcntl.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "sim/api/libc/io/descriptor_wait.h"
#include "sim/api/libc/io/descriptors.h"
#include "sim/api/libc/state.h"
#include "sim/api/threads/entry.h"
#include "sim/runtime/process_list.h"
#include "sim/threads/mutex.h"

/* A process's record locks on one file are held by an open file description of their own, so that
 * they conflict with other simulated processes but not with the process's other descriptors. */
typedef struct {
    ListLink link;
    dev_t device;
    ino_t inode;
    int fd;
} LockHolder;

typedef struct {
    int fd, operation;
    struct flock *range; /* nullptr for flock() */
    bool is_blocking;
    int result;
} LockCall;

static bool attempt_lock(void *data)
{
    LockCall *call = data;
    call->result = call->range ? fcntl(call->fd, call->operation, call->range)
                               : flock(call->fd, call->operation | LOCK_NB);
    return call->result == 0 || errno != EAGAIN;
}

/* Returns true if the kernel lists a lock whose line matches `pattern` for the descriptor `fd`. */
static bool holds_lock(int fd, const char *pattern)
{
    g_autofree char *path = g_strdup_printf("/proc/self/fdinfo/%d", fd), *text = nullptr;
    return g_file_get_contents(path, &text, nullptr, nullptr) &&
           g_regex_match_simple(pattern, text, G_REGEX_MULTILINE, 0);
}

static bool holds_range(int fd, const struct flock *range)
{
    const intmax_t start = range->l_start;
    g_autofree char *pattern =
        range->l_len == 0 ? g_strdup_printf("OFDLCK .* %jd EOF$", start)
                          : g_strdup_printf("OFDLCK .* %jd %jd$", start, start + range->l_len - 1);
    return holds_lock(fd, pattern);
}

static bool holds_conflicting_lock(int other_fd, const void *data)
{
    const LockCall *call = data;
    if (!descriptor_is_other_of_same_file(call->fd, other_fd))
        return false;
    if (!call->range)
        return holds_lock(other_fd, call->operation & LOCK_EX ? "FLOCK " : "FLOCK .* WRITE ");
    struct flock conflict = *call->range;
    return fcntl(call->fd, F_OFD_GETLK, &conflict) == 0 && conflict.l_type != F_UNLCK &&
           conflict.l_pid == -1 && holds_range(other_fd, &conflict);
}

static bool is_held_in_simulation(const void *call)
{
    return descriptor_find_registered(holds_conflicting_lock, call);
}

static int lock_file(LockCall call, const void *call_site)
{
    const bool is_release =
        call.range ? call.range->l_type != F_WRLCK : !(call.operation & LOCK_EX);
    if (!descriptor_wait((DescriptorWait){ call.range ? "fcntl" : "flock", call_site,
                                           call.is_blocking ? nullptr : &(struct timespec){ 0 },
                                           .attempt = attempt_lock, .data = &call,
                                           .has_simulated_peer = is_held_in_simulation }))
        return wrap_report_errno(EAGAIN);
    if (is_release)
        descriptor_notify_waiters();
    return call.result;
}

WRAP(int, flock, (int fd, int operation))
{
    return lock_file(
        (LockCall){ descriptor_register(fd), operation, .is_blocking = !(operation & LOCK_NB) },
        CALLER);
}

static LockHolder *find_lock_holder(const Process *process, int fd)
{
    const ProcessLibc *libc = process_find_libc(process);
    struct stat status;
    if (libc && libc->lock_holders.first && fstat(fd, &status) == 0)
        LIST_FOR_EACH (LockHolder, holder, &libc->lock_holders, link)
            if (holder->device == status.st_dev && holder->inode == status.st_ino)
                return holder;
    return nullptr;
}

/* Returns the descriptor that holds the process's record locks on the file of `fd`, or -1. */
static int get_holder_descriptor(int fd)
{
    const LockHolder *existing = find_lock_holder(thread_current->process, fd);
    struct stat status;
    if (existing || fstat(fd, &status) != 0)
        return existing ? existing->fd : -1;
    g_autofree char *path = g_strdup_printf("/proc/self/fd/%d", fd);
    const int reopened_fd = S_ISREG(status.st_mode) ? open(path, O_RDWR | O_CLOEXEC) : -1;
    const int holder_fd = reopened_fd >= 0 ? reopened_fd : fcntl(fd, F_DUPFD_CLOEXEC, 0);
    const LockHolder holder = { .device = status.st_dev, status.st_ino, holder_fd };
    if (descriptor_register(holder_fd) >= 0)
        list_append(&libc_get_process_state()->lock_holders, g_memdup2(&holder, sizeof holder));
    return holder_fd;
}

bool file_locks_are_held(int fd)
{
    return find_lock_holder(thread_current->process, fd);
}

void file_locks_release(int fd)
{
    g_autofree LockHolder *holder = find_lock_holder(thread_current->process, fd);
    if (!holder)
        return;
    list_remove(&libc_get_process_state()->lock_holders, &holder->link);
    fcntl(holder->fd, F_OFD_SETLK, &(struct flock){ .l_type = F_UNLCK });
    descriptor_unregister(holder->fd);
    close(holder->fd);
}

/* Returns the pid of another simulated process that holds the lock `range` on the file of `fd`, or
 * -1. The kernel reports no pid for the lock of an open file description. */
static pid_t find_lock_owner(int fd, const struct flock *range)
{
    FOR_EACH_PROCESS (process, thread_current->process->simulation) {
        const LockHolder *holder = find_lock_holder(process, fd);
        if (holder && process != thread_current->process && holds_range(holder->fd, range))
            return process_get_pid(process);
    }
    return -1;
}

static int lock_records(int fd, int command, struct flock *range, const void *call_site)
{
    const int access_mode = fcntl(fd, F_GETFL) & O_ACCMODE;
    if (command != F_GETLK && ((range->l_type == F_RDLCK && access_mode == O_WRONLY) ||
                               (range->l_type == F_WRLCK && access_mode == O_RDONLY)))
        return wrap_report_errno(EBADF);
    struct flock request = *range;
    request.l_pid = 0;
    if (request.l_whence == SEEK_CUR) {
        request.l_whence = SEEK_SET;
        request.l_start += lseek(fd, 0, SEEK_CUR);
    }
    const int holder_fd = get_holder_descriptor(fd);
    const LockCall call = { holder_fd, command == F_GETLK ? F_OFD_GETLK : F_OFD_SETLK, &request,
                            .is_blocking = command == F_SETLKW };
    if (holder_fd < 0 || lock_file(call, call_site) != 0)
        return -1;
    if (request.l_pid == -1)
        request.l_pid = find_lock_owner(fd, &request);
    if (command == F_GETLK && request.l_type == F_UNLCK)
        range->l_type = F_UNLCK;
    else if (command == F_GETLK)
        *range = request;
    return 0;
}

WRAP(int, fcntl, (int fd, int command, void *argument))
{
    fd = descriptor_get_host_fd(fd);
    switch (command) {
    case F_GETLK:
    case F_SETLK:
    case F_SETLKW:
        return lock_records(fd, command, argument, CALLER);
    case F_OFD_SETLK:
    case F_OFD_SETLKW:
        return lock_file((LockCall){ descriptor_register(fd), F_OFD_SETLK, argument,
                                     .is_blocking = command == F_OFD_SETLKW },
                         CALLER);
    case F_DUPFD:
    case F_DUPFD_CLOEXEC:
        return descriptor_register_copy(fd, fcntl(fd, command, argument));
    default:
        return fcntl(fd, command, argument);
    }
}
WRAP_ALIAS(fcntl64, fcntl);

WRAP(int, lockf, (int fd, int command, off_t bytes))
{
    static const int commands[] = {
        [F_ULOCK] = F_SETLK, [F_LOCK] = F_SETLKW, [F_TLOCK] = F_SETLK, [F_TEST] = F_GETLK
    };
    struct flock range = { .l_type = command == F_ULOCK ? F_UNLCK : F_WRLCK,
                           .l_whence = SEEK_CUR,
                           .l_len = bytes };
    if ((unsigned)command >= G_N_ELEMENTS(commands))
        return wrap_report_errno(EINVAL);
    if (lock_records(fd, commands[command], &range, CALLER) != 0)
        return -1;
    return wrap_report_errno(command == F_TEST && range.l_type != F_UNLCK ? EACCES : 0);
}
WRAP_ALIAS(lockf64, lockf);

static Mutex *get_stream_mutex(FILE *stream)
{
    return libc_find_or_insert_zeroed(&libc_get_process_state()->stream_locks, stream,
                                      sizeof(Mutex));
}

THREAD_CALL(flockfile, (FILE * stream),
            mutex_lock(get_stream_mutex(stream), MUTEX_RECURSIVE, thread, NEVER))
THREAD_CALL(ftrylockfile, (FILE * stream),
            mutex_try_lock(get_stream_mutex(stream), MUTEX_RECURSIVE, thread))
THREAD_CALL(funlockfile, (FILE * stream),
            mutex_unlock(get_stream_mutex(stream), MUTEX_RECURSIVE, thread))
