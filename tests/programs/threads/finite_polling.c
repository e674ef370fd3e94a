/* Loops that poll but end by themselves. Rank 1 sleeps, so a loop that parked would end too late.
 */
// run: -n 2 --compute none
#include <mpi.h>
#include <omp.h>
#include <string.h>
#include <unistd.h>

#include "timing.h"

enum { STEP_COUNT = 5000 };

static struct {
    char padding[100000];
    long step_count;
    volatile long volatile_count;
    unsigned bit_count : 20;
    char digits[STEP_COUNT + 1];
} *state;
static double poll_s;

static int probe_message(void)
{
    int found;
    MPI_Iprobe(MPI_ANY_SOURCE, 0, MPI_COMM_WORLD, &found, MPI_STATUS_IGNORE);
    return found;
}

__attribute__((noinline)) static int advance_heap_count(void)
{
    return state->step_count++ < STEP_COUNT;
}

static void count_in_callee(void)
{
    while (advance_heap_count())
        probe_message();
}

static void count_in_volatile(void)
{
    while (state->volatile_count < STEP_COUNT && !probe_message())
        state->volatile_count++;
}

static void count_in_bit_field(void)
{
    while (state->bit_count < STEP_COUNT && !probe_message())
        state->bit_count++;
}

/* The loop reads the counter through another pointer, and only its second byte. */
static void count_through_alias(void)
{
    const volatile unsigned char *bytes = (unsigned char *)&state->step_count;
    state->step_count = 8192 - STEP_COUNT;
    for (int found = 0; !found && bytes[1] < 8192 / 256; state->step_count++)
        MPI_Iprobe(MPI_ANY_SOURCE, 0, MPI_COMM_WORLD, &found, MPI_STATUS_IGNORE);
}

static void count_in_float_register(void)
{
    for (double count = 0; count < STEP_COUNT && !probe_message();)
        count += 1;
}

/* The C library holds the state, and no instrumented code loads it. */
static void count_in_library(void)
{
    for (int i = 0; i < STEP_COUNT; i++)
        memcpy(&state->digits[i], i % 2 ? " " : "7", 1);
    strtok(state->digits, " ");
    do {
        probe_message();
        probe_message();
    } while (strtok(NULL, " "));
}

static void test_finite_loop(void (*run_loop)(void))
{
    memset(state, 0, sizeof *state);
    const double start_s = get_time_s();
    run_loop();
    CHECK_ELAPSED(start_s, STEP_COUNT * poll_s, poll_s / 2);
}

/* Without measured compute, only the worker's reads of the flag can advance simulated time. */
static void test_work_until_flag(void)
{
    static volatile int stop_requested;
    double estimate = 0.5;
    const double start_s = get_time_s();
#pragma omp parallel num_threads(2)
    if (omp_get_thread_num() == 0) {
        while (!stop_requested)
            estimate = 3.9 * estimate * (1 - estimate);
    } else {
        usleep(2000);
        stop_requested = 1;
    }
    CHECK(estimate != 0.5);
    CHECK_ELAPSED(start_s, 2e-3, 5e-5);
}

int main(int argc, char **argv)
{
    int thread_level, rank;
    MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &thread_level);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    state = malloc(sizeof *state);
    if (rank == 0) {
        poll_s = -MPI_Wtime();
        probe_message();
        poll_s += MPI_Wtime();
        test_finite_loop(count_in_callee);
        test_finite_loop(count_in_volatile);
        test_finite_loop(count_in_bit_field);
        test_finite_loop(count_through_alias);
        test_finite_loop(count_in_float_register);
        test_finite_loop(count_in_library);
        test_work_until_flag();
    } else {
        sleep(1000);
    }
    finish_checks();
    return MPI_Finalize();
}
