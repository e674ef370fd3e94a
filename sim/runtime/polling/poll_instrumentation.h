/* The interface between the runtime and the compiler plugin's polling passes. Programs embed it, so
 * a change requires new symbol names. This header is valid C and C++. */
#pragma once

#include <stdint.h>

/* The variable __epsim_poll. */
typedef struct {
    /* While nonzero, instrumented code reports its operations to __epsim_log_operation(). It clears
     * the field before any code whose operations it cannot report. */
    int64_t is_logging;
    /* A volatile or atomic access first calls __epsim_order_write() or __epsim_order_read() if the
     * work budget is below the corresponding threshold, which is never negative. */
    int64_t write_threshold, read_threshold;
} PollControl;

/* The `kind` of __epsim_log_operation(kind, size_bytes, address, value), which precedes the
 * operation. Arguments that a kind does not mention are 0. */
typedef enum {
    OPERATION_LOAD,           /* of `size_bytes` at `address` */
    OPERATION_STORE,          /* of `size_bytes` at `address` */
    OPERATION_UPDATE,         /* an atomic read-modify-write of `size_bytes` at `address` */
    OPERATION_INCREMENT,      /* adds `value` at `address`, and does not use the result */
    OPERATION_REGISTER,       /* a loop-carried register holds `value` */
    OPERATION_LOCK,           /* a call that acquires a lock, or tries to */
    OPERATION_UNLOCK,         /* a call that releases a lock */
    OPERATION_SLEEP,          /* a call that sleeps */
    OPERATION_TASK_YIELD,     /* a call that either yields or runs a task */
    OPERATION_CALL,           /* a call of the function at `address`, which may not be logged */
    OPERATION_FUNCTION_ENTRY, /* of the function at `address`, which is logged */
    OPERATION_LOOP_EXIT,      /* from the loop whose key is `value` */
    OPERATION_DEADLINE, /* the only use of a timer's result compares it with the double `value` */
    /* The runtime logs the remaining kinds itself. */
    OPERATION_FAILED_POLL,
    OPERATION_YIELD,
    OPERATION_CLOCK_READ,
    OPERATION_RETURN, /* from an unlock, a sleep or a cancellation point */
    OPERATION_LOOP_HEADER,
} OperationKind;

/* A loop that may be a busy-wait keeps a countdown, from which each iteration subtracts
 * LOOP_COUNTDOWN_UNIT. The bits below the unit belong to the runtime. While the countdown is
 * negative, the loop's header logs its registers and executes:
 *
 *     countdown = __epsim_visit_loop(key, countdown);
 *     counter[i] = __epsim_advance_counter(i, counter[i]);
 *
 * A counter is a register that each iteration increments and that nothing else in the loop reads.
 */
constexpr int64_t LOOP_COUNTDOWN_UNIT = 64;
constexpr int64_t INITIAL_LOOP_COUNTDOWN = 16 * LOOP_COUNTDOWN_UNIT;
constexpr int MAX_LOOP_COUNTERS = 4;

/* Set in the key of a loop that carries registers other than counters. */
constexpr uint64_t LOOP_HAS_REGISTERS = 1;
