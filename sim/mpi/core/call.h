/* The state of one MPI call by the program. A Call records the first error; call_begin() and
 * call_end() handle timing, tracing and error handler invocation. */
#pragma once

#include "sim/mpi/objects/errhandler.h"

typedef struct Call {
    Thread *thread;
    MpiProcess *mpi;
    const char *name;
    int error;                       /* the first error code, or MPI_SUCCESS */
    char *error_message;             /* describes `error`; owned */
    const ErrorTarget *error_target; /* selects the error handler; nullptr for MPI_COMM_SELF's */
    struct Session *session;         /* the session of the arguments checked so far */
    ErrorTarget error_target_copy;   /* used if the target's object may be freed during the call */
    bool counted;                    /* included in mpi->threads_in_call_count */
    bool is_fortran;                 /* made through a Fortran binding */
} Call;

/* Begins the MPI function `name`, called from `call_site`. `allow_uninitialized` permits the call
 * before initialization, after finalization and from any thread. */
void call_begin(Call *call, const char *name, const void *call_site, bool allow_uninitialized);

/* Invokes the error handler if `call` has failed, and returns the error code. */
int call_end(Call *call);

/* Records `error_class` unless `call` has already failed. The message should name the invalid
 * argument and its value. */
[[gnu::cold, gnu::format(printf, 3, 4)]]
void call_fail(Call *call, int error_class, const char *format, ...);

static inline bool call_has_failed(const Call *call)
{
    return G_UNLIKELY(call->error != MPI_SUCCESS);
}

/* Routes the errors of `call` to the handler of `target`, unless an earlier argument has set a
 * target. A call that then frees the target's object must reset call->error_target to nullptr. */
static inline void call_set_error_target(Call *call, const ErrorTarget *target)
{
    if (!call->error_target)
        call->error_target = target;
}

/* Fails `call` if an earlier argument belongs to a session other than `session`. A nullptr
 * `session` is compatible with every session. */
void call_check_session(Call *call, struct Session *session);
