/* A program's definitions interpose on those of the C library and MPI, and dlsym() returns the
 * calling process's copy. */
// run: -n 3 --compute none
#define _GNU_SOURCE
#include <dlfcn.h>
#include <mpi.h>

#include "check.h"

int barrier_count;

long random(void)
{
    return 4;
}

int MPI_Barrier(MPI_Comm comm)
{
    barrier_count++;
    return PMPI_Barrier(comm);
}

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    long (*volatile random_function)(void) = random;
    CHECK(random_function() == 4);
    MPI_Barrier(MPI_COMM_WORLD);
    CHECK(barrier_count == 1);

    int (*next_barrier)(MPI_Comm) = dlsym(RTLD_NEXT, "MPI_Barrier");
    CHECK(next_barrier(MPI_COMM_WORLD) == MPI_SUCCESS && barrier_count == 1);
    CHECK(dlsym(RTLD_DEFAULT, "MPI_Barrier") == MPI_Barrier);
    CHECK(!dlsym(RTLD_DEFAULT, "no_such_name") && dlerror());
    finish_checks();
    return MPI_Finalize();
}
