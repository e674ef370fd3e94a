/* Work in prebuilt libraries and in copies, followed by an MPI call from another function.
 * Usage: library_calls library | copies | wrappers */
#define _GNU_SOURCE
#include <mpi.h>
#include <string.h>

static constexpr int STEP_COUNT = 200;
static constexpr size_t UNIT_BYTES = 1 << 14;

static char source[4 * UNIT_BYTES], target[4 * UNIT_BYTES];
static volatile size_t unit_bytes = UNIT_BYTES;

[[gnu::noinline]] static void scramble_long_array(void)
{
    memfrob(source, 3 * unit_bytes);
}

[[gnu::noinline]] static void scramble_short_array(void)
{
    memfrob(source, unit_bytes);
}

[[gnu::noinline]] static void copy_long_array(void)
{
    memcpy(target, source, 3 * unit_bytes);
}

[[gnu::noinline]] static void copy_short_array(void)
{
    memcpy(target, source, unit_bytes);
}

/* Does `extra_work`, below 32, after its MPI call: each line of an asm statement counts as 1. */
[[gnu::noinline]] int get_rank(int extra_work)
{
    int rank;
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    if (extra_work & 1)
        __asm__ volatile("nop");
    if (extra_work & 2)
        __asm__ volatile("nop\nnop");
    if (extra_work & 4)
        __asm__ volatile("nop\nnop\nnop\nnop");
    if (extra_work & 8)
        __asm__ volatile("nop\nnop\nnop\nnop\nnop\nnop\nnop\nnop");
    if (extra_work & 16)
        __asm__ volatile("nop\nnop\nnop\nnop\nnop\nnop\nnop\nnop\n"
                         "nop\nnop\nnop\nnop\nnop\nnop\nnop\nnop");
    return rank;
}

/* The compiler cannot tell whether this callee is instrumented, as for one in another file. */
int get_rank_alias(int extra_work);
__asm__(".set get_rank_alias, get_rank");

/* For one `extra_work`, the second call leaves the work counter as it found it. */
static void call_wrappers(void)
{
    static char text[4 << 20];
    memset(text, 1, sizeof text - 1);
    for (int extra_work = 0; extra_work < 32; extra_work++) {
        get_rank_alias(0);
        get_rank_alias(extra_work);
        text[0] = (char)(strlen(text) | 1);
    }
}

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    const char scenario = argv[1][0];
    memset(source, 1, sizeof source);
    memset(target, 1, sizeof target);
    if (scenario == 'w')
        call_wrappers();
    for (int step = 0; step < STEP_COUNT; step++) {
        if (scenario == 'l') {
            scramble_long_array();
            scramble_short_array();
        } else if (scenario == 'c') {
            copy_long_array();
            copy_short_array();
        }
        get_rank(0);
    }
    return MPI_Finalize();
}
