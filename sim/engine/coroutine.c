#include "sim/engine/coroutine.h"

#ifdef __x86_64__

/* The outermost frame of a coroutine. Calls the function in the frame pointer. */
[[gnu::naked]] static void start_coroutine(void)
{
    __asm__(".cfi_undefined rip; endbr64; mov %rbp, %rax; xor %ebp, %ebp; call *%rax; ud2");
}

void coroutine_init(Coroutine *coroutine, [[maybe_unused]] char *low, char *high,
                    void (*entry)(void))
{
    *coroutine = (Coroutine){ start_coroutine, high, entry };
}

[[gnu::naked]] void *coroutine_call_on_stack([[maybe_unused]] void *(*function)(void),
                                             [[maybe_unused]] char *high)
{
    __asm__("push %rbp; .cfi_def_cfa_offset 16; .cfi_offset rbp, -16;"
            "mov %rsp, %rbp; .cfi_def_cfa_register rbp;"
            "mov %rsi, %rsp; call *%rdi;"
            "leave; .cfi_def_cfa rsp, 8; ret");
}

#else

void coroutine_init(Coroutine *coroutine, char *low, char *high, void (*entry)(void))
{
    getcontext(coroutine);
    coroutine->uc_stack = (stack_t){ .ss_sp = low, .ss_size = high - low };
    makecontext(coroutine, entry, 0);
}

void *coroutine_call_on_stack(void *(*function)(void), [[maybe_unused]] char *high)
{
    return function();
}

#endif
