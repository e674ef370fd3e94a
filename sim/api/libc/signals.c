#include "sim/api/libc/signals.h"

#include <errno.h>
#include <sys/time.h>

#include "sim/api/libc/state.h"
#include "sim/api/wrap.h"
#include "sim/base/diag.h"
#include "sim/runtime/failure/crash.h"
#include "sim/runtime/failure/deadlock.h"
#include "sim/runtime/job.h"
#include "sim/threads/pthread.h"

typedef struct ProcessSignals {
    Process *process;
    Event alarm;
    Picoseconds alarm_time_ps; /* 0 if no alarm is set */
    GHashTable *actions;       /* by signal number */
} ProcessSignals;

static void cancel_alarm(void *data)
{
    ProcessSignals *signals = data;
    if (signals->alarm_time_ps)
        engine_cancel_event(&signals->alarm);
    signals->alarm_time_ps = 0;
}

static struct sigaction *get_signal_action(ProcessSignals *signals, int signal_number)
{
    return libc_find_or_insert_zeroed(&signals->actions, GINT_TO_POINTER(signal_number),
                                      sizeof(struct sigaction));
}

/* An alarm acts only as a watchdog: its handler cannot run, since threads cannot be interrupted. */
static void handle_alarm(Event *event)
{
    ProcessSignals *signals = CONTAINER_OF(event, ProcessSignals, alarm);
    const sighandler_t handler = get_signal_action(signals, SIGALRM)->sa_handler;
    signals->alarm_time_ps = 0;
    if (handler == SIG_IGN || signals->process->ended)
        return;

    Simulation *simulation = signals->process->simulation;
    g_autofree char *name = process_format_name(signals->process);
    g_autoptr(GString) thread_report = g_string_new(nullptr);
    process_flush_all_output(simulation);
    deadlock_list_threads(simulation, thread_report);
    diag_print("the alarm of %s expired at %.9f s of simulated time%s\n%s", name,
               ps_to_seconds(engine_get_time()),
               handler ? ", and its handler cannot be simulated" : "",
               g_strchomp(thread_report->str));
    simulation_abort(simulation, handler ? RUN_FAILED : RUN_CRASH,
                     handler ? EXIT_BAD_INPUT : EXIT_SIGNAL_BASE + SIGALRM);
}

static ProcessSignals *get_process_signals(void)
{
    ProcessLibc *libc = libc_get_process_state();
    if (!libc->signals) {
        libc->signals = g_new(ProcessSignals, 1);
        *libc->signals = (ProcessSignals){ thread_current->process, .alarm.fire = handle_alarm };
        process_add_exit_handler(thread_current->process,
                                 (ExitHandler){ .function = cancel_alarm, .data = libc->signals });
    }
    return libc->signals;
}

static uint64_t get_signal_bit(int signal_number)
{
    return UINT64_C(1) << (signal_number - 1);
}

WRAP(int, sigaction,
     (int signal_number, const struct sigaction *action, struct sigaction *previous))
{
    if (signal_number < 1 || signal_number >= NSIG ||
        (action && (signal_number == SIGKILL || signal_number == SIGSTOP)))
        return wrap_report_errno(EINVAL);
    struct sigaction *installed = get_signal_action(get_process_signals(), signal_number),
                     old_action = *installed;
    if (action)
        *installed = *action;
    if (action && signal_number == SIGPIPE && action->sa_handler != SIG_DFL)
        signal(SIGPIPE, SIG_IGN);
    if (previous)
        *previous = old_action;
    return 0;
}

WRAP(sighandler_t, signal, (int signal_number, sighandler_t handler))
{
    struct sigaction action = { .sa_handler = handler };
    return __wrap_sigaction(signal_number, &action, &action) == 0 ? action.sa_handler : SIG_ERR;
}
WRAP_ALIAS(bsd_signal, signal);
WRAP_ALIAS(ssignal, signal);

/* signal() under a strict -std option. The handler is reset when it runs. */
WRAP(sighandler_t, __sysv_signal, (int signal_number, sighandler_t handler))
{
    struct sigaction action = { .sa_handler = handler, .sa_flags = SA_RESETHAND | SA_NODEFER };
    return __wrap_sigaction(signal_number, &action, &action) == 0 ? action.sa_handler : SIG_ERR;
}
WRAP_ALIAS(sysv_signal, __sysv_signal);

/* The program's handlers never run for a fault, so the alternate stack is ignored. */
WRAP(int, sigaltstack, ([[maybe_unused]] const stack_t *stack, stack_t *previous))
{
    if (previous)
        *previous = (stack_t){ .ss_flags = SS_DISABLE };
    return 0;
}

WRAP(int, raise, (int signal_number))
{
    struct sigaction action;
    if (signal_number == 0 || __wrap_sigaction(signal_number, nullptr, &action) != 0)
        return signal_number == 0 ? 0 : -1;
    Pthread *self = thread_get_pthread(thread_current);
    self->pending_signals |= self->blocked_signals & get_signal_bit(signal_number);
    if (self->blocked_signals & get_signal_bit(signal_number))
        return 0;
    if (action.sa_flags & SA_RESETHAND)
        __wrap_signal(signal_number, SIG_DFL);

    const bool is_ignored_by_default = signal_number == SIGCHLD || signal_number == SIGCONT ||
                                       signal_number == SIGURG || signal_number == SIGWINCH;
    if (action.sa_handler == SIG_DFL && !is_ignored_by_default)
        crash_report_signal(signal_number);
    if (action.sa_handler == SIG_DFL || action.sa_handler == SIG_IGN)
        return 0;
    if (action.sa_flags & SA_SIGINFO)
        action.sa_sigaction(signal_number, &(siginfo_t){ .si_signo = signal_number },
                            &(ucontext_t){ 0 });
    else
        action.sa_handler(signal_number);
    return 0;
}
WRAP_ALIAS(gsignal, raise);

int signals_raise(int signal_number)
{
    return __wrap_raise(signal_number);
}

WRAP(int, pthread_sigmask, (int how, const sigset_t *mask, sigset_t *previous))
{
    if (mask && how != SIG_BLOCK && how != SIG_UNBLOCK && how != SIG_SETMASK)
        return EINVAL;
    Pthread *self = thread_get_pthread(thread_current);
    const uint64_t old_mask = self->blocked_signals;
    if (mask) {
        const uint64_t bits = mask->__val[0], kept = how == SIG_SETMASK ? 0 : old_mask;
        self->blocked_signals = how == SIG_UNBLOCK ? kept & ~bits : kept | bits;
    }
    if (previous)
        *previous = (sigset_t){ { old_mask } };
    for (int signal_number = 1; signal_number < NSIG; signal_number++)
        if (self->pending_signals & ~self->blocked_signals & get_signal_bit(signal_number)) {
            self->pending_signals &= ~get_signal_bit(signal_number);
            __wrap_raise(signal_number);
        }
    return 0;
}

bool signals_deliver_pending(const sigset_t *mask)
{
    const uint64_t deliverable =
        thread_get_pthread(thread_current)->pending_signals & ~mask->__val[0];
    bool has_handler = false;
    for (int signal_number = 1; signal_number < NSIG; signal_number++)
        if (deliverable & get_signal_bit(signal_number)) {
            const sighandler_t handler =
                get_signal_action(get_process_signals(), signal_number)->sa_handler;
            has_handler |= handler != SIG_DFL && handler != SIG_IGN;
        }
    sigset_t previous;
    __wrap_pthread_sigmask(SIG_SETMASK, mask, &previous);
    __wrap_pthread_sigmask(SIG_SETMASK, &previous, nullptr);
    return has_handler;
}

WRAP(int, sigpending, (sigset_t * pending))
{
    *pending = (sigset_t){ { thread_get_pthread(thread_current)->pending_signals } };
    return 0;
}

WRAP(int, sigprocmask, (int how, const sigset_t *mask, sigset_t *previous))
{
    return wrap_report_errno(__wrap_pthread_sigmask(how, mask, previous));
}

WRAP(int, kill, (pid_t pid, int signal_number))
{
    if (pid > 0 && pid < FIRST_PID - 1)
        return kill(pid, signal_number);
    if (pid != process_get_pid(thread_current->process))
        crash_reject_call("kill", CALLER, "a process can signal only itself");
    const bool is_blocked =
        signal_number > 0 && signal_number < NSIG &&
        thread_get_pthread(thread_current)->blocked_signals & get_signal_bit(signal_number);
    if (is_blocked && thread_current->process->thread_count > 1)
        crash_reject_call("kill", CALLER,
                          "a signal that the caller blocks would be delivered to another thread");
    return __wrap_raise(signal_number);
}

WRAP(int, pthread_kill, (const Pthread *pthread, int signal_number))
{
    if (signal_number != 0 && pthread->thread != thread_current)
        crash_reject_call("pthread_kill", CALLER, "a thread can signal only itself");
    return __wrap_raise(signal_number) == 0 ? 0 : EINVAL;
}

/* Returns the remaining time of the previous alarm. */
static Picoseconds set_alarm(Picoseconds delay_ps)
{
    ProcessSignals *signals = get_process_signals();
    Thread *thread = thread_enter("alarm", nullptr);
    thread_sync(thread);
    const Picoseconds remaining_ps =
        signals->alarm_time_ps ? signals->alarm_time_ps - thread->clock_ps : 0;
    cancel_alarm(signals);
    if (delay_ps > 0 && delay_ps < NEVER - thread->clock_ps) {
        signals->alarm_time_ps = thread->clock_ps + delay_ps;
        engine_post_event(&signals->alarm, signals->alarm_time_ps);
    }
    thread_leave(thread);
    return remaining_ps;
}

WRAP(unsigned, alarm, (unsigned seconds))
{
    return (set_alarm(seconds_to_ps(seconds)) + SECOND - 1) / SECOND;
}

WRAP(int, setitimer, (int which, const struct itimerval *timer, struct itimerval *previous))
{
    if (which != ITIMER_REAL)
        crash_reject_call("setitimer", CALLER, "only ITIMER_REAL is simulated");
    const Picoseconds remaining_ps =
        set_alarm(seconds_to_ps(timer->it_value.tv_sec + timer->it_value.tv_usec / 1e6));
    if (previous)
        *previous = (struct itimerval){ .it_value = { remaining_ps / SECOND,
                                                      remaining_ps % SECOND / MICROSECOND } };
    return 0;
}
