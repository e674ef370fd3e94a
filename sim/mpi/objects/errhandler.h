/* Error handlers. */
#pragma once

#include "sim/mpi/core/mpi_process.h"

/* The program's error handler function; `handle` points to a handle of any type. */
typedef void ErrorFunction(void *handle, int *code, ...);

typedef struct Errhandler {
    MPI_Errhandler handle;
    ErrorFunction *function; /* nullptr in a predefined handler, which uses no field below */
    HandleKind kind;         /* the object type that the handler is valid for */
    MpiProcess *mpi;
    int ref_count;
    int handle_ref_count; /* the part of `ref_count` that the program owns */
} Errhandler;

/* Embedded in each object that has an error handler. */
typedef struct ErrorTarget {
    HandleKind kind; /* communicator, window, file or session */
    void *handle;
    Errhandler *handler; /* nullptr means MPI_ERRORS_ARE_FATAL; holds a reference */
} ErrorTarget;

MPI_Errhandler errhandler_create(MpiProcess *mpi, HandleKind kind, ErrorFunction *function);

/* Returns the handler for `handle`, or nullptr unless `handle` is predefined or the program still
 * owns a reference. */
Errhandler *errhandler_find(MpiProcess *mpi, MPI_Errhandler handle);

/* Returns the handler that the predefined communicators of `mpi` start with, which also handles
 * errors outside the world model. nullptr means MPI_ERRORS_ARE_FATAL. */
Errhandler *errhandler_get_initial(MpiProcess *mpi);

/* Add and release one of the program's references to `handler`. */
MPI_Errhandler errhandler_create_handle(Errhandler *handler);
void errhandler_free_handle(Errhandler *handler);

/* Both functions accept a nullptr `handler`. */
Errhandler *errhandler_ref(Errhandler *handler);
void errhandler_unref(Errhandler *handler);

/* Invokes the handler of `target` with `error` and returns the error code for the program. A fatal
 * handler prints the rank, `call_name`, `message` and file:line, and aborts the run. A nullptr
 * `target` selects MPI_COMM_SELF or, if the program has set no handler on MPI_COMM_SELF,
 * MPI_COMM_WORLD, as before MPI 4. */
int errhandler_raise(Thread *thread, const ErrorTarget *target, const char *call_name, int error,
                     const char *message);
