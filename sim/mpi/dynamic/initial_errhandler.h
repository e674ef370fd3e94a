/* The error handler that the predefined communicators of a process start with. */
#pragma once

#include <mpi.h>

#include "sim/runtime/process.h"

typedef struct {
    const char *name; /* the value of the info key mpi_initial_errhandler */
    MPI_Errhandler handle;
} InitialErrhandler;

/* Stores the handler called `name`, or the default if `name` is nullptr, in `handler`. Returns
 * false if there is no such handler. */
bool initial_errhandler_parse(const char *name, InitialErrhandler *handler);

/* Takes ownership of `handlers`, which has one element per command of the spawned `job`. */
void initial_errhandler_set_for_job(Job *job, InitialErrhandler *handlers);

InitialErrhandler initial_errhandler_get(const Process *process);
