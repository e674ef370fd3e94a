/* Assertions for test programs. A failed check exits with status 1.
 *
 * Exit status 0 does not show that the checks ran, so a self-checking program also calls
 * finish_checks() after its last check. The harness requires the resulting line on stderr from
 * every process. */
#pragma once

#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>

#define CHECK(condition)                                                            \
    do {                                                                            \
        if (!(condition)) {                                                         \
            fprintf(stderr, "%s:%d: failed: %s\n", __FILE__, __LINE__, #condition); \
            exit(1);                                                                \
        }                                                                           \
    } while (0)

/* Checks that `call`, made under MPI_ERRORS_RETURN, returns an error of `expected_class`. */
#define CHECK_ERROR(expected_class, call)        \
    do {                                         \
        int actual_class = MPI_SUCCESS;          \
        MPI_Error_class((call), &actual_class);  \
        CHECK(actual_class == (expected_class)); \
    } while (0)

/* The check sequences of this process that have not finished. The initial one is main(). */
static _Atomic(int) unfinished_sequence_count = 1;

/* Registers another check sequence, such as a thread or an exit handler, which must end with its
 * own finish_checks(). Call it before main() calls finish_checks(). */
static inline void start_checks(void)
{
    unfinished_sequence_count++;
}

/* Ends one check sequence. The last call prints COMPLETION_LINE of tests/commands/harness.py. */
static inline void finish_checks(void)
{
    const int remaining_count = --unfinished_sequence_count;
    CHECK(remaining_count >= 0);
    if (remaining_count == 0)
        fputs("all checks completed\n", stderr);
}
