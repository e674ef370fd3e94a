/* Handles and statuses in programs that mix C and Fortran. Part of <mpi.h>. */
#pragma once

#define MPI_F_STATUS_SIZE 8
#define MPI_F_SOURCE 0
#define MPI_F_TAG 1
#define MPI_F_ERROR 2

typedef MPI_Status MPI_F08_status;

/* The common blocks of Fortran's MPI_STATUS_IGNORE and MPI_STATUSES_IGNORE. */
extern MPI_Fint epsim_ignored_status_[MPI_F_STATUS_SIZE],
    epsim_ignored_statuses_[MPI_F_STATUS_SIZE];
#define MPI_F_STATUS_IGNORE ((MPI_Fint *)epsim_ignored_status_)
#define MPI_F_STATUSES_IGNORE ((MPI_Fint *)epsim_ignored_statuses_)
#define MPI_F08_STATUS_IGNORE ((MPI_F08_status *)epsim_ignored_status_)
#define MPI_F08_STATUSES_IGNORE ((MPI_F08_status *)epsim_ignored_statuses_)

EPSIM_FUNCTION(MPI_Fint, MPI_Comm_c2f, (MPI_Comm comm));
EPSIM_FUNCTION(MPI_Comm, MPI_Comm_f2c, (MPI_Fint comm));
EPSIM_FUNCTION(MPI_Fint, MPI_Errhandler_c2f, (MPI_Errhandler errhandler));
EPSIM_FUNCTION(MPI_Errhandler, MPI_Errhandler_f2c, (MPI_Fint errhandler));
EPSIM_FUNCTION(MPI_Fint, MPI_File_c2f, (MPI_File file));
EPSIM_FUNCTION(MPI_File, MPI_File_f2c, (MPI_Fint file));
EPSIM_FUNCTION(MPI_Fint, MPI_Group_c2f, (MPI_Group group));
EPSIM_FUNCTION(MPI_Group, MPI_Group_f2c, (MPI_Fint group));
EPSIM_FUNCTION(MPI_Fint, MPI_Info_c2f, (MPI_Info info));
EPSIM_FUNCTION(MPI_Info, MPI_Info_f2c, (MPI_Fint info));
EPSIM_FUNCTION(MPI_Fint, MPI_Message_c2f, (MPI_Message message));
EPSIM_FUNCTION(MPI_Message, MPI_Message_f2c, (MPI_Fint message));
EPSIM_FUNCTION(MPI_Fint, MPI_Op_c2f, (MPI_Op op));
EPSIM_FUNCTION(MPI_Op, MPI_Op_f2c, (MPI_Fint op));
EPSIM_FUNCTION(MPI_Fint, MPI_Request_c2f, (MPI_Request request));
EPSIM_FUNCTION(MPI_Request, MPI_Request_f2c, (MPI_Fint request));
EPSIM_FUNCTION(MPI_Fint, MPI_Session_c2f, (MPI_Session session));
EPSIM_FUNCTION(MPI_Session, MPI_Session_f2c, (MPI_Fint session));
EPSIM_FUNCTION(MPI_Fint, MPI_Type_c2f, (MPI_Datatype datatype));
EPSIM_FUNCTION(MPI_Datatype, MPI_Type_f2c, (MPI_Fint datatype));
EPSIM_FUNCTION(MPI_Fint, MPI_Win_c2f, (MPI_Win win));
EPSIM_FUNCTION(MPI_Win, MPI_Win_f2c, (MPI_Fint win));

EPSIM_FUNCTION(int, MPI_Status_c2f, (const MPI_Status *c_status, MPI_Fint *f_status));
EPSIM_FUNCTION(int, MPI_Status_c2f08, (const MPI_Status *c_status, MPI_F08_status *f08_status));
EPSIM_FUNCTION(int, MPI_Status_f2c, (const MPI_Fint *f_status, MPI_Status *c_status));
EPSIM_FUNCTION(int, MPI_Status_f2f08, (const MPI_Fint *f_status, MPI_F08_status *f08_status));
EPSIM_FUNCTION(int, MPI_Status_f082c, (const MPI_F08_status *f08_status, MPI_Status *c_status));
EPSIM_FUNCTION(int, MPI_Status_f082f, (const MPI_F08_status *f08_status, MPI_Fint *f_status));

EPSIM_FUNCTION(int, MPI_Abi_get_fortran_booleans,
               (int logical_size, void *logical_true, void *logical_false, int *is_set));
EPSIM_FUNCTION(int, MPI_Abi_get_fortran_info, (MPI_Info * info));
EPSIM_FUNCTION(int, MPI_Abi_set_fortran_booleans,
               (int logical_size, void *logical_true, void *logical_false));
EPSIM_FUNCTION(int, MPI_Abi_set_fortran_info, (MPI_Info info));
