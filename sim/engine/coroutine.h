/* Switching between stacks. Private to the engine. The floating-point environment and the signal
 * mask are not part of a coroutine. */
#pragma once

#include "sim/base/system/prefetch.h"

#ifdef __x86_64__

typedef struct {
    void *instruction, *stack_pointer, *frame_pointer;
} Coroutine;

/* Saves the caller's state in `from` and resumes `to`. The compiler saves the live registers, and a
 * jump, unlike a return, leaves the processor's return predictor aligned with the call depth. */
[[gnu::always_inline]] static inline void coroutine_switch(Coroutine *from, const Coroutine *to)
{
    __asm__ volatile("lea 1f(%%rip), %%rax; mov %%rax, (%0); mov %%rsp, 8(%0); mov %%rbp, 16(%0);"
                     "mov 8(%1), %%rsp; mov 16(%1), %%rbp; jmp *(%1); 1: endbr64"
                     : "+D"(from), "+S"(to)
                     :
                     : "rax", "rbx", "rcx", "rdx", "r8", "r9", "r10", "r11", "r12", "r13", "r14",
                       "r15", "xmm0", "xmm1", "xmm2", "xmm3", "xmm4", "xmm5", "xmm6", "xmm7",
                       "xmm8", "xmm9", "xmm10", "xmm11", "xmm12", "xmm13", "xmm14", "xmm15", "cc",
                       "memory");
}

/* Starts loading the innermost frames of the suspended `coroutine` into the cache. */
static inline void coroutine_prefetch(const Coroutine *coroutine)
{
    cache_prefetch(coroutine->stack_pointer, 512);
}

#else

#include <ucontext.h>

typedef ucontext_t Coroutine;

static inline void coroutine_switch(Coroutine *from, const Coroutine *to)
{
    swapcontext(from, to);
}

static inline void coroutine_prefetch([[maybe_unused]] const Coroutine *coroutine)
{
}

#endif

/* Prepares `coroutine` to call `entry`, which must not return, on the stack from `low` to `high`.
 */
void coroutine_init(Coroutine *coroutine, char *low, char *high, void (*entry)(void));

/* Returns `function()`, which runs on the stack that ends at `high` where the architecture supports
 * that. A backtrace continues in the caller's frames. */
void *coroutine_call_on_stack(void *(*function)(void), char *high);
