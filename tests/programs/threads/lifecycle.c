// run: -n 2 --compute none
// run: -n 1
// native
#define _GNU_SOURCE
#include <errno.h>
#include <pthread.h>
#include <semaphore.h>
#include <signal.h>
#include <string.h>
#include <unistd.h>

#include "timing.h"

static pthread_mutex_t mutex = PTHREAD_ERRORCHECK_MUTEX_INITIALIZER_NP;
static pthread_once_t once = PTHREAD_ONCE_INIT;
static pthread_key_t key;
static sem_t semaphore;
static char events[16];
static int init_count, destructor_call_count, main_thread_joined;

static pthread_t start_thread(void *(*thread_function)(void *), void *argument)
{
    pthread_t thread;
    CHECK(pthread_create(&thread, NULL, thread_function, argument) == 0);
    return thread;
}

static void *join_thread(pthread_t thread)
{
    void *result;
    CHECK(pthread_join(thread, &result) == 0);
    return result;
}

static void record_event(void *letter)
{
    strncat(events, letter, 1);
}

static void *exit_with_cleanup_handlers(void *result)
{
    pthread_cleanup_push(record_event, "a");
    pthread_cleanup_push(record_event, "b");
    pthread_cleanup_push(record_event, "x");
    pthread_cleanup_pop(0);
    pthread_cleanup_push(record_event, "c");
    pthread_cleanup_pop(1);
    pthread_exit(result);
    pthread_cleanup_pop(0);
    pthread_cleanup_pop(0);
}

static void *sleep_50_ms(void *result)
{
    usleep(50000);
    return result;
}

static void test_joins(void)
{
    CHECK(join_thread(start_thread(exit_with_cleanup_handlers, &key)) == &key &&
          strcmp(events, "cba") == 0);
    CHECK(pthread_join(pthread_self(), NULL) == EDEADLK);

    const double start_s = get_time_s();
    const pthread_t sleeper = start_thread(sleep_50_ms, &once);
    const struct timespec deadline = make_deadline(CLOCK_REALTIME, 1);
    void *result;
    CHECK(!pthread_equal(sleeper, pthread_self()) && pthread_kill(sleeper, 0) == 0);
    CHECK(pthread_timedjoin_np(sleeper, NULL, &deadline) == ETIMEDOUT);
    while (pthread_tryjoin_np(sleeper, &result) == EBUSY)
        continue;
    CHECK(result == &once);
    CHECK_ELAPSED(start_s, 0.05, 1e-3);
}

static void *use_large_stack(void *unused)
{
    volatile char large_array[24 << 20];
    for (size_t i = sizeof large_array; i > 0; i -= 1 << 16)
        large_array[i - 1] = 1;

    pthread_attr_t attributes;
    char *stack_base, name[16];
    size_t stack_bytes;
    int detach_state;
    CHECK(pthread_getattr_np(pthread_self(), &attributes) == 0);
    pthread_attr_getstack(&attributes, (void **)&stack_base, &stack_bytes);
    pthread_attr_getdetachstate(&attributes, &detach_state);
    CHECK(stack_base < large_array && large_array + sizeof large_array < stack_base + stack_bytes &&
          detach_state == PTHREAD_CREATE_DETACHED);
    CHECK(pthread_setname_np(pthread_self(), "a name that is too long") == ERANGE);
    CHECK(pthread_setname_np(pthread_self(), "big") == 0);
    CHECK(pthread_getname_np(pthread_self(), name, sizeof name) == 0 && strcmp(name, "big") == 0);
    sem_post(&semaphore);
    return unused;
}

static void test_attributes(void)
{
    pthread_attr_t attributes;
    pthread_t thread;
    cpu_set_t cores;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, 32 << 20);
    pthread_attr_setdetachstate(&attributes, PTHREAD_CREATE_DETACHED);
    CHECK(pthread_create(&thread, &attributes, use_large_stack, NULL) == 0);
    sem_wait(&semaphore);
    CHECK(pthread_getaffinity_np(pthread_self(), sizeof cores, &cores) == 0 && CPU_COUNT(&cores));
    CHECK(pthread_setaffinity_np(pthread_self(), sizeof cores, &cores) == 0);
}

static void destroy_value(void *value)
{
    __atomic_add_fetch(&destructor_call_count, 1, __ATOMIC_SEQ_CST);
    if (value != &key)
        pthread_setspecific(key, &key);
}

static void create_key(void)
{
    usleep(1000);
    pthread_key_create(&key, destroy_value);
    init_count++;
}

static void *use_key(void *value)
{
    pthread_once(&once, create_key);
    CHECK(init_count == 1 && !pthread_getspecific(key));
    pthread_setspecific(key, value);
    usleep(100);
    return pthread_getspecific(key);
}

static void test_keys(void)
{
    const pthread_t first = start_thread(use_key, events),
                    second = start_thread(use_key, events + 1);
    CHECK(join_thread(first) == events && join_thread(second) == events + 1 &&
          destructor_call_count == 4);
    pthread_setspecific(key, events);
    CHECK(pthread_key_delete(key) == 0 && pthread_key_create(&key, NULL) == 0);
    CHECK(!pthread_getspecific(key));
}

static void unlock_mutex(void *unused)
{
    CHECK(pthread_mutex_unlock(&mutex) == 0 && !unused);
}

static void *wait_forever(void *unused)
{
    static pthread_cond_t unsignaled = PTHREAD_COND_INITIALIZER;
    pthread_mutex_lock(&mutex);
    pthread_cleanup_push(unlock_mutex, NULL);
    for (;;)
        pthread_cond_wait(&unsignaled, &mutex);
    pthread_cleanup_pop(0);
    return unused;
}

static void *sleep_1000_s(void *unused)
{
    sleep(1000);
    return unused;
}

static void *poll_for_cancellation(void *unused)
{
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, NULL);
    usleep(20000);
    record_event("d");
    pthread_setcancelstate(PTHREAD_CANCEL_ENABLE, NULL);
    for (;;)
        pthread_testcancel();
    return unused;
}

static void *spin_forever(void *unused)
{
    pthread_setcanceltype(PTHREAD_CANCEL_ASYNCHRONOUS, NULL);
    for (;;)
        continue;
    return unused;
}

static void test_cancellation(void)
{
    void *(*const thread_functions[])(void *) = { wait_forever, sleep_1000_s, poll_for_cancellation,
                                                  spin_forever };
    const double start_s = get_time_s();
    for (int i = 0; i < 4; i++) {
        const pthread_t thread = start_thread(thread_functions[i], NULL);
        usleep(5000);
        CHECK(pthread_cancel(thread) == 0 && join_thread(thread) == PTHREAD_CANCELED);
    }
    CHECK_ELAPSED(start_s, 0.035, 2e-3);
    CHECK(pthread_mutex_trylock(&mutex) == 0 && strcmp(events, "cbad") == 0);
}

static void *join_main_thread(void *main_thread)
{
    main_thread_joined = join_thread(*(pthread_t *)main_thread) == &semaphore;
    return NULL;
}

static void check_main_thread_joined(void)
{
    if (!main_thread_joined)
        _exit(1);
    finish_checks();
}

static int attempt_count;

static void block_on_first_attempt(void)
{
    if (attempt_count++ == 0) {
        sem_post(&semaphore);
        pause();
    }
}

static void *call_once_routine(void *once_control)
{
    sigset_t mask;
    CHECK(pthread_sigmask(SIG_BLOCK, NULL, &mask) == 0 && sigismember(&mask, SIGUSR2));
    pthread_once(once_control, block_on_first_attempt);
    return NULL;
}

static void test_cancelled_once_and_inherited_mask(void)
{
    static pthread_once_t once_control = PTHREAD_ONCE_INIT;
    sigset_t mask;
    sigemptyset(&mask);
    sigaddset(&mask, SIGUSR2);
    pthread_sigmask(SIG_BLOCK, &mask, NULL);
    sem_init(&semaphore, 0, 0);
    const pthread_t first = start_thread(call_once_routine, &once_control);
    sem_wait(&semaphore);
    pthread_cancel(first);
    call_once_routine(&once_control);
    CHECK(attempt_count == 2 && pthread_join(first, NULL) == 0);
}

int main(void)
{
    static pthread_t initial_thread;
    sem_init(&semaphore, 0, 0);
    test_joins();
    test_attributes();
    test_keys();
    test_cancellation();
    test_cancelled_once_and_inherited_mask();
    initial_thread = pthread_self();
    atexit(check_main_thread_joined);
    start_thread(join_main_thread, &initial_thread);
    pthread_exit(&semaphore);
}
