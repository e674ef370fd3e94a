// run: -n 2 --compute none
// native
#include <threads.h>

#include "timing.h"

enum { THREAD_COUNT = 4 };

static mtx_t mutex;
static cnd_t condition;
static tss_t key;
static once_flag once = ONCE_FLAG_INIT;
static int arrival_count, init_count;
static _Atomic int destroyed_sum;

static void destroy_value(void *value)
{
    destroyed_sum += *(int *)value;
}

static void create_key(void)
{
    init_count++;
    CHECK(tss_create(&key, destroy_value) == thrd_success);
}

static int wait_for_all_threads(void *number)
{
    call_once(&once, create_key);
    tss_set(key, number);
    mtx_lock(&mutex);
    CHECK(mtx_trylock(&mutex) == thrd_success && mtx_unlock(&mutex) == thrd_success);
    arrival_count++;
    cnd_broadcast(&condition);
    while (arrival_count < THREAD_COUNT)
        cnd_wait(&condition, &mutex);
    mtx_unlock(&mutex);
    thrd_yield();
    if (*(int *)number % 2)
        thrd_exit(-*(int *)tss_get(key));
    return -*(int *)tss_get(key);
}

static int try_locking_held_mutex(void *unused)
{
    const struct timespec deadline = make_deadline(CLOCK_REALTIME, 10);
    return !unused && mtx_trylock(&mutex) == thrd_busy &&
           mtx_timedlock(&mutex, &deadline) == thrd_timedout;
}

int main(void)
{
    int numbers[THREAD_COUNT] = { 1, 2, 3, 4 }, result;
    thrd_t threads[THREAD_COUNT];
    mtx_init(&mutex, mtx_timed | mtx_recursive);
    cnd_init(&condition);
    for (int i = 0; i < THREAD_COUNT; i++)
        CHECK(thrd_create(&threads[i], wait_for_all_threads, &numbers[i]) == thrd_success);
    for (int i = 0; i < THREAD_COUNT; i++) {
        CHECK(!thrd_equal(threads[i], thrd_current()));
        CHECK(thrd_join(threads[i], &result) == thrd_success && result == -numbers[i]);
    }
    CHECK(init_count == 1 && destroyed_sum == 10);

    const double start_s = get_time_s();
    mtx_lock(&mutex);
    thrd_create(&threads[0], try_locking_held_mutex, NULL);
    CHECK(thrd_join(threads[0], &result) == thrd_success && result);
    const struct timespec deadline = make_deadline(CLOCK_REALTIME, 10);
    CHECK(cnd_timedwait(&condition, &mutex, &deadline) == thrd_timedout);
    CHECK(thrd_sleep(&(struct timespec){ .tv_nsec = 10000000 }, NULL) == 0);
    CHECK_ELAPSED(start_s, 0.03, 1e-3);
    mtx_unlock(&mutex);
    mtx_destroy(&mutex);
    cnd_destroy(&condition);
    finish_checks();
    return 0;
}
