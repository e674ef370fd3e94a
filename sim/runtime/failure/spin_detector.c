#include "sim/runtime/failure/spin_detector.h"

#include <string.h>

#include "sim/base/diag.h"
#include "sim/loader/symbolize.h"
#include "sim/runtime/thread.h"

/* Sample counts without a call, after which a warning is printed. The less of a loop's state
 * changes, the sooner it is reported. None is proved endless, so the run continues. */
static constexpr int COUNTING_SAMPLE_COUNT = 32;
static constexpr int ANY_CODE_SAMPLE_COUNT = 1500;
/* The program counter, the flags, and a counter or two. */
static constexpr int MAX_CHANGED_REGISTER_COUNT = 4;

typedef struct {
    uint64_t integers[32];
    unsigned char floats[512];
} Registers;

/* The samples since the running thread's last call. */
typedef struct {
    const Thread *thread;
    uint64_t call_count;
    int sample_count;
    /* The latest samples that differ from `reference` in only a few integer registers. */
    int similar_count;
    uint32_t changed_mask;
    Registers reference;
} SampleHistory;

static SampleHistory history;

static Registers read_registers(const ucontext_t *context)
{
    Registers registers = { 0 };
#ifdef __x86_64__
    memcpy(registers.integers, context->uc_mcontext.gregs, sizeof context->uc_mcontext.gregs);
    memcpy(registers.floats, context->uc_mcontext.fpregs->_xmm,
           sizeof context->uc_mcontext.fpregs->_xmm);
#else
    memcpy(registers.integers, context->uc_mcontext.regs, sizeof context->uc_mcontext.regs);
    memcpy(registers.floats, context->uc_mcontext.__reserved, sizeof registers.floats);
#endif
    return registers;
}

static void compare_registers(const Registers *registers)
{
    for (size_t i = 0; i < G_N_ELEMENTS(registers->integers); i++)
        history.changed_mask |= (uint32_t)(registers->integers[i] != history.reference.integers[i])
                                << i;
    history.similar_count++;
    if (__builtin_popcount(history.changed_mask) > MAX_CHANGED_REGISTER_COUNT ||
        memcmp(registers->floats, history.reference.floats, sizeof registers->floats) != 0) {
        history.reference = *registers;
        history.similar_count = 0;
        history.changed_mask = 0;
    }
}

static void print_warning(const Thread *thread, const void *pc, const char *activity)
{
    g_autofree char *name = process_format_name(thread->process);
    g_autofree char *location = symbolize_format_location(thread->process->image, pc);
    diag_print(
        "warning: possible deadlock: %s, thread %d, %s at %s without yielding, so no other "
        "thread can run; if it waits for one, compile the loop with GCC through epsim-cc, or "
        "call sched_yield() in it",
        name, thread->index, activity, location);
}

void spin_detector_sample(const ucontext_t *context)
{
    static bool has_warned;
    const Thread *thread = thread_current;
    if (has_warned || !thread || thread->call_depth > 0 || !thread_shares_memory(thread))
        return;
    /* Instrumented code makes a call at the end of each time slice. */
    if (thread != history.thread || thread->call_count != history.call_count)
        history = (SampleHistory){ .thread = thread, .call_count = thread->call_count };
    history.sample_count++;
    const void *pc = symbolize_get_interrupted_pc(context);
    /* Printing is safe only while the program's own modules run, not the C library. */
    if (image_find_module(thread->process->image, pc) == NO_MODULE)
        return;
    const Registers registers = read_registers(context);
    compare_registers(&registers);
    const bool is_spinning = history.similar_count >= COUNTING_SAMPLE_COUNT;
    has_warned = is_spinning || history.sample_count >= ANY_CODE_SAMPLE_COUNT;
    if (has_warned)
        print_warning(thread, pc, is_spinning ? "spins" : "has run for 30 s");
}
