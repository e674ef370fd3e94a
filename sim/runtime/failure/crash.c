#include "sim/runtime/failure/crash.h"

#include <string.h>
#include <sys/mman.h>
#include <sys/time.h>
#include <ucontext.h>
#include <unistd.h>

#include "sim/base/diag.h"
#include "sim/loader/symbolize.h"
#include "sim/runtime/failure/deadlock.h"
#include "sim/runtime/job.h"

static constexpr size_t HANDLER_STACK_BYTES = 1 << 20;
static constexpr ptrdiff_t STACK_OVERFLOW_RANGE_BYTES = 128 << 10;

/* After a stop request, a timer fires at this interval until the run reaches a safe point. */
static constexpr int STOP_TICK_US = 1000;

typedef struct {
    int library_tick_count, total_tick_count;
} StopTimeouts;

/* When host memory is nearly exhausted, the kernel's OOM killer may end the run very soon. */
static const StopTimeouts default_timeouts = { 1000, 10000 }, exhaustion_timeouts = { 20, 100 };

static const int crash_signals[] = { SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGABRT, SIGTRAP, SIGSYS };
static const int stop_signals[] = { SIGALRM, SIGINT, SIGTERM, SIGHUP };

static Simulation *monitored_simulation;
static _Atomic bool is_monitoring;
static struct sigaction previous_actions[NSIG];
static volatile sig_atomic_t stop_signal; /* SIGALRM: time limit or `exhaustion_cause` */
static const char *volatile exhaustion_cause;
static volatile sig_atomic_t shutdown_status;

static void set_timer(double delay_s)
{
    const int64_t delay_us = delay_s > 0 ? MAX(1, MIN(delay_s, 1e9) * 1e6) : 0;
    const struct itimerval timer = { { 0, STOP_TICK_US },
                                     { delay_us / 1000000, delay_us % 1000000 } };
    setitimer(ITIMER_REAL, &timer, nullptr);
}

/* Records `exit_status` first, so that it is kept even if reporting crashes on a corrupt heap. */
static void begin_shutdown(int exit_status)
{
    shutdown_status = exit_status;
    set_timer(0);
    process_flush_all_output(monitored_simulation);
}

static bool is_stack_overflow(const Thread *thread, int signal_number, const char *address)
{
    const char *low = actor_get_stack(thread->actor).low;
    return signal_number == SIGSEGV && address < low && address >= low - STACK_OVERFLOW_RANGE_BYTES;
}

static void print_crash_cause(const Thread *thread, int signal_number, const siginfo_t *fault)
{
    if (fault && is_stack_overflow(thread, signal_number, fault->si_addr))
        diag_print("the thread's stack of %zu KiB overflowed; increase it with --stack-size, "
                   "OMP_STACKSIZE or pthread_attr_setstacksize()",
                   thread->stack_bytes >> 10);
    else if (fault && (signal_number == SIGSEGV || signal_number == SIGBUS) &&
             fault->si_code != SI_KERNEL)
        diag_print("the faulting address was %#tx", (ptrdiff_t)fault->si_addr);
    if (thread->wait)
        diag_print("the thread was blocked in %s while epsim copied data, so the invalid buffer "
                   "may belong to another rank",
                   thread->call_name);
}

/* `fault` is nullptr unless the CPU raised the signal. */
[[noreturn]] static void abort_with_crash(int signal_number, const siginfo_t *fault,
                                          const ucontext_t *context)
{
    const Thread *thread = thread_current;
    const Picoseconds time_ps = thread ? MAX(thread_get_time(thread), engine_get_time()) : 0;
    begin_shutdown(EXIT_SIGNAL_BASE + signal_number);
    if (!thread) {
        diag_print("crashed before any program ran: %s", strsignal(signal_number));
        simulation_abort(monitored_simulation, RUN_CRASH, shutdown_status);
    }
    g_autofree char *name = process_format_name(thread->process);
    diag_print("%s, thread %d, on %s crashed at %.9f s of simulated time: %s", name, thread->index,
               thread->process->slot.node->name, ps_to_seconds(time_ps), strsignal(signal_number));
    print_crash_cause(thread, signal_number, fault);

    GString *backtrace = g_string_new(nullptr);
    symbolize_append_backtrace(thread->process->image, context, backtrace);
    diag_print("backtrace, innermost call first:\n%s", g_strchomp(backtrace->str));
    simulation_abort(monitored_simulation, RUN_CRASH, shutdown_status);
}

/* Makes the stack that contains `pc` executable, since GCC puts a trampoline on the stack when
 * a nested function's address is taken. */
static bool allow_trampoline(const char *pc)
{
    const Thread *thread = thread_current;
    if (!thread || !thread->process->image->program->needs_executable_stack)
        return false;
    LIST_FOR_EACH (Thread, owner, &thread->process->threads, link) {
        const StackBounds stack = actor_get_stack(owner->actor);
        if (pc >= stack.low && pc < stack.high)
            return mprotect(stack.low, stack.high - stack.low,
                            PROT_READ | PROT_WRITE | PROT_EXEC) == 0;
    }
    return false;
}

static void handle_crash_signal(int signal_number, siginfo_t *info, void *context)
{
    if (shutdown_status)
        _exit(shutdown_status);
    if (signal_number == SIGSEGV && info->si_addr == symbolize_get_interrupted_pc(context) &&
        allow_trampoline(info->si_addr))
        return;
    abort_with_crash(signal_number, info->si_code > 0 ? info : nullptr, context);
}

void crash_report_signal(int signal_number)
{
    ucontext_t context;
    getcontext(&context);
    abort_with_crash(signal_number, nullptr, &context);
}

void crash_reject_call(const char *call_name, const void *call_site, const char *reason)
{
    const Thread *thread = thread_enter(call_name, call_site);
    begin_shutdown(EXIT_BAD_INPUT);
    g_autofree char *name = process_format_name(thread->process);
    g_autofree char *source_location = process_owns_code(thread->process, call_site)
                                           ? process_format_location(thread->process, call_site)
                                           : nullptr;
    diag_print("%s called %s%s%s, which cannot be simulated: %s", name, call_name,
               source_location ? " at " : "", source_location ? source_location : "", reason);
    simulation_abort(monitored_simulation, RUN_FAILED, EXIT_BAD_INPUT);
}

static int get_stop_exit_status(void)
{
    if (exhaustion_cause)
        return EXIT_BAD_INPUT;
    return stop_signal == SIGALRM ? EXIT_TIME_LIMIT : EXIT_SIGNAL_BASE + stop_signal;
}

[[noreturn]] static void stop_run(Thread *thread)
{
    const Picoseconds time_ps = MAX(thread_get_time(thread), engine_get_time());
    begin_shutdown(get_stop_exit_status());
    GString *thread_report = g_string_new(nullptr);
    deadlock_list_threads(monitored_simulation, thread_report);
    g_autofree char *cause =
        exhaustion_cause ? g_strdup(exhaustion_cause)
        : stop_signal == SIGALRM
            ? g_strdup_printf("the time limit of %g s", monitored_simulation->config->time_limit_s)
            : g_strdup_printf("SIG%s", sigabbrev_np(stop_signal));
    diag_print("stopped by %s, at %.9f s of simulated time\n%s", cause, ps_to_seconds(time_ps),
               g_strchomp(thread_report->str));
    simulation_abort(monitored_simulation, stop_signal == SIGALRM ? RUN_LIMIT : RUN_FAILED,
                     shutdown_status);
}

[[noreturn]] static void exit_without_results(void)
{
    char text[512] = "epsim: stopped without results: ";
    g_strlcat(text, exhaustion_cause ? exhaustion_cause : "the run did not respond", sizeof text);
    g_strlcat(text, "\n", sizeof text);
    [[maybe_unused]] const ssize_t written_bytes = write(STDERR_FILENO, text, strlen(text));
    _exit(get_stop_exit_status());
}

/* The simulator's state and the heap are consistent while the program's code runs and on return
 * from an entry point. A thread that stays in a library for a second is assumed to be blocked or
 * computing, not allocating. */
static void handle_stop_signal(int signal_number, [[maybe_unused]] siginfo_t *info, void *context)
{
    static int tick_count, library_tick_count;
    if (shutdown_status)
        return;
    if (!stop_signal) {
        stop_signal = signal_number;
        set_timer(STOP_TICK_US / 1e6);
    }
    Thread *thread = thread_current;
    const StopTimeouts timeouts = exhaustion_cause ? exhaustion_timeouts : default_timeouts;
    const bool is_outside_simulator = thread && thread->call_depth == 0;
    library_tick_count = is_outside_simulator ? library_tick_count + 1 : 0;
    if (is_outside_simulator &&
        (process_owns_code(thread->process, symbolize_get_interrupted_pc(context)) ||
         library_tick_count > timeouts.library_tick_count))
        stop_run(thread);
    thread_stop_handler = stop_run;
    if (++tick_count > timeouts.total_tick_count)
        exit_without_results();
}

void crash_request_stop(const char *cause)
{
    if (stop_signal || shutdown_status || !is_monitoring)
        return;
    exhaustion_cause = cause;
    kill(getpid(), SIGALRM);
}

static void install_handler(int signal_number, void (*handler)(int, siginfo_t *, void *))
{
    struct sigaction action = { .sa_sigaction = handler,
                                .sa_flags = SA_SIGINFO | SA_ONSTACK | SA_RESTART | SA_NODEFER };
    sigfillset(&action.sa_mask);
    for (size_t i = 0; i < G_N_ELEMENTS(crash_signals); i++)
        sigdelset(&action.sa_mask, crash_signals[i]);
    sigaction(signal_number, nullptr, &previous_actions[signal_number]);
    /* A stop signal that is already ignored, as under nohup, stays ignored. */
    if (previous_actions[signal_number].sa_handler != SIG_IGN || handler == handle_crash_signal ||
        signal_number == SIGALRM)
        sigaction(signal_number, &action, nullptr);
}

void crash_start_monitor(Simulation *simulation)
{
    static char handler_stack[HANDLER_STACK_BYTES];
    monitored_simulation = simulation;
    is_monitoring = true;
    sigaltstack(&(stack_t){ .ss_sp = handler_stack, .ss_size = sizeof handler_stack }, nullptr);
    for (size_t i = 0; i < G_N_ELEMENTS(crash_signals); i++)
        install_handler(crash_signals[i], handle_crash_signal);
    for (size_t i = 0; i < G_N_ELEMENTS(stop_signals); i++)
        install_handler(stop_signals[i], handle_stop_signal);
    set_timer(simulation->config->time_limit_s);
}

void crash_stop_monitor(void)
{
    is_monitoring = false;
    set_timer(0);
    for (size_t i = 0; i < G_N_ELEMENTS(stop_signals); i++)
        sigaction(stop_signals[i], &previous_actions[stop_signals[i]], nullptr);
    /* After a crash the heap may be corrupt, and then writing the results crashes again. */
    for (size_t i = 0; !shutdown_status && i < G_N_ELEMENTS(crash_signals); i++)
        sigaction(crash_signals[i], &previous_actions[crash_signals[i]], nullptr);
}
