// run: -n 4 --compute none
// run: -N 5 --ppn 1
/* The floating-point environment belongs to a thread, and a reduction runs in its caller's context.
 */
#include <fenv.h>
#include <pthread.h>

#include "test_cases.h"

static int rank;

static void check_exception_flags(void)
{
    volatile double zero = 0;
    volatile long double long_zero = 0;
    feclearexcept(FE_ALL_EXCEPT);
    if (rank == 1)
        zero = 1 / zero;
    if (rank == 2)
        long_zero = long_zero * (1 / long_zero);
    const int expected = rank == 1 ? FE_DIVBYZERO : rank == 2 ? FE_DIVBYZERO | FE_INVALID : 0;
    for (int i = 0; i < 3; i++) {
        MPI_Barrier(MPI_COMM_WORLD);
        CHECK(fetestexcept(FE_ALL_EXCEPT & ~FE_INEXACT) == expected);
    }
}

static void *raise_overflow(void *unused)
{
    CHECK(fegetround() == FE_UPWARD && fetestexcept(FE_UNDERFLOW));
    feraiseexcept(FE_OVERFLOW);
    fesetround(FE_DOWNWARD);
    return unused;
}

static void check_thread_inherits_copy(void)
{
    pthread_t thread;
    fesetround(FE_UPWARD);
    feraiseexcept(FE_UNDERFLOW);
    pthread_create(&thread, NULL, raise_overflow, NULL);
    pthread_join(thread, NULL);
    CHECK(fegetround() == FE_UPWARD && !fetestexcept(FE_OVERFLOW));
}

static void check_reduction_rounding(void)
{
    MPI_Comm pair;
    double value = rank % 2 ? 1e-30 : 1, sum;
    MPI_Comm_split(MPI_COMM_WORLD, rank / 2, 0, &pair);
    fesetround(rank / 2 == 0 ? FE_UPWARD : FE_TONEAREST);
    MPI_Allreduce(&value, &sum, 1, MPI_DOUBLE, MPI_SUM, pair);
    CHECK(rank / 2 == 0 ? sum > 1 : sum == 1);
    MPI_Comm_free(&pair);
}

static long get_environment_rank(void)
{
    const char *text = getenv("PMI_RANK");
    return text ? strtol(text, NULL, 10) : -1;
}

static void add_in_own_context(void *in, void *inout, int *count, MPI_Datatype *type)
{
    CHECK(*count == 1 && *type == MPI_INT);
    CHECK(get_environment_rank() == rank);
    CHECK(fegetround() == (rank % 2 ? FE_DOWNWARD : FE_TOWARDZERO));
    *(int *)inout += *(int *)in;
}

static void check_user_operation(void)
{
    MPI_Op op;
    int one = 1, sum;
    fesetround(rank % 2 ? FE_DOWNWARD : FE_TOWARDZERO);
    MPI_Op_create(add_in_own_context, 1, &op);
    MPI_Allreduce(&one, &sum, 1, MPI_INT, op, MPI_COMM_WORLD);
    CHECK(sum == get_comm_size(MPI_COMM_WORLD) && get_environment_rank() == rank);
    MPI_Op_free(&op);
}

int main(int argc, char **argv)
{
    CHECK(!fetestexcept(FE_ALL_EXCEPT & ~FE_INEXACT));
    MPI_Init(&argc, &argv);
    rank = get_comm_rank(MPI_COMM_WORLD);
    check_exception_flags();
    check_thread_inherits_copy();
    check_reduction_rounding();
    check_user_operation();
    finish_checks();
    return MPI_Finalize();
}
