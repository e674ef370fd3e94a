/* The C library's internal state is private to each process, although the processes interleave. */
// run: -n 3 --compute none
#define _GNU_SOURCE
#include <getopt.h>
#include <mpi.h>
#include <search.h>
#include <signal.h>
#include <string.h>
#include <time.h>

#include "check.h"

static int rank;

static void yield_to_other_ranks(void)
{
    MPI_Barrier(MPI_COMM_WORLD);
}

static void test_random(void)
{
    CHECK(rand() == 1804289383); /* the first value after srand(1) */
    srand(rank + 2);
    srand48(rank);
    const long expected[] = { rand(), random(), lrand48(), mrand48() };
    const double fraction = drand48();
    srandom(rank + 2);
    srand48(rank);
    yield_to_other_ranks();
    CHECK(rand() == expected[0] && lrand48() == expected[2]);
    yield_to_other_ranks();

    int32_t other_state[16];
    char *default_state = initstate(5, (char *)other_state, sizeof other_state);
    random();
    yield_to_other_ranks();
    CHECK(setstate(default_state) == (char *)other_state);
    CHECK(random() == expected[1] && mrand48() == expected[3] && drand48() == fraction);
}

static void test_static_results(void)
{
    char text[32];
    sprintf(text, "first,%d", rank);
    strtok(text, ",");
    const struct tm *date = gmtime(&(time_t){ rank * 86400L });
    const char *line = asctime(date);
    CHECK(hcreate(8) && hsearch((ENTRY){ "key", &rank }, ENTER));
    yield_to_other_ranks();
    CHECK(atoi(strtok(NULL, ",")) == rank);
    CHECK(date->tm_yday == rank && atoi(line + 8) == rank + 1);
    CHECK(hsearch((ENTRY){ "key", NULL }, FIND)->data == &rank);
    hdestroy();
}

/* Other ranks run in the middle of a group of short options, and before operands are permuted. */
static void test_getopt(void)
{
    char value[16], short_options[] = "-aba";
    short_options[2] = rank % 2 ? 'b' : 'a';
    sprintf(value, "--size=%d", rank);
    char *arguments[] = { "name", "one", short_options, "two", value, "--flag", "-z", NULL };
    int flag = 0;
    const struct option long_options[] = { { "size", 1, NULL, 's' },
                                           { "flag", 0, &flag, 1 },
                                           { 0 } };
    const int expected[] = { 'a', short_options[2], 'a', 's', 0, '?', -1 };
    opterr = 0;
    for (int i = 0; i < 7; i++) {
        CHECK(getopt_long(7, arguments, "ab", long_options, NULL) == expected[i]);
        yield_to_other_ranks();
        CHECK(expected[i] != 's' || atoi(optarg) == rank);
        CHECK(flag == (expected[i] == 0));
        flag = 0;
    }
    CHECK(optopt == 'z' && optind == 5);
    CHECK(strcmp(arguments[5], "one") == 0 && strcmp(arguments[6], "two") == 0);

    optind = 1;
    CHECK(getopt(3, (char *[]){ "name", "-x", value, NULL }, "x:") == 'x' && optarg == value);
}

static volatile sig_atomic_t signal_count;

static void handle_signal(int signal_number)
{
    signal_count += signal_number == SIGUSR1;
}

static void test_signals(void)
{
    signal(SIGUSR1, rank % 2 ? handle_signal : SIG_IGN);
    yield_to_other_ranks();
    raise(SIGUSR1);
    CHECK(signal_count == rank % 2);

    sigset_t signal_set;
    sigemptyset(&signal_set);
    sigaddset(&signal_set, SIGUSR1);
    sigprocmask(SIG_BLOCK, &signal_set, NULL);
    raise(SIGUSR1);
    CHECK(signal_count == rank % 2);
    sigprocmask(SIG_UNBLOCK, &signal_set, NULL);
    CHECK(signal_count == 2 * (rank % 2));
}

static void test_reused_large_blocks_are_zeroed(void)
{
    enum { BLOCK_BYTES = 2 << 20, ALIGNMENT = 1 << 16 };
    for (int i = 0; i < 3; i++) {
        char *volatile block = calloc(1, BLOCK_BYTES);
        CHECK(block[0] == 0 && block[BLOCK_BYTES - 1] == 0);
        block[0] = block[BLOCK_BYTES - 1] = 1;
        free(block);
    }
    void *volatile aligned = aligned_alloc(ALIGNMENT, BLOCK_BYTES);
    CHECK((size_t)aligned % ALIGNMENT == 0);
    free(aligned);
}

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    test_random();
    test_static_results();
    test_getopt();
    test_signals();
    test_reused_large_blocks_are_zeroed();
    finish_checks();
    return MPI_Finalize();
}
