/* A wrapper around MPI_Test. It is included, or compiled as a translation unit of its own. */
#pragma once

#include <mpi.h>

int test_request(MPI_Request *request);

__attribute__((noinline)) int test_request(MPI_Request *request)
{
    int done = 0;
    MPI_Test(request, &done, MPI_STATUS_IGNORE);
    return done;
}
