/* Kernels with a known cost. Rank 0 prints the seconds per round of the slowest rank.
 *
 *     kernels NAME KIB_PER_THREAD
 */
#include <fcntl.h>
#include <mpi.h>
#include <omp.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { WARM_UP_ROUNDS = 3, TIMED_ROUNDS = 4 };

static long count;
static int rank;
static double *a, *b, *c;
static volatile double sink;

static void run_triad(void)
{
#pragma omp parallel for
    for (long i = 0; i < count; i++)
        a[i] = b[i] + 3 * c[i];
}

static void run_copy(void)
{
    memcpy(a, b, count * sizeof *a);
}

/* Every thread reads all of `b`. */
static void run_shared_read(void)
{
#pragma omp parallel
    {
        long sum = 0;
        for (long i = 0; i < count; i++)
            sum += b[i] > 0;
        sink = (double)sum;
    }
}

[[gnu::noinline]] static void iterate_value(long iteration_count)
{
    double value = sink;
    for (long i = 0; i < iteration_count; i++)
        value = value * 0.999 + 1;
    sink = value;
}

static void run_arithmetic(void)
{
#pragma omp parallel
    iterate_value(100000);
}

static void run_imbalanced(void)
{
    iterate_value(rank % 16 == 5 ? 300000 : 100000);
}

static void run_allocation(void)
{
    double *volatile block = malloc(count * sizeof *a);
    memset(block, 1, count * sizeof *a);
    MPI_Barrier(MPI_COMM_WORLD);
    free(block);
}

static void run_calloc(void)
{
    double *volatile block = calloc(count, sizeof *a);
    MPI_Barrier(MPI_COMM_WORLD);
    free(block);
}

static void run_read(void)
{
    const int descriptor = open("/dev/urandom", O_RDONLY);
    for (int i = 0; i < 16; i++)
        if (read(descriptor, a, count * sizeof *a) < 0)
            abort();
    close(descriptor);
}

static void run_library(void)
{
    char text[32];
    for (int i = 0; i < 2000; i++) {
        (void)gcvt(1.0 / (i + 3), 17, text);
        sink = strtod(text, nullptr);
    }
}

/* Grows the heap by 25 MiB, with a library call before each allocation. */
static void run_heap_growth(void)
{
    static void *volatile block;
    char text[32];
    for (int i = 0; i < 128; i++) {
        (void)gcvt(1, 1, text);
        block = calloc(200, 1024);
        if (!block)
            abort();
    }
}

static int compare_keys(const void *left, const void *right)
{
    return *(const int *)left - *(const int *)right;
}

static void run_callback(void)
{
    enum { KEY_COUNT = 20000 };
    static int keys[KEY_COUNT];
    for (int i = 0; i < KEY_COUNT; i++)
        keys[i] = i * 7919 % KEY_COUNT;
    qsort(keys, KEY_COUNT, sizeof *keys, compare_keys);
}

static const struct {
    const char *name;
    void (*run)(void);
} kernels[] = {
    { "triad", run_triad },
    { "serial-touch", run_triad },
    { "copy", run_copy },
    { "shared-read", run_shared_read },
    { "arithmetic", run_arithmetic },
    { "imbalanced", run_imbalanced },
    { "allocation", run_allocation },
    { "calloc", run_calloc },
    { "callback", run_callback },
    { "heap-growth", run_heap_growth },
    { "read", run_read },
    { "library", run_library },
};

int main(int argc, char **argv)
{
    int level;
    MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &level);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    size_t index = 0;
    while (strcmp(kernels[index].name, argv[1]) != 0)
        if (++index == sizeof kernels / sizeof *kernels)
            abort();
    count = atol(argv[2]) * 1024 / (long)sizeof *a * omp_get_max_threads();
    a = malloc(count * sizeof *a);
    b = malloc(count * sizeof *b);
    c = malloc(count * sizeof *c);
#pragma omp parallel for if (strcmp(argv[1], "serial-touch") != 0)
    for (long i = 0; i < count; i++)
        a[i] = b[i] = c[i] = (double)i;

    double start_s = 0;
    for (int round = -WARM_UP_ROUNDS; round <= TIMED_ROUNDS; round++) {
        MPI_Barrier(MPI_COMM_WORLD);
        if (round == 0)
            start_s = MPI_Wtime();
        if (round < TIMED_ROUNDS)
            kernels[index].run();
    }
    if (rank == 0)
        printf("%.9g\n", (MPI_Wtime() - start_s) / TIMED_ROUNDS);
    return MPI_Finalize();
}
