// run: -n 2 --compute none
// run: -n 1
// native
#define _GNU_SOURCE
#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <sched.h>
#include <semaphore.h>
#include <unistd.h>

#include "timing.h"

enum { THREAD_COUNT = 5, ROUND_COUNT = 200 };

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t condition = PTHREAD_COND_INITIALIZER;
static pthread_rwlock_t rwlock = PTHREAD_RWLOCK_INITIALIZER;
static pthread_spinlock_t spinlock;
static pthread_barrier_t barrier;
static sem_t semaphore;
static long counts[5], sequence_number, serial_thread_count, reader_count, max_reader_count;

static void run_threads(int thread_count, void *(*thread_function)(void *))
{
    pthread_t threads[THREAD_COUNT];
    for (long i = 0; i < thread_count; i++)
        CHECK(pthread_create(&threads[i], NULL, thread_function, (void *)i) == 0);
    for (int i = 0; i < thread_count; i++)
        CHECK(pthread_join(threads[i], NULL) == 0);
}

/* Loses updates to `count` unless the caller ensures mutual exclusion. */
static void increment_nonatomically(long *count)
{
    const long old_count = *count;
    usleep(1);
    *count = old_count + 1;
}

static void *increment_under_locks(void *unused)
{
    for (int i = 0; i < ROUND_COUNT; i++) {
        pthread_mutex_lock(&mutex);
        increment_nonatomically(&counts[0]);
        pthread_mutex_unlock(&mutex);
        while (pthread_mutex_trylock(&mutex) != 0)
            continue;
        increment_nonatomically(&counts[0]);
        pthread_mutex_unlock(&mutex);
        pthread_rwlock_wrlock(&rwlock);
        increment_nonatomically(&counts[1]);
        pthread_rwlock_unlock(&rwlock);
        sem_wait(&semaphore);
        increment_nonatomically(&counts[2]);
        sem_post(&semaphore);
    }
    pthread_spin_lock(&spinlock);
    increment_nonatomically(&counts[3]);
    pthread_spin_unlock(&spinlock);
    return unused;
}

static void *run_round_robin(void *thread_index)
{
    for (int i = 0; i < ROUND_COUNT; i++) {
        pthread_mutex_lock(&mutex);
        while (sequence_number % THREAD_COUNT != (long)thread_index)
            pthread_cond_wait(&condition, &mutex);
        sequence_number++;
        pthread_cond_broadcast(&condition);
        pthread_mutex_unlock(&mutex);
        const int barrier_result = pthread_barrier_wait(&barrier);
        CHECK(sequence_number == (i + 1) * THREAD_COUNT);
        if (barrier_result != 0)
            serial_thread_count++;
        pthread_barrier_wait(&barrier);
    }
    return NULL;
}

static void *share_read_lock(void *unused)
{
    pthread_rwlock_rdlock(&rwlock);
    __atomic_add_fetch(&reader_count, 1, __ATOMIC_SEQ_CST);
    pthread_barrier_wait(&barrier);
    max_reader_count = reader_count;
    CHECK(pthread_rwlock_trywrlock(&rwlock) == EBUSY);
    pthread_rwlock_unlock(&rwlock);
    return unused;
}

static void *check_lock_timeouts(void *unused)
{
    const double start_s = get_time_s();
    struct timespec deadline = make_deadline(CLOCK_REALTIME, 10);
    CHECK(pthread_mutex_timedlock(&mutex, &deadline) == ETIMEDOUT);
    deadline = make_deadline(CLOCK_MONOTONIC, 10);
    CHECK(pthread_rwlock_clockrdlock(&rwlock, CLOCK_MONOTONIC, &deadline) == ETIMEDOUT);
    deadline = make_deadline(CLOCK_REALTIME, 10);
    CHECK(sem_timedwait(&semaphore, &deadline) == -1 && errno == ETIMEDOUT);
    CHECK(sem_trywait(&semaphore) == -1 && errno == EAGAIN);
    CHECK_ELAPSED(start_s, 0.03, 1e-3);
    return unused;
}

static void test_timeouts(void)
{
    pthread_mutex_lock(&mutex);
    pthread_rwlock_wrlock(&rwlock);
    sem_wait(&semaphore);
    run_threads(1, check_lock_timeouts);

    pthread_condattr_t attributes;
    pthread_cond_t monotonic;
    pthread_condattr_init(&attributes);
    pthread_condattr_setclock(&attributes, CLOCK_MONOTONIC);
    pthread_cond_init(&monotonic, &attributes);
    const double start_s = get_time_s();
    struct timespec deadline = make_deadline(CLOCK_MONOTONIC, 20);
    CHECK(pthread_cond_timedwait(&monotonic, &mutex, &deadline) == ETIMEDOUT);
    CHECK_ELAPSED(start_s, 0.02, 1e-3);
    CHECK(pthread_mutex_trylock(&mutex) == EBUSY);
    deadline.tv_nsec = -1;
    CHECK(pthread_cond_timedwait(&monotonic, &mutex, &deadline) == EINVAL);
}

static void test_mutex_types(void)
{
    pthread_mutex_t recursive = PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP, errorcheck;
    CHECK(pthread_mutex_lock(&recursive) == 0 && pthread_mutex_trylock(&recursive) == 0);
    CHECK(pthread_mutex_unlock(&recursive) == 0 && pthread_mutex_unlock(&recursive) == 0);
    CHECK(pthread_mutex_unlock(&recursive) == EPERM);

    pthread_mutexattr_t attributes;
    pthread_mutexattr_init(&attributes);
    pthread_mutexattr_settype(&attributes, PTHREAD_MUTEX_ERRORCHECK);
    pthread_mutex_init(&errorcheck, &attributes);
    CHECK(pthread_cond_wait(&condition, &errorcheck) == EPERM);
    CHECK(pthread_mutex_lock(&errorcheck) == 0);
    CHECK(pthread_mutex_lock(&errorcheck) == EDEADLK);
    CHECK(pthread_mutex_destroy(&errorcheck) == EBUSY);
    CHECK(pthread_mutex_unlock(&errorcheck) == 0 && pthread_mutex_destroy(&errorcheck) == 0);
}

static void test_many_mutexes(void)
{
    enum { MUTEX_COUNT = 20000 };
    static pthread_mutex_t mutexes[MUTEX_COUNT];
    for (int i = 0; i < MUTEX_COUNT; i++) {
        pthread_mutex_lock(&mutexes[i]);
        if (i % 3)
            pthread_mutex_unlock(&mutexes[i]);
    }
    for (int i = 0; i < MUTEX_COUNT; i++)
        CHECK(pthread_mutex_trylock(&mutexes[i]) == (i % 3 ? 0 : EBUSY));
}

static void test_named_semaphore(void)
{
    char name[40];
    int value;
    snprintf(name, sizeof name, "/epsim-test-%d", getpid());
    CHECK(sem_open(name, 0) == SEM_FAILED && errno == ENOENT);
    sem_t *created = sem_open(name, O_CREAT | O_EXCL, 0600, 2), *opened = sem_open(name, 0);
    CHECK(sem_open(name, O_CREAT | O_EXCL, 0600, 2) == SEM_FAILED && errno == EEXIST);
    CHECK(sem_unlink(name) == 0 && sem_wait(created) == 0 && sem_close(created) == 0);
    CHECK(sem_getvalue(opened, &value) == 0 && value == 1 && sem_close(opened) == 0);
}

int main(void)
{
    pthread_spin_init(&spinlock, PTHREAD_PROCESS_PRIVATE);
    pthread_barrier_init(&barrier, NULL, THREAD_COUNT);
    sem_init(&semaphore, 0, 1);
    run_threads(THREAD_COUNT, increment_under_locks);
    CHECK(counts[0] == 2 * THREAD_COUNT * ROUND_COUNT && counts[3] == THREAD_COUNT);
    CHECK(counts[1] == THREAD_COUNT * ROUND_COUNT && counts[2] == THREAD_COUNT * ROUND_COUNT);
    run_threads(THREAD_COUNT, run_round_robin);
    CHECK(serial_thread_count == ROUND_COUNT);
    run_threads(THREAD_COUNT, share_read_lock);
    CHECK(max_reader_count == THREAD_COUNT);
    test_timeouts();
    test_mutex_types();
    test_many_mutexes();
    test_named_semaphore();
    finish_checks();
    return 0;
}
