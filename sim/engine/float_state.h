/* The floating-point environment: rounding mode, exception masks and exception flags. A
 * coroutine switch does not preserve it. */
#pragma once

#include <fenv.h>
#include <glib.h>
#include <stdint.h>

#ifdef __x86_64__

/* fegetenv() takes about a hundred cycles on x86-64, and these three registers take a few. */
typedef struct {
    uint32_t mxcsr;
    uint16_t x87_control, x87_flags;
} FloatState;

static constexpr uint16_t X87_FLAG_MASK = 0x3f;

static inline FloatState float_state_get(void)
{
    uint16_t control, status;
    __asm__ volatile("fnstcw %0; fnstsw %1" : "=m"(control), "=a"(status));
    return (FloatState){ __builtin_ia32_stmxcsr(), control, status & X87_FLAG_MASK };
}

static inline void float_state_set(FloatState state)
{
    const FloatState current = float_state_get();
    if (G_UNLIKELY(state.x87_control != current.x87_control ||
                   state.x87_flags != current.x87_flags)) {
        fenv_t environment;
        fegetenv(&environment);
        environment.__control_word = state.x87_control;
        environment.__status_word = state.x87_flags;
        fesetenv(&environment);
    }
    if (state.mxcsr != current.mxcsr)
        __builtin_ia32_ldmxcsr(state.mxcsr);
}

static inline bool float_state_is_equal(FloatState a, FloatState b)
{
    return a.mxcsr == b.mxcsr && a.x87_control == b.x87_control && a.x87_flags == b.x87_flags;
}

/* Returns true if `state` has the initial rounding mode and exception masks. */
static inline bool float_state_has_default_mode(FloatState state)
{
    return (state.mxcsr & ~X87_FLAG_MASK) == 0x1f80 && state.x87_control == 0x37f;
}

#else

typedef fenv_t FloatState;

static inline FloatState float_state_get(void)
{
    FloatState state;
    fegetenv(&state);
    return state;
}

static inline void float_state_set(FloatState state)
{
    fesetenv(&state);
}

static inline bool float_state_is_equal(FloatState a, FloatState b)
{
    return a.__fpcr == b.__fpcr && a.__fpsr == b.__fpsr;
}

static inline bool float_state_has_default_mode(FloatState state)
{
    return state.__fpcr == 0;
}

#endif
