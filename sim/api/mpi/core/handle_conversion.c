/* Conversions between handles and ints. */
#include "sim/api/mpi/core/entry.h"
#include "sim/mpi/core/mpi_process.h"

/* Defines the functions `to_int` and `from_int` for the type `Handle`. */
#define CONVERSION_ENTRIES(Handle, to_int, from_int)                                             \
    PLAIN_ENTRY(int, to_int, (Handle handle))                                                    \
    {                                                                                            \
        return handle_to_int(handle);                                                            \
    }                                                                                            \
    PLAIN_ENTRY(Handle, from_int, (int value))                                                   \
    {                                                                                            \
        return handle_from_int(&process_get_mpi_state(thread_current->process)->handles, value); \
    }

CONVERSION_ENTRIES(MPI_Comm, MPI_Comm_toint, MPI_Comm_fromint)
CONVERSION_ENTRIES(MPI_Errhandler, MPI_Errhandler_toint, MPI_Errhandler_fromint)
CONVERSION_ENTRIES(MPI_File, MPI_File_toint, MPI_File_fromint)
CONVERSION_ENTRIES(MPI_Group, MPI_Group_toint, MPI_Group_fromint)
CONVERSION_ENTRIES(MPI_Info, MPI_Info_toint, MPI_Info_fromint)
CONVERSION_ENTRIES(MPI_Message, MPI_Message_toint, MPI_Message_fromint)
CONVERSION_ENTRIES(MPI_Op, MPI_Op_toint, MPI_Op_fromint)
CONVERSION_ENTRIES(MPI_Request, MPI_Request_toint, MPI_Request_fromint)
CONVERSION_ENTRIES(MPI_Session, MPI_Session_toint, MPI_Session_fromint)
CONVERSION_ENTRIES(MPI_Datatype, MPI_Type_toint, MPI_Type_fromint)
CONVERSION_ENTRIES(MPI_Win, MPI_Win_toint, MPI_Win_fromint)
