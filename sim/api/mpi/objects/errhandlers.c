/* Error handlers of communicators, windows, files and sessions. */
#include "sim/api/mpi/core/args.h"
#include "sim/api/mpi/core/args_objects.h"
#include "sim/api/mpi/core/entry.h"
#include "sim/api/mpi/io/args_file.h"
#include "sim/mpi/init/session.h"

static ErrorTarget *check_comm_error_target(Call *call, MPI_Comm handle)
{
    Comm *comm = check_comm(call, handle);
    return comm ? &comm->errors : nullptr;
}

static ErrorTarget *check_window_error_target(Call *call, MPI_Win handle)
{
    Window *window = check_window(call, handle);
    return window ? &window->errors : nullptr;
}

static ErrorTarget *check_file_error_target(Call *call, MPI_File handle)
{
    if (handle == MPI_FILE_NULL)
        return file_get_default_error_target(call->mpi);
    File *file = check_file(call, handle);
    return file ? &file->errors : nullptr;
}

static ErrorTarget *check_session_error_target(Call *call, MPI_Session handle)
{
    Session *session = check_session(call, handle);
    return session ? &session->errors : nullptr;
}

static void create_handler(Call *call, HandleKind kind, void *function, MPI_Errhandler *errhandler)
{
    CHECK_POINTER(call, function);
    CHECK_POINTER(call, errhandler);
    if (!call_has_failed(call))
        *errhandler = errhandler_create(call->mpi, kind, function);
}

static void free_handler(Call *call, MPI_Errhandler *errhandler)
{
    CHECK_POINTER(call, errhandler);
    Errhandler *handler = errhandler ? check_any_errhandler(call, *errhandler) : nullptr;
    if (call_has_failed(call))
        return;
    errhandler_free_handle(handler);
    *errhandler = MPI_ERRHANDLER_NULL;
}

static void set_handler(Call *call, ErrorTarget *target, MPI_Errhandler handle)
{
    Errhandler *handler = target ? check_errhandler(call, handle, target->kind) : nullptr;
    if (!handler || call_has_failed(call))
        return;
    errhandler_ref(handler);
    errhandler_unref(target->handler);
    target->handler = handler;
}

static void get_handler(Call *call, const ErrorTarget *target, MPI_Errhandler *errhandler)
{
    CHECK_POINTER(call, errhandler);
    if (target && !call_has_failed(call))
        *errhandler = errhandler_create_handle(target->handler);
}

static void call_handler(Call *call, const ErrorTarget *target, int code)
{
    if (!call_has_failed(call))
        errhandler_raise(call->thread, target, call->name, code, "raised by the program");
}

ENTRY_ANY_TIME(MPI_Comm_create_errhandler,
               (MPI_Comm_errhandler_function * comm_errhandler_fn, MPI_Errhandler *errhandler),
               create_handler(call, HANDLE_COMM, comm_errhandler_fn, errhandler))
ENTRY(MPI_Comm_set_errhandler, (MPI_Comm comm, MPI_Errhandler errhandler),
      set_handler(call, check_comm_error_target(call, comm), errhandler))
ENTRY(MPI_Comm_get_errhandler, (MPI_Comm comm, MPI_Errhandler *errhandler),
      get_handler(call, check_comm_error_target(call, comm), errhandler))
ENTRY(MPI_Comm_call_errhandler, (MPI_Comm comm, int errorcode),
      call_handler(call, check_comm_error_target(call, comm), errorcode))

ENTRY_ANY_TIME(MPI_Win_create_errhandler,
               (MPI_Win_errhandler_function * win_errhandler_fn, MPI_Errhandler *errhandler),
               create_handler(call, HANDLE_WIN, win_errhandler_fn, errhandler))
ENTRY(MPI_Win_set_errhandler, (MPI_Win win, MPI_Errhandler errhandler),
      set_handler(call, check_window_error_target(call, win), errhandler))
ENTRY(MPI_Win_get_errhandler, (MPI_Win win, MPI_Errhandler *errhandler),
      get_handler(call, check_window_error_target(call, win), errhandler))
ENTRY(MPI_Win_call_errhandler, (MPI_Win win, int errorcode),
      call_handler(call, check_window_error_target(call, win), errorcode))

ENTRY_ANY_TIME(MPI_File_create_errhandler,
               (MPI_File_errhandler_function * file_errhandler_fn, MPI_Errhandler *errhandler),
               create_handler(call, HANDLE_FILE, file_errhandler_fn, errhandler))
ENTRY(MPI_File_set_errhandler, (MPI_File file, MPI_Errhandler errhandler),
      set_handler(call, check_file_error_target(call, file), errhandler))
ENTRY(MPI_File_get_errhandler, (MPI_File file, MPI_Errhandler *errhandler),
      get_handler(call, check_file_error_target(call, file), errhandler))
ENTRY(MPI_File_call_errhandler, (MPI_File file, int errorcode),
      call_handler(call, check_file_error_target(call, file), errorcode))

ENTRY_ANY_TIME(MPI_Session_create_errhandler,
               (MPI_Session_errhandler_function * session_errhandler_fn,
                MPI_Errhandler *errhandler),
               create_handler(call, HANDLE_SESSION, session_errhandler_fn, errhandler))
ENTRY_ANY_TIME(MPI_Session_set_errhandler, (MPI_Session session, MPI_Errhandler errhandler),
               set_handler(call, check_session_error_target(call, session), errhandler))
ENTRY_ANY_TIME(MPI_Session_get_errhandler, (MPI_Session session, MPI_Errhandler *errhandler),
               get_handler(call, check_session_error_target(call, session), errhandler))
ENTRY_ANY_TIME(MPI_Session_call_errhandler, (MPI_Session session, int errorcode),
               call_handler(call, check_session_error_target(call, session), errorcode))

ENTRY_ANY_TIME(MPI_Errhandler_free, (MPI_Errhandler * errhandler), free_handler(call, errhandler))
