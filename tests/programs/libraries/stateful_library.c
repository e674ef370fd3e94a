/* A library that the tests build with the plain compiler, or with epsim-cc. */
#include <pthread.h>
#include <stdlib.h>
#include <time.h>

extern int program_value;

static int counter;
static _Thread_local int thread_counter = 100;

static void *initialize_counter(void *unused)
{
    counter = thread_counter++ / 10;
    return unused;
}

[[gnu::constructor]] static void start_initializer_thread(void)
{
    pthread_t thread;
    pthread_create(&thread, NULL, initialize_counter, NULL);
    pthread_join(thread, NULL);
}

[[gnu::destructor]] static void call_final_hook(void)
{
    void check_at_exit(int final_count);
    check_at_exit(counter);
}

static int add_generic(int amount)
{
    return counter += amount + program_value;
}

static int (*select_add_function(void))(int)
{
    return add_generic;
}

[[gnu::ifunc("select_add_function")]] int add_to_counter(int amount);

int sum_thread_counters(void)
{
    int sum = 0;
#pragma omp parallel num_threads(3) reduction(+ : sum)
    sum += ++thread_counter;
    return sum;
}

long read_clock_s(void)
{
    return time(NULL);
}
