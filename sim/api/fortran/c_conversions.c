/* The C functions that convert handles and statuses to and from Fortran. */
#include "sim/api/fortran/arguments.h"
#include "sim/api/mpi/core/args.h"
#include "sim/api/mpi/core/entry.h"

#define DEFINE_HANDLE_CONVERSIONS(Handle, to_fortran, to_c) \
    PLAIN_ENTRY(MPI_Fint, to_fortran, (Handle handle))      \
    {                                                       \
        return handle_to_int(handle);                       \
    }                                                       \
    PLAIN_ENTRY(Handle, to_c, (MPI_Fint value))             \
    {                                                       \
        return fortran_load_handle(&value);                 \
    }

DEFINE_HANDLE_CONVERSIONS(MPI_Comm, MPI_Comm_c2f, MPI_Comm_f2c)
DEFINE_HANDLE_CONVERSIONS(MPI_Errhandler, MPI_Errhandler_c2f, MPI_Errhandler_f2c)
DEFINE_HANDLE_CONVERSIONS(MPI_File, MPI_File_c2f, MPI_File_f2c)
DEFINE_HANDLE_CONVERSIONS(MPI_Group, MPI_Group_c2f, MPI_Group_f2c)
DEFINE_HANDLE_CONVERSIONS(MPI_Info, MPI_Info_c2f, MPI_Info_f2c)
DEFINE_HANDLE_CONVERSIONS(MPI_Message, MPI_Message_c2f, MPI_Message_f2c)
DEFINE_HANDLE_CONVERSIONS(MPI_Op, MPI_Op_c2f, MPI_Op_f2c)
DEFINE_HANDLE_CONVERSIONS(MPI_Request, MPI_Request_c2f, MPI_Request_f2c)
DEFINE_HANDLE_CONVERSIONS(MPI_Session, MPI_Session_c2f, MPI_Session_f2c)
DEFINE_HANDLE_CONVERSIONS(MPI_Datatype, MPI_Type_c2f, MPI_Type_f2c)
DEFINE_HANDLE_CONVERSIONS(MPI_Win, MPI_Win_c2f, MPI_Win_f2c)

/* All three status types have the same layout. */
static void copy_status(Call *call, const void *source, void *destination)
{
    static_assert(sizeof(MPI_Status) == MPI_F_STATUS_SIZE * sizeof(MPI_Fint));
    if (fortran_get_address((void *)source) && fortran_get_address(destination))
        memmove(destination, source, sizeof(MPI_Status));
    else
        call_fail(call, MPI_ERR_ARG, "a status argument is MPI_STATUS_IGNORE");
}

ENTRY_ANY_TIME(MPI_Status_c2f, (const MPI_Status *c_status, MPI_Fint *f_status),
               copy_status(call, c_status, f_status))
ENTRY_ANY_TIME(MPI_Status_c2f08, (const MPI_Status *c_status, MPI_F08_status *f08_status),
               copy_status(call, c_status, f08_status))
ENTRY_ANY_TIME(MPI_Status_f2c, (const MPI_Fint *f_status, MPI_Status *c_status),
               copy_status(call, f_status, c_status))
ENTRY_ANY_TIME(MPI_Status_f2f08, (const MPI_Fint *f_status, MPI_F08_status *f08_status),
               copy_status(call, f_status, f08_status))
ENTRY_ANY_TIME(MPI_Status_f082c, (const MPI_F08_status *f08_status, MPI_Status *c_status),
               copy_status(call, f08_status, c_status))
ENTRY_ANY_TIME(MPI_Status_f082f, (const MPI_F08_status *f08_status, MPI_Fint *f_status),
               copy_status(call, f08_status, f_status))
