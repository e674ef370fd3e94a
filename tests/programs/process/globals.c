/* Each process has its own globals, statics, constructors, arguments and exit handlers. */
// run: -n 5 --compute none
// run: -n 1500 --compute none
#include <mpi.h>
#include <string.h>
#include <unistd.h>

#include "check.h"

int zeroed, initialized = 7, *pointer = &zeroed;
#ifdef LARGE
const char table[1 << 20] = { [sizeof table - 1] = 1 };
#endif
static char call_order[8];
static _Thread_local int *thread_pointer = &initialized;
static _Thread_local _Alignas(256) int aligned;

static void record_call(char step)
{
    call_order[strlen(call_order)] = step;
}

static int count_calls(void)
{
    static int call_count;
    return ++call_count;
}

static int (*const functions[])(void) = { count_calls };

__attribute__((constructor(102))) static void run_second_constructor(void)
{
    record_call('b');
}

__attribute__((constructor(101))) static void run_first_constructor(void)
{
    record_call('a');
    start_checks(); /* finished by the destructor */
}

static void run_first_registered_handler(void)
{
    record_call('d');
}

static void run_last_registered_handler(void)
{
    record_call('c');
}

/* main() returns 1, so the exit status is 0 only if this destructor runs. */
__attribute__((destructor)) static void check_call_order(void)
{
    if (strcmp(call_order, "abcd") != 0)
        _exit(1);
    finish_checks();
    _exit(0);
}

int main(int argc, char **argv)
{
    int rank;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    CHECK(strcmp(call_order, "ab") == 0);
    atexit(run_first_registered_handler);
    atexit(run_last_registered_handler);

    *pointer += rank;
    *thread_pointer += rank;
    aligned += rank;
    argv[0][0] = (char)('a' + rank % 26);
    CHECK(functions[0]() == 1);
    MPI_Barrier(MPI_COMM_WORLD);
    CHECK(zeroed == rank && initialized == 7 + rank && aligned == rank);
    CHECK(count_calls() == 2);
#ifdef LARGE
    CHECK(*(const volatile char *)&table[sizeof table - 1] == 1);
#endif
    CHECK(argv[0][0] == 'a' + rank % 26 && argv[argc] == NULL);
    int *volatile address = &aligned;
    CHECK((uintptr_t)address % 256 == 0);
    MPI_Finalize();
    finish_checks();
    return 1;
}
