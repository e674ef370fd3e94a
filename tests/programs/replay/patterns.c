/* Programs that a replay must reproduce, and programs whose path depends on timing or on the
 * platform. Each case runs on 2 or more processes. */
#include <omp.h>
#include <pthread.h>
#include <semaphore.h>
#include <stdlib.h>
#include <unistd.h>

#include "test_cases.h"

enum { THREAD_COUNT = 4, MESSAGE_BYTES = 200000, TASK_COUNT = 24 };

static int rank, size;
static char message[THREAD_COUNT + 1][2][MESSAGE_BYTES];
static char unused_global[8 << 20];

[[gnu::noinline]] static double compute(int iteration_count)
{
    volatile double value = 1;
    for (int i = 0; i < iteration_count; i++)
        value = value * 0.999 + 1;
    return value;
}

/* Takes a time that depends on the platform, on the contexts and on `byte_count`. */
static void exchange(int tag, int byte_count)
{
    MPI_Sendrecv(message[tag][0], byte_count, MPI_BYTE, (rank + 1) % size, tag, message[tag][1],
                 byte_count, MPI_BYTE, (rank + size - 1) % size, tag, MPI_COMM_WORLD,
                 MPI_STATUS_IGNORE);
}

/* Thread 0 sleeps for longer than the exchange of the others takes on a fast network, and for less
 * time than it takes on a slow one. */
static void delay_by_platform(int thread)
{
    if (thread == 0)
        usleep(100);
    else
        exchange(thread, MESSAGE_BYTES);
}

static void connect_neighbours(void)
{
    exchange(0, 1);
    MPI_Barrier(MPI_COMM_WORLD);
}

static void run_pthreads(void *(*start)(void *))
{
    pthread_t threads[THREAD_COUNT];
    for (long i = 0; i < THREAD_COUNT; i++)
        pthread_create(&threads[i], NULL, start, (void *)i);
    for (int i = 0; i < THREAD_COUNT; i++)
        pthread_join(threads[i], NULL);
}

static void openmp_reductions(void)
{
    connect_neighbours();
    double sum = 0, max = 0;
    long count = 0;
#pragma omp parallel num_threads(THREAD_COUNT) reduction(+ : sum) reduction(max : max)
    {
        delay_by_platform(omp_get_thread_num());
        max = sum = compute(1000);
    }
#pragma omp parallel num_threads(THREAD_COUNT)
    {
        delay_by_platform(omp_get_thread_num());
#pragma omp for reduction(+ : count)
        for (int i = 0; i < 1000; i++)
            count += compute(i) > 0;
    }
    CHECK(count == 1000 && sum > max);
}

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static pthread_barrier_t barrier;
static double total;

static void *add_to_total(void *thread)
{
    delay_by_platform((int)(long)thread);
    pthread_barrier_wait(&barrier);
    delay_by_platform((int)(long)thread);
    const double value = compute(5000);
    pthread_mutex_lock(&mutex);
    total += value;
    pthread_mutex_unlock(&mutex);
    return NULL;
}

static void pthread_sum(void)
{
    connect_neighbours();
    pthread_barrier_init(&barrier, NULL, THREAD_COUNT);
    run_pthreads(add_to_total);
    CHECK(total > 0);
}

static sem_t turns[THREAD_COUNT + 1];

static void *take_turn(void *thread)
{
    usleep(1000 * (int)(long)thread + 1000);
    sem_wait(&turns[(long)thread]);
    exchange((int)(long)thread, 1000);
    sem_post(&turns[(long)thread + 1]);
    return NULL;
}

static void semaphore_chain(void)
{
    connect_neighbours();
    for (int i = 0; i <= THREAD_COUNT; i++)
        sem_init(&turns[i], 0, i == 0);
    run_pthreads(take_turn);
}

static void printed_timings(void)
{
    const double start_s = MPI_Wtime();
    double end_s = start_s, max_duration_s;
    for (int step = 0; step < 100; step++) {
        exchange(0, MESSAGE_BYTES);
        end_s = MPI_Wtime();
    }
    const double duration_s = end_s - start_s;
    MPI_Reduce(&duration_s, &max_duration_s, 1, MPI_DOUBLE, MPI_MAX, 0, MPI_COMM_WORLD);
    if (rank == 0)
        printf("%g s\n", max_duration_s);
}

[[gnu::noinline]] static void exchange_on_deep_stack(int depth)
{
    volatile char frame[1000] = { 0 };
    if (depth > 0)
        exchange_on_deep_stack(depth - 1);
    exchange(0, frame[0]);
}

static void memory_use(void)
{
    unused_global[rank] = 1;
    char *volatile sparse = malloc(64 << 20), *volatile leaked = malloc(40 << 20);
    memset(sparse, 1, 4 << 20);
    leaked[0] = 1;
    void *volatile small[3000];
    for (int i = 0; i < 3000; i++)
        small[i] = malloc(1000);
    void *registered;
    MPI_Alloc_mem(1 << 20, MPI_INFO_NULL, &registered);
    exchange_on_deep_stack(50);
    MPI_Free_mem(registered);
    char *volatile grown = realloc(sparse, 100 << 20);
    exchange(0, MESSAGE_BYTES);
    for (int i = 0; i < 3000; i++)
        free(small[i]);
    free(grown);
    printf("%d\n", unused_global[rank]);
}

static void writes_file(void)
{
    FILE *file = rank == 0 ? fopen("output.bin", "w") : NULL;
    if (file) {
        fwrite(message, 1, sizeof message, file);
        fclose(file);
    }
    MPI_Barrier(MPI_COMM_WORLD);
}

static void queries_cores(void)
{
    exchange(0, 1000 * (int)sysconf(_SC_NPROCESSORS_ONLN));
}

static void waits_for_deadline(void)
{
    connect_neighbours();
    const double end_s = MPI_Wtime() + 1e-3;
    for (int is_done = 0; !is_done;) {
        exchange(0, MESSAGE_BYTES);
        is_done = MPI_Wtime() > end_s;
        MPI_Bcast(&is_done, 1, MPI_INT, 0, MPI_COMM_WORLD);
    }
}

/* Its calls are always the same. */
static void works_if_slow(void)
{
    connect_neighbours();
    const double start_s = MPI_Wtime();
    exchange(0, MESSAGE_BYTES);
    compute(MPI_Wtime() - start_s > 100e-6 ? 100000 : 1000);
}

static void wildcard_race(void)
{
    connect_neighbours();
    if (rank == 0) {
        int first_tag;
        MPI_Recv(&first_tag, 1, MPI_INT, MPI_ANY_SOURCE, MPI_ANY_TAG, MPI_COMM_WORLD,
                 MPI_STATUS_IGNORE);
        MPI_Recv(&(int){ 0 }, 1, MPI_INT, MPI_ANY_SOURCE, MPI_ANY_TAG, MPI_COMM_WORLD,
                 MPI_STATUS_IGNORE);
        usleep(1000 * first_tag);
    }
    if (rank == 1)
        MPI_Send(message, MESSAGE_BYTES, MPI_BYTE, 2, 0, MPI_COMM_WORLD);
    if (rank == 2)
        MPI_Recv(message, MESSAGE_BYTES, MPI_BYTE, 1, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    if (rank == 3)
        usleep(500);
    if (rank >= 2)
        MPI_Send(&rank, 1, MPI_INT, 0, rank, MPI_COMM_WORLD);
}

static int next_task;

static void run_task_queue(int (*take_task)(void))
{
    connect_neighbours();
#pragma omp parallel num_threads(THREAD_COUNT)
    {
        delay_by_platform(omp_get_thread_num());
        while (take_task() < TASK_COUNT)
            usleep(20);
    }
}

static int take_under_lock(void)
{
    int task;
#pragma omp critical
    task = next_task++;
    return task;
}

static int take_atomically(void)
{
    return __atomic_fetch_add(&next_task, 1, __ATOMIC_RELAXED);
}

static void lock_queue(void)
{
    run_task_queue(take_under_lock);
}

static void atomic_queue(void)
{
    run_task_queue(take_atomically);
}

/* The order looks like a reduction's, but decides the work after the barrier. */
static void tickets(void)
{
    connect_neighbours();
#pragma omp parallel num_threads(THREAD_COUNT)
    {
        delay_by_platform(omp_get_thread_num());
        const int ticket = take_under_lock();
#pragma omp barrier
        usleep(100 * ticket * omp_get_thread_num());
    }
}

static void single_winner(void)
{
    connect_neighbours();
#pragma omp parallel num_threads(THREAD_COUNT)
    {
        delay_by_platform(omp_get_thread_num());
#pragma omp single
        usleep(100 * omp_get_thread_num());
    }
}

/* The calls of each thread are fixed, but which payload arrives first is not. */
static void shared_tag(void)
{
    connect_neighbours();
    int senders[THREAD_COUNT];
#pragma omp parallel num_threads(THREAD_COUNT)
    {
        const int thread = omp_get_thread_num();
        delay_by_platform(thread);
        MPI_Send(&thread, 1, MPI_INT, rank ^ 1, 99, MPI_COMM_WORLD);
    }
    for (int i = 0; i < THREAD_COUNT; i++)
        MPI_Recv(&senders[i], 1, MPI_INT, rank ^ 1, 99, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    usleep(1000 * senders[0]);
}

static void dynamic_loop(void)
{
#pragma omp parallel for schedule(dynamic) num_threads(THREAD_COUNT)
    for (int i = 0; i < TASK_COUNT; i++)
        usleep(i);
}

static void polling(void)
{
    MPI_Request request;
    MPI_Ibarrier(MPI_COMM_WORLD, &request);
    for (int is_done = 0; !is_done;)
        MPI_Test(&request, &is_done, MPI_STATUS_IGNORE);
}

static void reads_meminfo(void)
{
    FILE *file = fopen("/proc/meminfo", "r");
    CHECK(file && fclose(file) == 0);
}

/* Completes only while the messages are sent eagerly. */
static void unsafe_sends(void)
{
    MPI_Send(message[0], 1000, MPI_BYTE, rank ^ 1, 0, MPI_COMM_WORLD);
    MPI_Recv(message[1], 1000, MPI_BYTE, rank ^ 1, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
}

int main(int argc, char **argv)
{
    static const ProgramTestCase test_cases[] = {
        TEST_CASE(openmp_reductions), TEST_CASE(pthread_sum),
        TEST_CASE(semaphore_chain),   TEST_CASE(printed_timings),
        TEST_CASE(memory_use),        TEST_CASE(writes_file),
        TEST_CASE(queries_cores),     TEST_CASE(waits_for_deadline),
        TEST_CASE(works_if_slow),     TEST_CASE(wildcard_race),
        TEST_CASE(lock_queue),        TEST_CASE(atomic_queue),
        TEST_CASE(tickets),           TEST_CASE(single_winner),
        TEST_CASE(shared_tag),        TEST_CASE(dynamic_loop),
        TEST_CASE(polling),           TEST_CASE(reads_meminfo),
        TEST_CASE(unsafe_sends),
    };
    MPI_Init_thread(&argc, &argv, MPI_THREAD_MULTIPLE, &(int){ 0 });
    rank = get_comm_rank(MPI_COMM_WORLD);
    size = get_comm_size(MPI_COMM_WORLD);
    const int status =
        run_selected_test(argc, argv, test_cases, sizeof test_cases / sizeof *test_cases);
    MPI_Finalize();
    return status;
}
