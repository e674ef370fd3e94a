#include "sim/mpi/objects/errhandler.h"

#include "sim/mpi/dynamic/initial_errhandler.h"

static Errhandler predefined_handlers[] = {
    { .handle = MPI_ERRORS_ARE_FATAL },
    { .handle = MPI_ERRORS_ABORT },
    { .handle = MPI_ERRORS_RETURN },
};

MPI_Errhandler errhandler_create(MpiProcess *mpi, HandleKind kind, ErrorFunction *function)
{
    Errhandler *handler = g_new(Errhandler, 1);
    *handler = (Errhandler){ .function = function, .kind = kind, .mpi = mpi };
    handler->handle = handle_add(&mpi->handles, HANDLE_ERRHANDLER, handler);
    return errhandler_create_handle(handler);
}

Errhandler *errhandler_find(MpiProcess *mpi, MPI_Errhandler handle)
{
    for (size_t i = 0; i < G_N_ELEMENTS(predefined_handlers); i++)
        if (predefined_handlers[i].handle == handle)
            return &predefined_handlers[i];
    Errhandler *handler = handle_find(&mpi->handles, HANDLE_ERRHANDLER, handle);
    return handler && handler->handle_ref_count > 0 ? handler : nullptr;
}

Errhandler *errhandler_get_initial(MpiProcess *mpi)
{
    MPI_Errhandler handle = initial_errhandler_get(mpi->process).handle;
    return handle == MPI_ERRORS_ARE_FATAL ? nullptr : errhandler_find(mpi, handle);
}

MPI_Errhandler errhandler_create_handle(Errhandler *handler)
{
    if (!handler)
        return MPI_ERRORS_ARE_FATAL;
    if (handler->function)
        errhandler_ref(handler)->handle_ref_count++;
    return handler->handle;
}

void errhandler_free_handle(Errhandler *handler)
{
    if (handler->function)
        handler->handle_ref_count--;
    errhandler_unref(handler);
}

Errhandler *errhandler_ref(Errhandler *handler)
{
    if (handler && handler->function)
        handler->ref_count++;
    return handler;
}

void errhandler_unref(Errhandler *handler)
{
    if (!handler || !handler->function || --handler->ref_count > 0)
        return;
    handle_remove(&handler->mpi->handles, handler->handle);
    g_free(handler);
}
