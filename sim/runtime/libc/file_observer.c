#include "sim/runtime/libc/file_observer.h"

#include <errno.h>
#include <fcntl.h>
#include <glib.h>
#include <limits.h>
#include <linux/audit.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <poll.h>
#include <signal.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/ioctl.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <unistd.h>

#include "sim/runtime/libc/input_files.h"

static constexpr int NONE = -1;
static constexpr int CREATES = O_WRONLY | O_CREAT | O_EXCL;
static constexpr int REPLACES = O_WRONLY | O_CREAT | O_TRUNC;

/* A path argument of a system call. The indices are those of the call's arguments. */
typedef struct {
    int number, directory_index, path_index;
    int flags, flags_index; /* `flags` applies if `flags_index` is NONE */
} PathArgument;

// clang-format off
#define AT(name, index, flags) { SYS_##name, index, (index) + 1, flags, NONE }
#define PLAIN(name, index, flags) { SYS_##name, NONE, index, flags, NONE }
static const PathArgument path_arguments[] = {
    { SYS_openat, 0, 1, 0, 2 }, { SYS_openat2, 0, 1, 0, 2 },
    PLAIN(execve, 0, O_RDONLY), AT(execveat, 0, O_RDONLY),
    AT(mkdirat, 0, CREATES), AT(mknodat, 0, CREATES), AT(symlinkat, 1, CREATES),
    AT(linkat, 0, O_WRONLY), AT(linkat, 2, CREATES),
    AT(renameat, 0, O_WRONLY), AT(renameat, 2, REPLACES),
    AT(renameat2, 0, O_WRONLY), AT(renameat2, 2, REPLACES),
    AT(unlinkat, 0, O_WRONLY), PLAIN(truncate, 0, O_WRONLY), AT(utimensat, 0, O_WRONLY),
    AT(fchmodat, 0, O_WRONLY), AT(fchownat, 0, O_WRONLY),
    AT(newfstatat, 0, O_PATH), AT(statx, 0, O_PATH), AT(readlinkat, 0, O_PATH),
    AT(faccessat, 0, O_PATH), AT(faccessat2, 0, O_PATH),
    PLAIN(chdir, 0, O_PATH), PLAIN(statfs, 0, O_PATH),
#ifdef __x86_64__
    { SYS_open, NONE, 0, 0, 1 }, PLAIN(creat, 0, REPLACES),
    PLAIN(mkdir, 0, CREATES), PLAIN(mknod, 0, CREATES), PLAIN(symlink, 1, CREATES),
    PLAIN(link, 0, O_WRONLY), PLAIN(link, 1, CREATES),
    PLAIN(rename, 0, O_WRONLY), PLAIN(rename, 1, REPLACES),
    PLAIN(unlink, 0, O_WRONLY), PLAIN(rmdir, 0, O_WRONLY),
    PLAIN(chmod, 0, O_WRONLY), PLAIN(chown, 0, O_WRONLY), PLAIN(lchown, 0, O_WRONLY),
    PLAIN(stat, 0, O_PATH), PLAIN(lstat, 0, O_PATH), PLAIN(access, 0, O_PATH),
    PLAIN(readlink, 0, O_PATH),
#endif
};
// clang-format on

#ifdef __x86_64__
static constexpr uint32_t HOST_ARCHITECTURE = AUDIT_ARCH_X86_64;
#else
static constexpr uint32_t HOST_ARCHITECTURE = AUDIT_ARCH_AARCH64;
#endif

/* Held from the receipt of a notification until its answer. */
static GMutex mutex;
static GHashTable *policies; /* by the descriptor of a filter's listener */
static int epoll_fd;

/* Returns the listener's descriptor for a new filter on the calling thread, or -1. */
static int install_filter(bool includes_metadata)
{
    struct sock_filter code[2 * G_N_ELEMENTS(path_arguments) + 2] = { BPF_STMT(
        BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)) };
    unsigned short length = 1;
    for (size_t i = 0; i < G_N_ELEMENTS(path_arguments); i++) {
        if (path_arguments[i].flags == O_PATH && !includes_metadata)
            continue;
        code[length++] =
            (struct sock_filter)BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, path_arguments[i].number, 0, 1);
        code[length++] = (struct sock_filter)BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_USER_NOTIF);
    }
    code[length++] = (struct sock_filter)BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW);
    prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0);
    /* TSYNC_ESRCH has no effect here, but is rejected by the kernels that cannot resume a call. */
    return (int)syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER,
                        SECCOMP_FILTER_FLAG_NEW_LISTENER | SECCOMP_FILTER_FLAG_SPEC_ALLOW |
                            SECCOMP_FILTER_FLAG_TSYNC_ESRCH,
                        &(struct sock_fprog){ length, code });
}

/* Returns true if any of the bytes at `address` in the caller of `request` could be read. */
static bool read_memory(const struct seccomp_notif *request, uint64_t address, void *buffer,
                        size_t size_bytes)
{
    if (process_vm_readv((pid_t)request->pid, &(struct iovec){ buffer, size_bytes }, 1,
                         &(struct iovec){ (void *)address, size_bytes }, 1, 0) > 0)
        return true;
    if (errno != EFAULT && errno != ESRCH)
        input_files_record_unobserved("process_vm_readv", errno);
    return false;
}

static char *read_directory(const struct seccomp_notif *request, const PathArgument *argument)
{
    const int fd = argument->directory_index == NONE
                       ? AT_FDCWD
                       : (int)request->data.args[argument->directory_index];
    g_autofree char *link = fd == AT_FDCWD ? g_strdup_printf("/proc/%u/cwd", request->pid)
                                           : g_strdup_printf("/proc/%u/fd/%d", request->pid, fd);
    return g_file_read_link(link, nullptr);
}

static int examine_argument(const struct seccomp_notif *request, const PathArgument *argument,
                            const ObservationPolicy *policy)
{
    char path[PATH_MAX] = "";
    uint64_t flags = argument->flags_index == NONE ? (uint64_t)argument->flags
                                                   : request->data.args[argument->flags_index];
    if (!read_memory(request, request->data.args[argument->path_index], path, sizeof path - 1) ||
        (argument->number == SYS_openat2 && !read_memory(request, flags, &flags, sizeof flags)))
        return 0;
    g_autofree char *directory =
        *path && *path != '/' ? read_directory(request, argument) : nullptr;
    if (!g_path_is_absolute(directory ?: path))
        return 0;
    const ObservedAccess access = { directory, path, (int)flags };
    const int error_number = policy->check_access ? policy->check_access(&access, policy->data) : 0;
    g_autofree char *absolute_path = g_build_filename(directory ?: "", path, nullptr);
    if (!(flags & O_PATH))
        input_files_record_subprocess(absolute_path, access.flags);
    return error_number;
}

/* `policy` is nullptr to let the call proceed unexamined. */
static void answer_notification(int listener_fd, const ObservationPolicy *policy)
{
    struct seccomp_notif request = { 0 };
    if (ioctl(listener_fd, SECCOMP_IOCTL_NOTIF_RECV, &request) != 0)
        return; /* a signal has interrupted the call */
    if (policy && request.data.arch != HOST_ARCHITECTURE) {
        input_files_record_unobserved("a 32-bit process", ENOTSUP);
        policy = nullptr;
    }
    int error_number = 0;
    for (size_t i = 0; policy && !error_number && i < G_N_ELEMENTS(path_arguments); i++)
        if (path_arguments[i].number == request.data.nr)
            error_number = examine_argument(&request, &path_arguments[i], policy);
    ioctl(listener_fd, SECCOMP_IOCTL_NOTIF_SEND,
          &(struct seccomp_notif_resp){ .id = request.id,
                                        .error = -error_number,
                                        .flags =
                                            error_number ? 0 : SECCOMP_USER_NOTIF_FLAG_CONTINUE });
}

/* A listener hangs up once all processes with its filter have ended. */
static void handle_event(struct epoll_event event, bool is_detached)
{
    void *key = GINT_TO_POINTER(event.data.fd);
    if (event.events & EPOLLIN) {
        answer_notification(event.data.fd,
                            is_detached ? nullptr : g_hash_table_lookup(policies, key));
    } else if (event.events & EPOLLHUP) {
        epoll_ctl(epoll_fd, EPOLL_CTL_DEL, event.data.fd, nullptr);
        g_hash_table_remove(policies, key);
        close(event.data.fd);
    }
}

[[noreturn]] static void *run_observer([[maybe_unused]] void *data)
{
    for (struct epoll_event event;;)
        if (epoll_wait(epoll_fd, &event, 1, -1) == 1) {
            g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&mutex);
            handle_event(event, false);
        }
}

static void start_observer(void)
{
    policies = g_hash_table_new_full(nullptr, nullptr, nullptr, g_free);
    epoll_fd = epoll_create1(EPOLL_CLOEXEC);
    sigset_t all_signals, old_signals;
    sigfillset(&all_signals);
    pthread_sigmask(SIG_SETMASK, &all_signals, &old_signals);
    g_thread_unref(g_thread_new("file observer", run_observer, nullptr));
    pthread_sigmask(SIG_SETMASK, &old_signals, nullptr);
}

typedef struct {
    void (*start)(void *data);
    void *data;
    ObservationPolicy policy;
    bool is_observed;
} ObservedCall;

/* A filter cannot be removed, so it is installed in a thread that ends after the call. */
static void *run_filtered_call(void *data)
{
    ObservedCall *call = data;
    const int fd = install_filter(call->policy.includes_metadata);
    call->is_observed = fd >= 0;
    if (call->is_observed) {
        g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&mutex);
        g_hash_table_insert(policies, GINT_TO_POINTER(fd),
                            g_memdup2(&call->policy, sizeof call->policy));
        epoll_ctl(epoll_fd, EPOLL_CTL_ADD, fd, &(struct epoll_event){ EPOLLIN, { .fd = fd } });
    } else {
        input_files_record_unobserved("seccomp", errno);
    }
    call->start(call->data);
    return nullptr;
}

bool file_observer_call(void (*start)(void *data), void *data, ObservationPolicy policy)
{
    if (!policies)
        start_observer();
    ObservedCall call = { start, data, policy, false };
    g_thread_join(g_thread_new("subprocess", run_filtered_call, &call));
    return call.is_observed;
}

/* Returns the highest descriptor of a listener that has not hung up, or -1. */
static int find_last_live_listener(void)
{
    int last_fd = -1;
    g_autoptr(GList) keys = g_hash_table_get_keys(policies);
    for (const GList *key = keys; key; key = key->next) {
        struct pollfd listener = { GPOINTER_TO_INT(key->data), 0, 0 };
        if (poll(&listener, 1, 0) == 1 && (listener.revents & POLLHUP))
            handle_event((struct epoll_event){ EPOLLHUP, { .fd = listener.fd } }, true);
        else
            last_fd = MAX(last_fd, listener.fd);
    }
    return last_fd;
}

/* Without a listener, the filtered calls of a background process would fail with ENOSYS. */
void file_observer_detach(void)
{
    if (!policies)
        return;
    g_mutex_lock(&mutex); /* stops the observer's thread for good */
    const int last_fd = find_last_live_listener();
    if (last_fd < 0 || fork() != 0)
        return;
    setsid(); /* leaves the process group that a terminal or a sweep signals */
    closefrom(MAX(last_fd, epoll_fd) + 1);
    for (int fd = 0; fd < MAX(last_fd, epoll_fd); fd++)
        if (fd != epoll_fd && !g_hash_table_contains(policies, GINT_TO_POINTER(fd)))
            close(fd);
    for (struct epoll_event event; g_hash_table_size(policies) > 0;)
        if (epoll_wait(epoll_fd, &event, 1, -1) == 1)
            handle_event(event, true);
    _exit(0);
}
