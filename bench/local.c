/* Features that need no MPI, for timing the simulator beside native execution.
 *
 *     local NAME ROUNDS
 */
#include <omp.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "feature.h"

enum { THREADS = 8 };

static int rounds;
static volatile long sink;

static void *return_argument(void *argument)
{
    return argument;
}

static void run_threads(void)
{
    for (int round = 0; round < rounds; round++) {
        pthread_t thread;
        pthread_create(&thread, NULL, return_argument, NULL);
        pthread_join(thread, NULL);
    }
}

static void run_regions(void)
{
    for (int round = 0; round < rounds; round++) {
#pragma omp parallel num_threads(THREADS)
        sink = round;
    }
}

static void run_barriers(void)
{
#pragma omp parallel num_threads(THREADS)
    for (int round = 0; round < rounds; round++) {
#pragma omp barrier
    }
}

static void run_chunks(void)
{
#pragma omp parallel for schedule(dynamic) num_threads(THREADS)
    for (int round = 0; round < rounds; round++)
        sink = round;
}

static void run_atomics(void)
{
    static atomic_long count;
#pragma omp parallel for num_threads(THREADS)
    for (int round = 0; round < rounds; round++)
        count++;
}

/* Two threads, so that each has a core natively. */
static void run_spins(void)
{
    static atomic_int token;
#pragma omp parallel num_threads(2)
    for (int next = omp_get_thread_num(); next < rounds; next += 2) {
        while (token != next)
            continue;
        token = next + 1;
    }
}

static void run_locks(void)
{
    static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
#pragma omp parallel for num_threads(THREADS)
    for (int round = 0; round < rounds; round++) {
        pthread_mutex_lock(&mutex);
        sink++;
        pthread_mutex_unlock(&mutex);
    }
}

static void run_tasks(void)
{
#pragma omp parallel num_threads(THREADS)
#pragma omp single
    for (int round = 0; round < rounds; round++) {
#pragma omp task
        sink = round;
    }
}

static void run_allocation(void)
{
    static void *blocks[256];
    for (int round = 0; round < rounds; round++) {
        free(blocks[round % 256]);
        blocks[round % 256] = malloc(16 + round % 1000);
    }
}

static void run_large_allocation(void)
{
    enum { BYTES = 4 << 20 };
    for (int round = 0; round < rounds; round++) {
        char *volatile block = malloc(BYTES);
        memset(block, round + 1, BYTES);
        free(block);
    }
}

static void run_clocks(void)
{
    for (int round = 0; round < rounds; round++) {
        struct timespec now;
        clock_gettime(CLOCK_MONOTONIC, &now);
        sink += now.tv_nsec;
    }
}

static void run_printing(void)
{
    for (int round = 0; round < rounds; round++)
        printf("line %d of %d\n", round, rounds);
}

static void run_compute(void)
{
    double value = 1;
    for (long step = 0; step < 1000L * rounds; step++)
        value = value * 1.0000001 + 1e-9;
    sink = value > 2;
}

int main(int argc, char **argv)
{
    const Feature features[] = {
        FEATURE(threads),    FEATURE(regions),
        FEATURE(locks),      FEATURE(tasks),
        FEATURE(barriers),   FEATURE(chunks),
        FEATURE(atomics),    FEATURE(spins),
        FEATURE(allocation), FEATURE(large_allocation),
        FEATURE(clocks),     FEATURE(printing),
        FEATURE(compute),    { 0 },
    };
    const Feature *feature = argc == 3 ? find_feature(features, argv[1]) : NULL;
    if (feature) {
        rounds = atoi(argv[2]);
        feature->run();
        return 0;
    }
    fprintf(stderr, "usage: local NAME ROUNDS\n");
    return 2;
}
