/* MPI Sessions. MPI_Init also opens a session. */
#pragma once

#include "sim/mpi/core/call.h"

/* A session stays allocated after it is closed, because groups and communicators may still
 * reference it. */
typedef struct Session {
    ErrorTarget errors; /* errors.handle is the program's MPI_Session */
    int thread_level;
    bool open;
    struct BsendBuffer *bsend_buffer;
} Session;

/* Not collective. The first session of a process is charged for library initialization, and
 * connects to no peer. */
Session *session_open(Call *call, int thread_level, Errhandler *handler);

/* Closing the last session of a process releases the library's memory and contexts. */
void session_close(Call *call, Session *session);
