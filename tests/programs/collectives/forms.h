/* Runs a collective in the form that `form` selects: blocking, nonblocking or persistent. */
#pragma once

#include <mpi.h>

enum { BLOCKING, NONBLOCKING, PERSISTENT, FORM_COUNT };

static inline void complete_collective(int form, MPI_Request *request)
{
    if (form == PERSISTENT)
        MPI_Start(request);
    MPI_Wait(request, MPI_STATUS_IGNORE);
    if (form == PERSISTENT)
        MPI_Request_free(request);
}

#define RUN_COLLECTIVE(form, Name, Iname, ...)                       \
    do {                                                             \
        MPI_Request request = MPI_REQUEST_NULL;                      \
        if ((form) == BLOCKING)                                      \
            MPI_##Name(__VA_ARGS__);                                 \
        else if ((form) == NONBLOCKING)                              \
            MPI_##Iname(__VA_ARGS__, &request);                      \
        else                                                         \
            MPI_##Name##_init(__VA_ARGS__, MPI_INFO_NULL, &request); \
        complete_collective(form, &request);                         \
    } while (0)
