/* The C procedures of mixed.f90. */
#include "check.h"

#include <mpi.h>

void duplicate_world_(MPI_Fint *comm, MPI_Fint *keyval)
{
    MPI_Comm copy;
    MPI_Comm_dup(MPI_COMM_WORLD, &copy);
    MPI_Comm_create_keyval(MPI_COMM_DUP_FN, MPI_COMM_NULL_DELETE_FN, keyval, nullptr);
    MPI_Comm_set_attr(copy, *keyval, (void *)1234);
    *comm = MPI_Comm_c2f(copy);
}

void check_attribute_(const MPI_Fint *comm, const MPI_Fint *keyval, const MPI_Aint *expected)
{
    MPI_Aint *value;
    int flag;
    MPI_Comm_get_attr(MPI_Comm_f2c(*comm), *keyval, &value, &flag);
    CHECK(flag && *value == *expected);
}

void wait_for_request_(MPI_Fint *request, MPI_Fint *status)
{
    MPI_Request c_request = MPI_Request_f2c(*request);
    MPI_Status c_status;
    MPI_Wait(&c_request, &c_status);
    MPI_Status_c2f(&c_status, status);
    *request = MPI_Request_c2f(c_request);
}

void check_sentinels_(const MPI_Fint *status, const MPI_Fint *statuses)
{
    CHECK(status == MPI_F_STATUS_IGNORE && statuses == MPI_F_STATUSES_IGNORE);
    MPI_Comm_set_errhandler(MPI_COMM_SELF, MPI_ERRORS_RETURN);
    CHECK_ERROR(MPI_ERR_ARG, MPI_Status_f2c(status, &(MPI_Status){}));
}
