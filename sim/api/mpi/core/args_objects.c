#include "sim/api/mpi/core/args_objects.h"

#include "sim/mpi/init/session.h"

static const char *get_kind_name(HandleKind kind)
{
    switch (kind) {
    case HANDLE_COMM:
        return "communicators";
    case HANDLE_WIN:
        return "windows";
    case HANDLE_FILE:
        return "files";
    case HANDLE_SESSION:
        return "sessions";
    default:
        return "datatypes";
    }
}

Info *check_info(Call *call, MPI_Info handle)
{
    if (handle == MPI_INFO_ENV)
        return info_get_env(call->mpi);
    Info *info = handle_find(&call->mpi->handles, HANDLE_INFO, handle);
    if (!info)
        call_fail(call, MPI_ERR_INFO, "info is %s",
                  handle == MPI_INFO_NULL ? "MPI_INFO_NULL" : "freed or not an info object");
    return info;
}

Info *check_hints(Call *call, MPI_Info handle)
{
    return handle == MPI_INFO_NULL ? nullptr : check_info(call, handle);
}

Errhandler *check_any_errhandler(Call *call, MPI_Errhandler handle)
{
    Errhandler *handler = errhandler_find(call->mpi, handle);
    if (!handler)
        call_fail(call, MPI_ERR_ERRHANDLER, "errhandler is %s",
                  handle == MPI_ERRHANDLER_NULL ? "MPI_ERRHANDLER_NULL"
                                                : "freed or not an error handler");
    return handler;
}

Errhandler *check_errhandler(Call *call, MPI_Errhandler handle, HandleKind kind)
{
    Errhandler *handler = check_any_errhandler(call, handle);
    if (!handler || !handler->function || handler->kind == kind)
        return handler;
    call_fail(call, MPI_ERR_ERRHANDLER, "errhandler is for %s, not %s",
              get_kind_name(handler->kind), get_kind_name(kind));
    return nullptr;
}

Keyval *check_keyval(Call *call, int keyval, HandleKind kind)
{
    Keyval *key = keyval_find(call->mpi, keyval);
    if (!key)
        call_fail(call, MPI_ERR_KEYVAL, "keyval is %d, which is predefined, freed or not a key",
                  keyval);
    else if (key->kind != kind)
        call_fail(call, MPI_ERR_KEYVAL, "keyval is for %s, not %s", get_kind_name(key->kind),
                  get_kind_name(kind));
    return key;
}

void check_non_negative(Call *call, MPI_Count value, const char *name)
{
    if (value < 0)
        call_fail(call, MPI_ERR_ARG, "%s is %" G_GINT64_FORMAT, name, value);
}

void check_array(Call *call, const void *array, MPI_Count length, const char *name)
{
    if (length < 0)
        call_fail(call, MPI_ERR_ARG, "the length of %s is %" G_GINT64_FORMAT, name, length);
    else if (length > 0 && !array)
        call_fail(call, MPI_ERR_ARG, "%s is NULL", name);
}

void check_rank_range(Call *call, int rank, int size, const char *name)
{
    if (rank < 0 || rank >= size)
        call_fail(call, MPI_ERR_RANK, "%s is %d, outside 0 to %d", name, rank, size - 1);
}

Window *check_window(Call *call, MPI_Win handle)
{
    Window *window = handle_find(&call->mpi->handles, HANDLE_WIN, handle);
    if (!window) {
        call_fail(call, MPI_ERR_WIN, "win is %s",
                  handle == MPI_WIN_NULL ? "MPI_WIN_NULL" : "freed or not a window");
        return nullptr;
    }
    call_set_error_target(call, &window->errors);
    call_check_session(call, window->comm->session);
    if (!window->comm->session->open)
        call_fail(call, MPI_ERR_WIN, "win belongs to an MPI_Session that has been finalized");
    return window;
}

void check_target_rank(Call *call, const Window *window, int rank)
{
    if (window && rank != MPI_PROC_NULL)
        check_rank_range(call, rank, window->comm->local->size, "the target rank");
}
