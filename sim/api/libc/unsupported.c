/* Unsupported functions, which would act on the simulator's own process or on the host. */
#include "sim/api/wrap.h"
#include "sim/runtime/failure/crash.h"

/* Defines a wrapper that aborts the run and reports `name` and `reason`. */
#define WRAP_UNSUPPORTED(name, reason)            \
    WRAP(void, name, (void))                      \
    {                                             \
        crash_reject_call(#name, CALLER, reason); \
    }

static const char single_process_reason[] =
    "all ranks share one host process; system(), popen() and MPI_Comm_spawn work";
WRAP_UNSUPPORTED(fork, single_process_reason)
WRAP_UNSUPPORTED(_Fork, single_process_reason)
WRAP_UNSUPPORTED(vfork, single_process_reason)
WRAP_UNSUPPORTED(forkpty, single_process_reason)
WRAP_UNSUPPORTED(daemon, single_process_reason)
WRAP_UNSUPPORTED(clone, single_process_reason)
WRAP_UNSUPPORTED(execl, single_process_reason)
WRAP_UNSUPPORTED(execle, single_process_reason)
WRAP_UNSUPPORTED(execlp, single_process_reason)
WRAP_UNSUPPORTED(execv, single_process_reason)
WRAP_UNSUPPORTED(execve, single_process_reason)
WRAP_UNSUPPORTED(execvp, single_process_reason)
WRAP_UNSUPPORTED(execvpe, single_process_reason)
WRAP_UNSUPPORTED(execveat, single_process_reason)
WRAP_UNSUPPORTED(fexecve, single_process_reason)

static const char no_signals_reason[] = "signals are not delivered to simulated threads";
WRAP_UNSUPPORTED(timer_create, no_signals_reason)
WRAP_UNSUPPORTED(ualarm, no_signals_reason)
WRAP_UNSUPPORTED(killpg, no_signals_reason)
WRAP_UNSUPPORTED(pthread_sigqueue, no_signals_reason)
WRAP_UNSUPPORTED(sigqueue, no_signals_reason)
WRAP_UNSUPPORTED(tgkill, no_signals_reason)
WRAP_UNSUPPORTED(signalfd, no_signals_reason)
WRAP_UNSUPPORTED(sigsuspend, no_signals_reason)
WRAP_UNSUPPORTED(sigwait, no_signals_reason)
WRAP_UNSUPPORTED(sigwaitinfo, no_signals_reason)
WRAP_UNSUPPORTED(sigtimedwait, no_signals_reason)

static const char descriptor_table_reason[] = "all ranks share one descriptor table; close() works";
WRAP_UNSUPPORTED(closefrom, descriptor_table_reason)
WRAP_UNSUPPORTED(close_range, descriptor_table_reason)
WRAP_UNSUPPORTED(fcloseall, descriptor_table_reason)

static const char host_ipc_reason[] =
    "message queues and System V semaphores would be shared by all nodes, and block all ranks; "
    "pipes, sockets, sem_open() and shm_open() work";
WRAP_UNSUPPORTED(mq_open, host_ipc_reason)
WRAP_UNSUPPORTED(__mq_open_2, host_ipc_reason)
WRAP_UNSUPPORTED(msgget, host_ipc_reason)
WRAP_UNSUPPORTED(semget, host_ipc_reason)

static const char byte_oriented_reason[] =
    "the standard streams are byte-oriented; printf() can print %ls";
WRAP_UNSUPPORTED(wprintf, byte_oriented_reason)
WRAP_UNSUPPORTED(__wprintf_chk, byte_oriented_reason)
WRAP_UNSUPPORTED(vwprintf, byte_oriented_reason)
WRAP_UNSUPPORTED(__vwprintf_chk, byte_oriented_reason)
WRAP_UNSUPPORTED(putwchar_unlocked, byte_oriented_reason)
WRAP_UNSUPPORTED(getwchar_unlocked, byte_oriented_reason)
WRAP_UNSUPPORTED(putwchar, byte_oriented_reason)
WRAP_UNSUPPORTED(getwchar, byte_oriented_reason)

/* Even when epsim runs as root, a program may not change the host's clock or name. */
#define WRAP_FORBIDDEN(name)             \
    WRAP(int, name, (void))              \
    {                                    \
        return wrap_report_errno(EPERM); \
    }

WRAP_FORBIDDEN(clock_settime)
WRAP_FORBIDDEN(settimeofday)
WRAP_FORBIDDEN(adjtime)
WRAP_FORBIDDEN(adjtimex)
WRAP_FORBIDDEN(ntp_adjtime)
WRAP_FORBIDDEN(clock_adjtime)
WRAP_FORBIDDEN(sethostname)
WRAP_FORBIDDEN(setdomainname)
