/* Functions with hidden static state, implemented with their reentrant variants. */
#include <string.h>

#include "sim/api/libc/state.h"
#include "sim/api/wrap.h"

DEFINE_ATTACHMENT(Process, process_find_libc)

static struct random_data *get_random_generator(void)
{
    ProcessLibc *libc = libc_get_process_state();
    if (G_UNLIKELY(!libc->random_state)) {
        libc->random_state = (char *)libc->default_random_state;
        initstate_r(1, libc->random_state, sizeof libc->default_random_state, &libc->random);
    }
    return &libc->random;
}

WRAP(long, random, (void))
{
    int32_t result;
    random_r(get_random_generator(), &result);
    return result;
}

WRAP(int, rand, (void))
{
    return (int)__wrap_random();
}

WRAP(void, srandom, (unsigned seed))
{
    srandom_r(seed, get_random_generator());
}
WRAP_ALIAS(srand, srandom);

/* Returns the previous state array, or nullptr if `result` shows that switching to `state` failed.
 */
static char *record_random_state(char *state, int result)
{
    char *previous = libc_get_process_state()->random_state;
    if (result != 0)
        return nullptr;
    libc_get_process_state()->random_state = state;
    return previous;
}

WRAP(char *, initstate, (unsigned seed, char *state, size_t bytes))
{
    return record_random_state(state, initstate_r(seed, state, bytes, get_random_generator()));
}

WRAP(char *, setstate, (char *state))
{
    return record_random_state(state, setstate_r(state, get_random_generator()));
}

#define WRAP_RAND48(Result, name, name_with_state)                               \
    WRAP(Result, name, (void))                                                   \
    {                                                                            \
        Result result;                                                           \
        name##_r(&libc_get_process_state()->drand48, &result);                   \
        return result;                                                           \
    }                                                                            \
    WRAP(Result, name_with_state, (unsigned short state[3]))                     \
    {                                                                            \
        Result result;                                                           \
        name_with_state##_r(state, &libc_get_process_state()->drand48, &result); \
        return result;                                                           \
    }

WRAP_RAND48(double, drand48, erand48)
WRAP_RAND48(long, lrand48, nrand48)
WRAP_RAND48(long, mrand48, jrand48)

WRAP(void, srand48, (long seed))
{
    srand48_r(seed, &libc_get_process_state()->drand48);
}

WRAP(unsigned short *, seed48, (unsigned short seed[3]))
{
    seed48_r(seed, &libc_get_process_state()->drand48);
    return libc_get_process_state()->drand48.__old_x;
}

WRAP(void, lcong48, (unsigned short parameters[7]))
{
    lcong48_r(parameters, &libc_get_process_state()->drand48);
}

WRAP(char *, strtok, (char *text, const char *separators))
{
    return strtok_r(text, separators, &libc_get_process_state()->strtok_position);
}

WRAP(struct tm *, gmtime, (const time_t *time))
{
    return gmtime_r(time, &libc_get_process_state()->broken_down_time);
}

WRAP(struct tm *, localtime, (const time_t *time))
{
    tzset();
    return localtime_r(time, &libc_get_process_state()->broken_down_time);
}

WRAP(char *, asctime, (const struct tm *time))
{
    return asctime_r(time, libc_get_process_state()->time_text);
}

WRAP(char *, ctime, (const time_t *time))
{
    return __wrap_asctime(__wrap_localtime(time));
}

WRAP(int, hcreate, (size_t entry_count))
{
    return hcreate_r(entry_count, &libc_get_process_state()->hsearch_table);
}

WRAP(ENTRY *, hsearch, (ENTRY item, ACTION action))
{
    ENTRY
    *found;
    hsearch_r(item, action, &found, &libc_get_process_state()->hsearch_table);
    return found;
}

WRAP(void, hdestroy, (void))
{
    hdestroy_r(&libc_get_process_state()->hsearch_table);
}
